//! Where each trial of one campaign stands, and which comes next.

use std::collections::{BTreeMap, BTreeSet};

use latentsweep_common::{Key, Outcome};
use latentsweep_store::StoredCampaign;

use crate::{
    CampaignStatus,
    grid::{Grid, Ticket},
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
}

pub(crate) struct Demand {
    pub(crate) stored: StoredCampaign,
    pub(crate) grid: Grid,
    standings: Vec<Standing>,
    counts: [u64; 4],
    /// The pending trials, by the memory they need.
    queues: BTreeMap<u64, BTreeSet<Ticket>>,
    cost_left: f64,
}

/// Whether `outcome` leaves a campaign nothing to compute for a trial.
pub(crate) fn settles(outcome: Outcome, budget: u64, min_numerics: u32) -> bool {
    outcome.numerics >= min_numerics && outcome.fact.finding(budget).is_some()
}

impl Demand {
    /// `done` says for each slot of the grid whether the store has settled it.
    pub(crate) fn new(stored: StoredCampaign, grid: Grid, done: &[bool]) -> Self {
        let standings: Vec<_> =
            done.iter().map(|&done| if done { Standing::Done } else { Standing::Pending }).collect();
        let mut tickets: BTreeMap<u64, Vec<Ticket>> = BTreeMap::new();
        let mut counts = [0; 4];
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
        Self { stored, grid, standings, counts, queues, cost_left }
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

    /// The slot of a trial that this campaign has and that is not done.
    pub(crate) fn open_slot(&self, key: Key) -> Option<usize> {
        self.grid.find(key).filter(|&slot| self.standings[slot] != Standing::Done)
    }

    /// Moves a trial, if this campaign has it and it is not done.
    pub(crate) fn mark(&mut self, key: Key, standing: Standing) {
        if let Some(slot) = self.open_slot(key) {
            self.place(slot, standing);
        }
    }

    /// Moves a trial, even one that is done.
    pub(crate) fn place(&mut self, slot: usize, standing: Standing) {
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
            total: self.grid.len() as u64,
            done: self.count(Standing::Done),
            running: self.count(Standing::Running),
            pending: self.count(Standing::Pending),
            failed: self.count(Standing::Failed),
            unfit: unfit().map(|(_, queue)| queue.len() as u64).sum(),
            unfit_memory: unfit().map(|(needed, _)| *needed).max().unwrap_or(0),
            trials_per_second: None,
            seconds_left: None,
        }
    }
}
