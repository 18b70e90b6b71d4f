//! The statistics of one cell, from its trials in seed order.

use itertools::Itertools;
use latentsweep_common::{Precision, TrialStatus};

use crate::mean::{CONFIDENCE, Estimate, estimate_mean};
use crate::median::{lower_rank, median, nth};
use crate::shortfall::{Shortfall, ended_at};
use crate::stopping::{self, Stop, plan_seeds};

/// A gap between two reports is worth a mention if it is more than this share of the samples.
pub(crate) const COARSE: f64 = 0.1;

/// What a cell's row says. `None` is withheld.
#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    pub planned: u64,
    pub findings: u64,
    pub reached: u64,
    pub diverged: u64,
    pub mean: Option<Estimate>,
    pub median: Option<Estimate>,
    pub median_coverage: Option<f64>,
    pub ert: Option<f64>,
    /// Why a cell with a precision gets no more seeds.
    pub stop: Option<Stop>,
    /// Whether the gaps between a program's reports leave more doubt about the median than its seeds do.
    pub is_coarse: bool,
    /// Whether the median, its lower limit and its upper limit are trials that diverged or failed.
    median_shortfalls: [Option<Shortfall>; 3],
}

/// The trials before the first that is still to finish. Later ones would favour the quick.
pub(crate) fn leading(statuses: &[TrialStatus]) -> &[TrialStatus] {
    let is_unfinished = |status: &TrialStatus| matches!(status, TrialStatus::Pending | TrialStatus::Running);
    statuses.split(is_unfinished).next().unwrap_or_default()
}

fn count(statuses: &[TrialStatus], name: &str) -> usize {
    statuses.iter().filter(|status| status.name() == name).count()
}

impl Summary {
    /// `statuses` are those of the cell's planned seeds, in order. Those that are exhausted short of `budget` have ended.
    ///
    /// Estimates leave out the trials that failed. The median's interval holds whatever those would have needed.
    pub fn of(statuses: &[TrialStatus], precision: Option<Precision>, budget: u64) -> Self {
        let mut summary = Self {
            planned: statuses.len() as u64,
            findings: statuses.iter().filter_map(|status| status.samples()).count() as u64,
            reached: count(statuses, "reached") as u64,
            diverged: count(statuses, "diverged") as u64,
            ..Self::default()
        };
        let trials = leading(statuses);
        let failed = count(trials, "failed");
        let seeds @ 1.. = trials.len() - failed else { return summary };

        // A program's crossing lies between two reports, so each trial has a most and a least that it can need.
        let bounds = trials.iter().map(|&status| match status {
            TrialStatus::Reached { samples, before, .. } => [Some(samples), before.or(Some(samples))],
            _ => [None, ended_at(status, budget)],
        });
        let [most, least] = [0, 1].map(|end| {
            bounds.clone().filter_map(|ends| ends[end]).sorted().map(|it| it as f64).collect_vec()
        });
        let spent: u128 = trials.iter().filter_map(|status| status.samples()).map(u128::from).sum();
        summary.ert = Some(if most.is_empty() { f64::INFINITY } else { spent as f64 / most.len() as f64 });
        summary.mean = estimate_mean(&most).filter(|_| summary.reached == summary.findings).map(|mean| {
            let lowest = estimate_mean(&least).and_then(|least| least.interval);
            let interval =
                mean.interval.zip(lowest).map(|([low, high], [lowest, _])| [low.min(lowest), high]);
            Estimate { interval, ..mean }
        });

        // A failed trial ranks first for the lower limit, and last for the upper one.
        let confidence = precision.map_or(CONFIDENCE, stopping::confidence);
        let (rank, coverage) = (trials.len() > 1).then(|| lower_rank(trials.len(), confidence)).unzip();
        let [low, high] = [rank.unwrap_or(1) - 1, trials.len() - rank.unwrap_or(1)];
        let lower_limit = |ascending| low.checked_sub(failed).map_or(0.0, |index| nth(ascending, index));
        let value = median(&most, seeds);
        summary.median =
            Some(Estimate { value, interval: rank.map(|_| [lower_limit(&least), nth(&most, high)]) });
        summary.median_coverage = coverage;
        // Diverged trials rank after exhausted ones, since no budget would end them.
        let first_diverged = seeds - count(trials, "diverged");
        summary.median_shortfalls = [seeds / 2, low.saturating_sub(failed), high].map(|index| match index {
            _ if index >= seeds => Some(Shortfall::Failed),
            _ => (index >= first_diverged).then_some(Shortfall::Diverged),
        });
        let gap = Some(value - median(&least, seeds)).filter(|gap| gap.is_finite()).unwrap_or(0.0);
        summary.is_coarse = gap > (nth(&most, high) - lower_limit(&most)).max(COARSE * value);

        if let Some(precision) = precision {
            summary.stop = match plan_seeds(precision, statuses.iter().copied()).stop {
                Some(Stop::Precise { median }) if 2.0 * gap > precision.share * median => Some(Stop::Coarse),
                stop => stop,
            };
            // A cell that has stopped could have done so at any look, and its coverage must allow for them all.
            let horizon = if summary.stop.is_some() { precision.max_seeds } else { trials.len() as u64 };
            summary.median_coverage = coverage.map(|_| stopping::coverage(precision, horizon));
        }
        summary
    }

    /// Why the median, its lower limit and its upper limit are infinite, for those that are.
    /// `exhausted` is the reason of the cell's trials that used their whole budget.
    pub fn median_shortfalls(&self, exhausted: Shortfall) -> [Shortfall; 3] {
        self.median_shortfalls.map(|shortfall| shortfall.unwrap_or(exhausted))
    }

    /// For a cell whose seeds are all one run.
    pub(crate) fn without_intervals(self) -> Self {
        let [mean, median] =
            [self.mean, self.median].map(|estimate| estimate.map(Estimate::without_interval));
        Self { mean, median, median_coverage: None, ..self }
    }

    /// For a cell whose trials have no threshold to reach.
    pub fn without_samples(self) -> Self {
        Self { mean: None, median: None, median_coverage: None, ert: None, is_coarse: false, ..self }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn reached(samples: u64) -> TrialStatus {
        TrialStatus::Reached { samples, before: None, loss: 0.0 }
    }

    fn with_others(first: TrialStatus, others: u64) -> Summary {
        Summary::of(&[first].into_iter().chain((1..=others).map(reached)).collect_vec(), None, 0)
    }

    #[test]
    fn a_trial_that_never_reached_is_infinite() {
        let median = |others| with_others(TrialStatus::Exhausted { samples: 99 }, others).median.unwrap();
        assert_eq!(median(3), Estimate { value: 2.5, interval: Some([1.0, f64::INFINITY]) });
        assert_eq!((median(1).value, median(9).interval), (f64::INFINITY, Some([2.0, 9.0])));
    }

    #[test]
    fn a_failed_trial_is_left_out_and_widens_the_interval_of_the_median() {
        let nine = with_others(TrialStatus::Failed, 9);
        assert_eq!(nine.median, Some(Estimate { value: 5.0, interval: Some([1.0, 9.0]) }));
        assert_eq!((nine.mean.unwrap().value, nine.ert), (5.0, Some(5.0)));
        let four = with_others(TrialStatus::Failed, 4);
        assert_eq!(four.median.unwrap().interval, Some([0.0, f64::INFINITY]));
        assert_eq!(four.median_shortfalls(Shortfall::Budget)[2], Shortfall::Failed);
        assert_eq!(
            [with_others(TrialStatus::Running, 9).median, with_others(TrialStatus::Failed, 0).median],
            [None; 2]
        );
    }

    #[test]
    fn the_interval_covers_even_if_just_the_slowest_or_the_quickest_trials_fail() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for failing in [0..300, 700..1000] {
            let covered = (0..2000).filter(|_| {
                let needed = (0..20).map(|_| random.random_range(0..1000));
                let trials =
                    needed.map(|it| if failing.contains(&it) { TrialStatus::Failed } else { reached(it) });
                let [low, high] =
                    Summary::of(&trials.collect_vec(), None, 0).median.unwrap().interval.unwrap();
                (low..=high).contains(&499.5)
            });
            assert!(covered.count() >= 1900);
        }
    }
}
