//! Where each trial of one campaign stands, and which comes next.

use std::collections::{BTreeMap, BTreeSet};

use latentsweep_common::{Fact, Key, Outcome};
use latentsweep_store::StoredCampaign;

use crate::{
    CampaignStatus, GridChange,
    grid::{Grid, Ticket},
    seeding::Seeding,
};

/// How far down a queue to look for a trial that suits one worker. The bound keeps a faulty host, which suits
/// none of the trials it has crashed, from working through the whole campaign.
const LOOKAHEAD: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Pending,
    Running,
    Done,
    Failed,
    /// A seed that a precision has not asked for. It is in no count, but its outcome is kept.
    Spare,
}

pub(crate) struct Demand {
    pub(crate) stored: StoredCampaign,
    pub(crate) grid: Grid,
    standings: Vec<Standing>,
    counts: [u64; 5],
    /// The pending trials, by the memory they need.
    queues: BTreeMap<u64, BTreeSet<Ticket>>,
    cost_left: f64,
    seeding: Option<Seeding>,
    found_stored: u64,
}

/// Whether `outcome` leaves a campaign nothing to compute for a trial.
pub(crate) fn settles(outcome: Outcome, budget: u64, min_numerics: u32) -> bool {
    outcome.numerics >= min_numerics && outcome.fact.finding(budget).is_some()
}

/// Gives a slot to the cell with the largest budget of those that want it, and says where it then stands.
fn assign(grid: &mut Grid, seeding: &Seeding, slot: usize, unsettled: Standing) -> Standing {
    let Some(claim) = seeding.claim(grid, slot) else { return Standing::Spare };
    grid.assign(claim);
    seeding.finding(slot, grid.cell(slot).budget).map_or(unsettled, |_| Standing::Done)
}

impl Demand {
    /// `done` says for each slot of the grid whether the store has settled it.
    pub(crate) fn new(stored: StoredCampaign, grid: Grid, done: &[bool]) -> Self {
        let standings = done.iter().map(|&done| if done { Standing::Done } else { Standing::Pending });
        Self::queued(stored, grid, standings.collect(), None)
    }

    /// For a campaign with a precision. `facts` has, for each slot, what the store holds that the campaign accepts.
    pub(crate) fn with_precision(stored: StoredCampaign, mut grid: Grid, facts: Vec<Option<Fact>>) -> Self {
        let seeding = Seeding::new(&grid, facts);
        let standings =
            (0..grid.len()).map(|slot| assign(&mut grid, &seeding, slot, Standing::Pending)).collect();
        Self::queued(stored, grid, standings, Some(seeding))
    }

    fn queued(
        stored: StoredCampaign,
        grid: Grid,
        standings: Vec<Standing>,
        seeding: Option<Seeding>,
    ) -> Self {
        let mut tickets: BTreeMap<u64, Vec<Ticket>> = BTreeMap::new();
        let mut counts = [0; 5];
        let mut cost_left = 0.0;
        for (slot, &standing) in standings.iter().enumerate() {
            counts[standing as usize] += 1;
            if standing == Standing::Pending {
                tickets.entry(grid.cell(slot).memory).or_default().push(grid.ticket(slot));
                cost_left += f64::from(grid.cell(slot).cost);
            }
        }
        let queues =
            tickets.into_iter().map(|(memory, tickets)| (memory, BTreeSet::from_iter(tickets))).collect();
        Self { stored, grid, standings, counts, queues, cost_left, seeding, found_stored: 0 }
    }

    pub(crate) fn count(&self, standing: Standing) -> u64 {
        self.counts[standing as usize]
    }

    /// The estimated work in the trials that are pending or running.
    pub(crate) fn cost_left(&self) -> f64 {
        self.cost_left.max(0.0)
    }

    pub(crate) fn standing(&self, slot: usize) -> Standing {
        self.standings[slot]
    }

    /// The slot of a trial that this campaign wants and that is not done.
    pub(crate) fn open_slot(&self, key: Key) -> Option<usize> {
        self.grid.find(key).filter(|&slot| !matches!(self.standings[slot], Standing::Done | Standing::Spare))
    }

    /// Moves a trial, if this campaign wants it and it is not done.
    pub(crate) fn mark(&mut self, key: Key, standing: Standing) {
        if let Some(slot) = self.open_slot(key) {
            self.place(slot, standing);
        }
    }

    /// Takes in the outcome that the store now holds for `slot`, and returns whether that finished its trial.
    /// `unsettled` says where a trial stands that turns out to be wanted and to have no finding.
    ///
    /// The last finding of a look brings on the next look here, so the campaign never seems to end between them.
    pub(crate) fn settle(
        &mut self,
        slot: usize,
        outcome: Outcome,
        unsettled: impl Fn(Key) -> Standing,
    ) -> bool {
        let is_settled = settles(outcome, self.grid.cell(slot).budget, self.stored.min_numerics);
        let is_finished = match self.standings[slot] {
            Standing::Spare => false,
            Standing::Done if !is_settled => {
                // Newer numerics replace an outcome even when they ran under a smaller budget.
                self.place(slot, unsettled(self.grid.key(slot)));
                false
            }
            standing => is_settled && standing != Standing::Done,
        };
        if is_finished {
            self.place(slot, Standing::Done);
        }
        if let Some(mut seeding) = self.seeding.take() {
            let fact = (outcome.numerics >= self.stored.min_numerics).then_some(outcome.fact);
            for slot in seeding.learn(&self.grid, slot, fact) {
                let was_spare = self.standings[slot] == Standing::Spare;
                // Out of the queue first, since another cell gives it another ticket.
                self.place(slot, Standing::Spare);
                let unsettled = unsettled(self.grid.key(slot));
                let standing = assign(&mut self.grid, &seeding, slot, unsettled);
                self.place(slot, standing);
                self.found_stored += u64::from(was_spare && standing == Standing::Done);
            }
            self.seeding = Some(seeding);
        }
        is_finished
    }

    pub(crate) fn change_from(&self, old: &Self) -> GridChange {
        let mut change = GridChange { removed: old.total(), ..GridChange::default() };
        for slot in (0..self.grid.len()).filter(|&slot| self.standings[slot] != Standing::Spare) {
            match old.grid.find(self.grid.key(slot)).filter(|&kept| old.standings[kept] != Standing::Spare) {
                None => change.added += 1,
                Some(kept) => {
                    change.removed -= 1;
                    change.rebudgeted += u64::from(old.grid.cell(kept).budget != self.grid.cell(slot).budget);
                }
            }
        }
        change
    }

    fn total(&self) -> u64 {
        self.grid.len() as u64 - self.count(Standing::Spare)
    }

    /// Moves a trial, even one that is done.
    fn place(&mut self, slot: usize, standing: Standing) {
        let before = std::mem::replace(&mut self.standings[slot], standing);
        self.counts[before as usize] -= 1;
        self.counts[standing as usize] += 1;

        let cell = self.grid.cell(slot);
        let cost = |standing| {
            if matches!(standing, Standing::Pending | Standing::Running) { cell.cost } else { 0.0 }
        };
        self.cost_left += f64::from(cost(standing) - cost(before));
        if standing == Standing::Pending {
            self.queues.entry(cell.memory).or_default().insert(self.grid.ticket(slot));
        } else if let Some(queue) = self.queues.get_mut(&cell.memory) {
            queue.remove(&self.grid.ticket(slot));
        }
    }

    /// The first pending slot that fits in `memory` and whose key `suits`.
    pub(crate) fn next(&self, memory: u64, suits: impl Fn(Key, u64) -> bool) -> Option<usize> {
        let heads = self.queues.range(..=memory).filter_map(|(&needed, queue)| {
            queue.iter().take(LOOKAHEAD).find(|ticket| suits(self.grid.key(ticket.slot()), needed))
        });
        heads.min().map(|ticket| ticket.slot())
    }

    /// The counts, given the memory of the largest worker if any is connected.
    pub(crate) fn status(&self, largest_memory: Option<u64>) -> CampaignStatus {
        let too_large = |(needed, queue): &(&u64, &BTreeSet<Ticket>)| {
            !queue.is_empty() && largest_memory.is_some_and(|memory| **needed > memory)
        };
        let unfit = || self.queues.iter().filter(too_large);
        CampaignStatus {
            name: self.stored.name.clone(),
            state: self.stored.state,
            priority: self.grid.campaign().priority(),
            total: self.total(),
            done: self.count(Standing::Done),
            running: self.count(Standing::Running),
            pending: self.count(Standing::Pending),
            failed: self.count(Standing::Failed),
            unfit: unfit().map(|(_, queue)| queue.len() as u64).sum(),
            unfit_memory: unfit().map(|(needed, _)| *needed).max().unwrap_or(0),
            found_stored: self.found_stored,
            trials_per_second: None,
            seconds_left: None,
        }
    }
}
