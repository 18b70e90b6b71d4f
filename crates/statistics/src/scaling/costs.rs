//! What each seed of a cell cost, and which seeds several cells have in common.

use latentsweep_common::{Cell, TrialStatus};

use crate::shortfall::Shortfall;
use crate::theory::BayesLosses;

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
    shortfall: Option<Shortfall>,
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
    /// Those of them that diverged.
    pub diverged: usize,
    /// Those of them that were exhausted under a threshold below the Bayes loss.
    pub below_bayes: usize,
}

impl Costs {
    pub(super) fn of(cell: &Cell, statuses: &[TrialStatus], losses: &mut BayesLosses) -> Self {
        let budget = cell.max_samples as f64;
        let short = |shortfall| Some(Cost { samples: budget, earliest: budget, shortfall: Some(shortfall) });
        let trials = statuses.iter().map_while(|status| match *status {
            TrialStatus::Reached { samples, .. } => {
                Some(Cost { samples: samples as f64, earliest: earliest(cell, samples), shortfall: None })
            }
            TrialStatus::Exhausted { .. } => short(Shortfall::when_exhausted(cell, losses.of(cell))),
            TrialStatus::Diverged { .. } => short(Shortfall::Diverged),
            _ => None,
        });
        Self { trials: trials.collect(), planned: statuses.len() }
    }

    /// One for each of the first `seeds` trials that never reached.
    pub(super) fn shortfalls(&self, seeds: usize) -> impl Iterator<Item = Shortfall> {
        self.trials[..seeds].iter().filter_map(|cost| cost.shortfall)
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
        let shortfalls = || cells.clone().flat_map(|costs| costs.shortfalls(seeds));
        let count = |wanted| shortfalls().filter(|&shortfall| shortfall == wanted).count();
        Self {
            cells: cells.clone().count(),
            seeds,
            planned: cells.clone().map(|costs| costs.planned).min().unwrap_or(0),
            never_reached: shortfalls().count(),
            diverged: count(Shortfall::Diverged),
            below_bayes: count(Shortfall::BelowBayes),
        }
    }

    pub fn is_partial(&self) -> bool {
        self.seeds < self.planned
    }
}
