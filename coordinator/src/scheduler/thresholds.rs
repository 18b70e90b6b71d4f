//! Trials that differ only in their threshold are leased together, so that one run serves them all.
//!
//! Checks fall on the same steps under any threshold. A run that has reached one can therefore go on towards a
//! lower one, and find just what a separate run would.

use latentsweep_common::{Key, Trial};

use super::{
    Scheduler,
    demand::{Demand, SlotStatus},
};

/// A longer axis is trained once for each stretch of this many.
const MOST_IN_ONE_RUN: u64 = 32;

impl Scheduler {
    /// The pending trials that can share a run with the one in `slot`, itself included, by falling threshold.
    pub(super) fn run_of(&self, demand: &Demand, slot: usize) -> Vec<(Key, Trial)> {
        let (key, trial) = (demand.grid.key(slot), demand.grid.trial(slot));
        let mut thresholds = demand.grid.thresholds_beside(slot, MOST_IN_ONE_RUN);
        if thresholds.is_empty() || self.is_left_to_cpus(key) || !trial.cell.has_threshold() {
            return vec![(key, trial)];
        }
        thresholds.sort_by(|one, other| other.total_cmp(one));
        thresholds.dedup();
        let siblings = thresholds.into_iter().map(|threshold| {
            let sibling = trial.with_threshold(threshold);
            (sibling.key(), sibling)
        });
        let can_join = |(key, sibling): &(Key, Trial)| {
            let is_pending = self.wanted(*key).is_some_and(|(demand, slot)| {
                demand.slot_status(slot) == SlotStatus::Pending
                    && demand.grid.cell(slot).budget == trial.cell.max_samples
            });
            is_pending && sibling.cell.has_threshold() && !self.is_left_to_cpus(*key)
        };
        let siblings: Vec<_> = siblings.filter(can_join).collect();
        // A trial with a checkpoint of its own starts from there.
        let mut runs = siblings.chunk_by(|_, (next, _)| !self.checkpoints.contains(next));
        let run = runs.find(|run| run.iter().any(|(sibling, _)| *sibling == key));
        run.map_or_else(|| vec![(key, trial.clone())], <[_]>::to_vec)
    }
}
