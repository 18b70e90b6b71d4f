//! What each seed of a cell cost, and which seeds several cells have in common.

use latentsweep_common::{Cell, TrialStatus};

/// The trials of one cell that come before the first without a finding. Later ones would favour the quick.
#[derive(Clone, Debug)]
pub(super) struct Costs {
    pub(super) trials: Vec<Cost>,
    planned: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// The budget, for a trial that never reached: it needs more than that, if any number will do.
    pub(super) samples: f64,
    /// No more than the samples at the check before. The threshold was crossed somewhere in between.
    pub(super) earliest: f64,
    pub(super) has_reached: bool,
}

/// The trials behind a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub cells: usize,
    /// The leading seeds for which every cell has a finding.
    pub seeds: usize,
    /// The seeds that every cell will have.
    pub planned: usize,
    /// The trials of those cells and seeds that were exhausted or diverged.
    pub never_reached: usize,
}

impl Costs {
    pub(super) fn of(cell: &Cell, statuses: &[TrialStatus]) -> Self {
        let budget = cell.max_samples as f64;
        let trials = statuses.iter().map_while(|status| match *status {
            TrialStatus::Reached { samples, .. } => {
                Some(Cost { samples: samples as f64, earliest: earliest(cell, samples), has_reached: true })
            }
            TrialStatus::Exhausted { .. } | TrialStatus::Diverged { .. } => {
                Some(Cost { samples: budget, earliest: budget, has_reached: false })
            }
            _ => None,
        });
        Self { trials: trials.collect(), planned: statuses.len() }
    }

    pub(super) fn never_reached(&self, seeds: usize) -> usize {
        self.trials[..seeds].iter().filter(|cost| !cost.has_reached).count()
    }
}

fn earliest(cell: &Cell, samples: u64) -> f64 {
    if samples <= cell.first_step_samples() as u64 {
        // There was no earlier check, and zero has no logarithm.
        return 0.5;
    }
    samples.saturating_sub(cell.batch as u64).max(1) as f64 / (1.0 + cell.resolution)
}

impl Evidence {
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a Costs> + Clone) -> Self {
        let seeds = cells.clone().map(|costs| costs.trials.len()).min().unwrap_or(0);
        Self {
            cells: cells.clone().count(),
            seeds,
            planned: cells.clone().map(|costs| costs.planned).min().unwrap_or(0),
            never_reached: cells.map(|costs| costs.never_reached(seeds)).sum(),
        }
    }

    pub fn is_partial(&self) -> bool {
        self.seeds < self.planned
    }
}
