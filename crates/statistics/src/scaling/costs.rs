//! What each seed cost in each of some cells, for the seeds that they have in common.

use itertools::Itertools;
use latentsweep_common::{Cell, Sweep, TrialStatus};

use crate::findings::{CellFindings, common_seeds};
use crate::shortfall::Shortfall;
use crate::summary::COARSE;
use crate::theory::BayesLosses;

/// The samples that one trial needs, or the metric that stands in their place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// For a trial that never reached, those that it used: it needs more than that, if any number will do.
    pub(super) samples: f64,
    /// No more than the samples at the check before. The threshold was crossed somewhere in between.
    pub(super) earliest: f64,
    /// Whether a user's program chose where those checks fall.
    pub(super) is_reported: bool,
    pub(super) shortfall: Option<Shortfall>,
}

/// The trials behind a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    pub cells: usize,
    /// The leading seeds for which every cell has a finding.
    pub seeds: usize,
    /// The seeds that every cell will have.
    pub planned: usize,
    /// The seeds that are left out, since their trial failed in some cell.
    pub failed: usize,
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
    /// Whether some trial lacks a final loss, since it stopped at its threshold.
    pub has_stopped_early: bool,
    /// Whether the seeds of each cell gave the very same numbers.
    pub is_one_run: bool,
}

/// The cost of each common seed in each of the `cells`. That is its samples, unless a `metric` is named.
pub(super) fn costs(
    sweep: &Sweep,
    cells: &[&CellFindings],
    metric: Option<&str>,
    losses: &mut BayesLosses,
) -> (Vec<Vec<Cost>>, Evidence) {
    let (seeds, failed) = common_seeds(cells);
    let (mut costs, mut is_one_run) = (Vec::new(), seeds.len() > 1);
    for found in cells {
        let cell = sweep.cell(found.position);
        costs.push(seeds.iter().map(|&index| Cost::of(&cell, found, index, metric, losses)).collect_vec());
        is_one_run &= found.is_one_run(&cell);
    }
    let trials = || costs.iter().flatten();
    let count = |shortfall| trials().filter(|cost| cost.shortfall == Some(shortfall)).count();
    let evidence = Evidence {
        cells: cells.len(),
        seeds: seeds.len(),
        planned: cells.iter().map(|found| found.trials.len()).min().unwrap_or(0),
        failed,
        never_reached: trials().filter_map(|cost| cost.shortfall).count(),
        diverged: count(Shortfall::Diverged),
        below_bayes: count(Shortfall::BelowBayes),
        ended: count(Shortfall::Ended),
        without_metric: count(Shortfall::Unreported),
        at_first_report: trials().filter(|cost| cost.earliest == 0.0).count(),
        has_stopped_early: cells.iter().any(|found| found.has_stopped_early(metric)),
        is_one_run,
    };
    (costs, evidence)
}

/// Whether every trial reached, so that each cost is more than a bound.
pub(super) fn all_reached(costs: &[Cost]) -> bool {
    costs.iter().all(|cost| cost.shortfall.is_none())
}

impl Cost {
    fn of(
        cell: &Cell,
        found: &CellFindings,
        index: usize,
        metric: Option<&str>,
        losses: &mut BayesLosses,
    ) -> Self {
        let exact = |samples, shortfall| Self { samples, earliest: samples, is_reported: false, shortfall };
        match (found.trials[index], metric.map(|name| found.metric(index, name))) {
            (TrialStatus::Diverged { .. }, _) => exact(cell.max_samples as f64, Some(Shortfall::Diverged)),
            (_, Some(Some(value))) if value > 0.0 => exact(value, None),
            (_, Some(_)) => exact(f64::NAN, Some(Shortfall::Unreported)),
            (TrialStatus::Reached { samples, before, .. }, None) => Self {
                earliest: before.map_or_else(|| earliest(cell, samples), |before| before as f64),
                is_reported: before.is_some(),
                ..exact(samples as f64, None)
            },
            (status, None) => {
                let shortfall = Shortfall::of_exhausted(cell, &[status], losses.of(cell));
                exact(status.samples().unwrap_or(0).max(1) as f64, Some(shortfall))
            }
        }
    }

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
    /// Whether its seeds are a sample, from which an interval can be had.
    pub(super) fn has_spread(&self) -> bool {
        self.seeds > 1 && !self.is_one_run
    }

    pub fn is_partial(&self) -> bool {
        self.seeds < self.planned
    }
}
