//! What each seed of a cell cost, and which seeds several cells have in common.

use latentsweep_common::{Cell, TrialStatus};

use crate::estimate::COARSE;
use crate::findings::CellFindings;
use crate::shortfall::Shortfall;
use crate::theory::BayesLosses;

/// The trials of one cell that come before the first without a finding. Later ones would favour the quick.
#[derive(Clone, Debug)]
pub(super) struct Costs {
    pub(super) trials: Vec<Cost>,
    planned: usize,
    is_one_run: bool,
}

/// The samples that one trial needs, or the metric that stands in their place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// For a trial that never reached, those that it used: it needs more than that, if any number will do.
    pub(super) samples: f64,
    /// No more than the samples at the check before. The threshold was crossed somewhere in between.
    pub(super) earliest: f64,
    /// Whether a user's program chose where those checks fall.
    pub(super) is_reported: bool,
    shortfall: Option<Shortfall>,
}

/// The trials behind a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    pub cells: usize,
    /// The leading seeds for which every cell has a finding.
    pub seeds: usize,
    /// The seeds that every cell will have.
    pub planned: usize,
    /// The trials of those cells and seeds that were exhausted or diverged, or lack the metric.
    pub never_reached: usize,
    /// Those of them that diverged.
    pub diverged: usize,
    /// Those of them that were exhausted under a threshold below the Bayes loss.
    pub below_bayes: usize,
    /// Those of them whose loop came to its own end.
    pub ended: usize,
    /// Those of them that have no value above 0 for the metric.
    pub without_metric: usize,
    /// The trials that passed at their first report, and so may need any number up to its samples.
    pub at_first_report: usize,
    /// Whether the seeds of each cell gave the very same numbers.
    pub is_one_run: bool,
}

impl Costs {
    /// Of the samples, unless a `metric` is named.
    pub(super) fn of(
        cell: &Cell,
        found: &CellFindings,
        metric: Option<&str>,
        losses: &mut BayesLosses,
    ) -> Self {
        let exact = |samples, shortfall| Cost { samples, earliest: samples, is_reported: false, shortfall };
        let trials = found.trials.iter().enumerate().map_while(|(index, &status)| {
            let samples = status.samples()?;
            Some(match (status, metric.map(|name| found.metric(index, name))) {
                (TrialStatus::Diverged { .. }, _) => {
                    exact(cell.max_samples as f64, Some(Shortfall::Diverged))
                }
                (_, Some(Some(value))) if value > 0.0 => exact(value, None),
                (_, Some(_)) => exact(f64::NAN, Some(Shortfall::Unreported)),
                (TrialStatus::Reached { before, .. }, None) => Cost {
                    earliest: before.map_or_else(|| earliest(cell, samples), |before| before as f64),
                    is_reported: before.is_some(),
                    ..exact(samples as f64, None)
                },
                _ => exact(
                    samples.max(1) as f64,
                    Some(Shortfall::of_exhausted(cell, &[status], losses.of(cell))),
                ),
            })
        });
        Self { trials: trials.collect(), planned: found.trials.len(), is_one_run: found.is_one_run(cell) }
    }

    /// One for each of the first `seeds` trials that never reached.
    pub(super) fn shortfalls(&self, seeds: usize) -> impl Iterator<Item = Shortfall> {
        self.trials[..seeds].iter().filter_map(|cost| cost.shortfall)
    }
}

impl Cost {
    pub(super) fn is_coarse(&self) -> bool {
        self.is_reported && self.samples - self.earliest > COARSE * self.samples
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
            ended: count(Shortfall::Ended),
            without_metric: count(Shortfall::Unreported),
            at_first_report: cells
                .clone()
                .flat_map(|costs| &costs.trials[..seeds])
                .filter(|cost| cost.earliest == 0.0)
                .count(),
            is_one_run: seeds > 1 && cells.clone().all(|costs| costs.is_one_run),
        }
    }

    /// Whether its seeds are a sample, from which an interval can be had.
    pub(super) fn has_spread(&self) -> bool {
        self.seeds > 1 && !self.is_one_run
    }

    pub fn is_partial(&self) -> bool {
        self.seeds < self.planned
    }
}
