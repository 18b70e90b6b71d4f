//! The status of each trial of one campaign, and which trial comes next.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use latentsweep_common::{Capacity, ExecutorKind, Key, Needs, Outcome, Record, StoredCampaign};
use latentsweep_statistics::Known;

use super::{
    CampaignStatus, Failure, GridChange,
    grid::{Grid, Ticket},
    searches::Searches,
    status::need_besides_memory,
};

/// How far down a queue to look for a trial that suits one worker. The bound keeps a faulty host, which suits
/// none of the trials it has crashed, from working through the whole campaign.
const LOOKAHEAD: usize = 256;
/// In a campaign's share, a whole GPU counts as about as many slots as built-in trials would fill on it.
const SLOTS_PER_GPU: u64 = 256;

/// A trial's status in one byte: `Done` stands for any finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SlotStatus {
    Pending,
    Running,
    Done,
    Failed,
    /// A seed that a search has not asked for. It is in no count, but its outcome is kept.
    Spare,
}

/// The end of a round of seeds from which a trial is taken.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Costly,
    Cheap,
}

pub(crate) struct Demand {
    pub(crate) stored: StoredCampaign,
    pub(crate) grid: Grid,
    statuses: Vec<SlotStatus>,
    counts: [u64; 5],
    /// The pending trials, by what they need.
    queues: BTreeMap<Needs, BTreeSet<Ticket>>,
    slots_leased: u64,
    cost_left: f64,
    searches: Option<Searches>,
    /// The slots that are done for this round of a search. They count as done only once no round can take them further.
    resting: HashSet<usize>,
    /// The trials that have left a race, until the scheduler takes them to drop their checkpoints.
    pub(super) dropped_out: Vec<Key>,
    found_stored: u64,
}

/// Whether `outcome` leaves a campaign nothing to compute for a trial.
pub(crate) fn settles(outcome: &Outcome, budget: u64, min_numerics: u32) -> bool {
    outcome.numerics >= min_numerics && outcome.fact.finding(budget).is_some()
}

/// Gives a slot to the cell with the largest budget of those that want it, and says where it then stands.
fn assign(grid: &mut Grid, searches: &Searches, slot: usize, unsettled: SlotStatus) -> SlotStatus {
    let Some(claim) = searches.claim(grid, slot) else { return SlotStatus::Spare };
    grid.assign(claim);
    searches.finding(slot, grid.cell(slot).budget).map_or(unsettled, |_| SlotStatus::Done)
}

impl Demand {
    /// `done` says for each slot of the grid whether the store has settled it.
    pub(crate) fn new(stored: StoredCampaign, grid: Grid, done: &[bool]) -> Self {
        let statuses = done.iter().map(|&done| if done { SlotStatus::Done } else { SlotStatus::Pending });
        Self::queued(stored, grid, statuses.collect(), None)
    }

    /// For a campaign with a search. `facts` has, for each slot, what the store holds that the campaign accepts.
    pub(crate) fn with_searches(stored: StoredCampaign, mut grid: Grid, facts: Vec<Option<Known>>) -> Self {
        let searches = Searches::new(&mut grid, facts);
        let statuses =
            (0..grid.len()).map(|slot| assign(&mut grid, &searches, slot, SlotStatus::Pending)).collect();
        Self::queued(stored, grid, statuses, Some(searches))
    }

    fn queued(
        stored: StoredCampaign,
        grid: Grid,
        statuses: Vec<SlotStatus>,
        searches: Option<Searches>,
    ) -> Self {
        let mut tickets: BTreeMap<Needs, Vec<Ticket>> = BTreeMap::new();
        let mut counts = [0; 5];
        let mut cost_left = 0.0;
        for (slot, &status) in statuses.iter().enumerate() {
            counts[status as usize] += 1;
            if status == SlotStatus::Pending {
                tickets.entry(*grid.cell(slot).needs).or_default().push(grid.ticket(slot));
                cost_left += f64::from(grid.cell(slot).cost);
            }
        }
        let queues =
            tickets.into_iter().map(|(needs, tickets)| (needs, BTreeSet::from_iter(tickets))).collect();
        let resting = searches
            .iter()
            .flat_map(|searches| (0..grid.len()).filter(|&slot| searches.is_resting(&grid, slot)))
            .collect();
        Self {
            stored,
            grid,
            statuses,
            counts,
            queues,
            slots_leased: 0,
            cost_left,
            searches,
            resting,
            dropped_out: Vec::new(),
            found_stored: 0,
        }
    }

    pub(crate) fn count(&self, status: SlotStatus) -> u64 {
        self.counts[status as usize]
    }

    pub(crate) fn slots_leased(&self) -> u64 {
        self.slots_leased
    }

    /// The estimated work in the trials that are pending or running.
    pub(crate) fn cost_left(&self) -> f64 {
        self.cost_left.max(0.0)
    }

    pub(crate) fn slot_status(&self, slot: usize) -> SlotStatus {
        self.statuses[slot]
    }

    /// Whether the next round of a race may train the trial further.
    pub(super) fn may_continue(&self, slot: usize) -> bool {
        self.searches.as_ref().is_some_and(|searches| searches.may_grow(&self.grid, slot))
    }

    /// The slot of a trial that this campaign wants and that is not done.
    pub(crate) fn open_slot(&self, key: Key) -> Option<usize> {
        self.grid
            .find(key)
            .filter(|&slot| !matches!(self.statuses[slot], SlotStatus::Done | SlotStatus::Spare))
    }

    /// Moves a trial, if this campaign wants it and it is not done.
    pub(crate) fn mark(&mut self, key: Key, status: SlotStatus) {
        if let Some(slot) = self.open_slot(key) {
            self.place(slot, status);
        }
    }

    /// Takes in the outcome that the store now holds for `slot`, and returns whether that finished its trial.
    /// `record` is all of it, unless the store held it already.
    /// `unsettled` says where a trial stands that turns out to be wanted and to have no finding.
    ///
    /// A search asks for its next trials within this call, so the campaign never seems to end in between.
    pub(crate) fn settle(
        &mut self,
        slot: usize,
        outcome: &Outcome,
        record: Option<&Record>,
        unsettled: impl Fn(Key) -> SlotStatus,
    ) -> bool {
        let is_settled = settles(outcome, self.grid.cell(slot).budget, self.stored.min_numerics);
        let is_finished = match self.statuses[slot] {
            SlotStatus::Spare => false,
            SlotStatus::Done if !is_settled => {
                // Newer numerics replace an outcome even when they ran under a smaller budget.
                self.place(slot, unsettled(self.grid.key(slot)));
                false
            }
            status => is_settled && status != SlotStatus::Done,
        };
        if is_finished {
            self.place(slot, SlotStatus::Done);
        }
        if let Some(mut searches) = self.searches.take() {
            let known = (outcome.numerics >= self.stored.min_numerics).then(|| {
                match (record, searches.known(slot)) {
                    (Some(record), _) if self.grid.needs_record(slot) => {
                        Known::of(record.clone(), self.grid.campaign())
                    }
                    (None, Some(known)) if known.fact == outcome.fact => known.clone(),
                    _ => outcome.fact.into(),
                }
            });
            let changed = searches.learn(&mut self.grid, slot, known);
            for &slot in &changed {
                let was_spare = self.statuses[slot] == SlotStatus::Spare;
                // Out of the queue first, since another cell gives it another ticket.
                self.place(slot, SlotStatus::Spare);
                let unsettled = unsettled(self.grid.key(slot));
                let status = assign(&mut self.grid, &searches, slot, unsettled);
                self.place(slot, status);
                self.found_stored += u64::from(was_spare && status == SlotStatus::Done);
            }
            for slot in changed.into_iter().chain([slot]) {
                match searches.is_resting(&self.grid, slot) {
                    true => self.resting.insert(slot),
                    false => self.resting.remove(&slot),
                };
                if searches.has_dropped_out(&self.grid, slot) {
                    self.dropped_out.push(self.grid.key(slot));
                }
            }
            self.searches = Some(searches);
        }
        is_finished
    }

    /// Both grids are in the order of their keys, so one pass compares them.
    pub(crate) fn change_from(&self, old: &Self) -> GridChange {
        let mut change = GridChange { removed: old.total(), ..GridChange::default() };
        let mut old_slots = old.wanted_slots().peekable();
        for slot in self.wanted_slots() {
            let key = self.grid.key(slot);
            while old_slots.next_if(|&earlier| old.grid.key(earlier) < key).is_some() {}
            match old_slots.next_if(|&kept| old.grid.key(kept) == key) {
                None => change.added += 1,
                Some(kept) => {
                    change.removed -= 1;
                    change.rebudgeted += u64::from(old.grid.cell(kept).budget != self.grid.cell(slot).budget);
                }
            }
        }
        change
    }

    fn wanted_slots(&self) -> impl Iterator<Item = usize> {
        (0..self.grid.len()).filter(|&slot| self.statuses[slot] != SlotStatus::Spare)
    }

    /// Those of all `failures` that leave this campaign without a finding.
    pub(crate) fn failures(&self, failures: &HashMap<Key, String>) -> impl Iterator<Item = Failure> {
        let own = failures.iter().filter_map(|(&key, text)| Some((self.open_slot(key)?, text)));
        own.take(self.count(SlotStatus::Failed) as usize)
            .map(|(slot, text)| Failure::new(&self.grid.trial(slot), text))
    }

    pub(super) fn total(&self) -> u64 {
        self.grid.len() as u64 - self.count(SlotStatus::Spare)
    }

    /// Moves a trial, even one that is done.
    fn place(&mut self, slot: usize, status: SlotStatus) {
        let before = std::mem::replace(&mut self.statuses[slot], status);
        self.counts[before as usize] -= 1;
        self.counts[status as usize] += 1;

        let cell = self.grid.cell(slot);
        let cost = |status| {
            if matches!(status, SlotStatus::Pending | SlotStatus::Running) { cell.cost } else { 0.0 }
        };
        self.cost_left += f64::from(cost(status) - cost(before));
        let slots = u64::from(cell.needs.threads) + u64::from(cell.needs.gpus) * SLOTS_PER_GPU;
        let leased = |status| if status == SlotStatus::Running { slots } else { 0 };
        self.slots_leased = self.slots_leased + leased(status) - leased(before);
        if status == SlotStatus::Pending {
            self.queues.entry(*cell.needs).or_default().insert(self.grid.ticket(slot));
        } else if let Some(queue) = self.queues.get_mut(&cell.needs) {
            queue.remove(&self.grid.ticket(slot));
        }
    }

    /// The pending slot nearest to `end` of those whose needs it `admits` and whose key `suits`.
    pub(crate) fn next(
        &self,
        end: End,
        admits: impl Fn(&Needs) -> bool,
        suits: impl Fn(Key, &Needs) -> bool,
    ) -> Option<usize> {
        let queues = self.pending().filter(|(needs, _)| admits(needs));
        let heads = queues.filter_map(|(needs, queue)| {
            let suits = |ticket: &&Ticket| suits(self.grid.key(ticket.slot()), needs);
            match end {
                End::Costly => queue.iter().take(LOOKAHEAD).find(suits),
                End::Cheap => queue.range(..=queue.first()?.end_of_round()).rev().take(LOOKAHEAD).find(suits),
            }
        });
        let next = match end {
            End::Costly => heads.min(),
            End::Cheap => heads.min_by_key(|ticket| ticket.cheap_first()),
        };
        next.map(|ticket| ticket.slot())
    }

    fn pending(&self) -> impl Iterator<Item = (&Needs, &BTreeSet<Ticket>)> {
        self.queues.iter().filter(|(_, queue)| !queue.is_empty())
    }

    /// The counts, given what each connected worker can run.
    pub(crate) fn status(&self, capacities: &[&Capacity]) -> CampaignStatus {
        let is_unfit =
            |needs| !capacities.is_empty() && !capacities.iter().any(|capacity| capacity.can_run(needs));
        let unfit = || self.pending().filter(|(needs, _)| is_unfit(needs));
        let has_gpus =
            || capacities.iter().flat_map(|capacity| &capacity.gpus).any(|gpu| gpu.runs(ExecutorKind::Cuda));
        let cpu_only =
            || self.pending().filter(|(needs, _)| needs.executor == ExecutorKind::Cpu && has_gpus());
        CampaignStatus {
            priority: self.grid.campaign().priority(),
            total: self.total(),
            done: self.count(SlotStatus::Done) - self.resting.len() as u64,
            may_follow: self.searches.as_ref().map_or(0, Searches::may_follow),
            running: self.count(SlotStatus::Running),
            pending: self.count(SlotStatus::Pending),
            failed: self.count(SlotStatus::Failed),
            unfit: unfit().map(|(_, queue)| queue.len() as u64).sum(),
            unfit_memory: unfit().map(|(needs, _)| needs.memory_alone()).max().unwrap_or(0),
            unfit_need: unfit().find_map(|(needs, _)| need_besides_memory(needs, capacities)),
            cpu_only: cpu_only().map(|(_, queue)| queue.len() as u64).sum(),
            cpu_only_reason: cpu_only()
                .find_map(|(_, queue)| self.grid.trial(queue.first()?.slot()).cell.cpu_only())
                .map(|reason| reason.to_string()),
            found_stored: self.found_stored,
            ..CampaignStatus::empty(&self.stored.name, self.stored.state)
        }
    }
}
