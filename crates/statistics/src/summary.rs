//! The statistics of one cell, from its trials in seed order.

use latentsweep_common::{Precision, TrialStatus};

use crate::estimate::{COARSE, CONFIDENCE, Estimate};
use crate::mean::mean;
use crate::median::median;
use crate::shortfall::{Shortfall, ended_at};
use crate::stopping::{self, Stop, plan_seeds};

/// The trials of a cell so far.
#[derive(Debug, Default)]
struct Tally {
    planned: u64,
    findings: u64,
    reached: u64,
    diverged: u64,
    leading: LeadingRun,
}

/// The trials before the first without a finding. Later ones would favour the quick.
#[derive(Debug, Default)]
struct LeadingRun {
    len: u64,
    reached_at: Vec<u64>,
    /// The least that each trial can need, for those that reached or whose loop ended.
    at_least: Vec<u64>,
    diverged: u64,
    samples_spent: u128,
}

/// What a cell's row says. `None` is withheld.
#[derive(Debug, PartialEq)]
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
    /// Whether the median, its lower limit and its upper limit are trials that diverged.
    median_diverged: [bool; 3],
}

impl Summary {
    /// `statuses` are those of the cell's planned seeds, in order. Those that are exhausted short of `budget` have ended.
    pub fn of(statuses: &[TrialStatus], precision: Option<Precision>, budget: u64) -> Self {
        let mut tally = Tally::default();
        statuses.iter().for_each(|&status| tally.add(status, budget));
        let Some(precision) = precision else { return tally.summarise(CONFIDENCE) };
        let stop = plan_seeds(precision, statuses.iter().copied()).stop;
        // A cell that has stopped could have done so at any look, and its coverage must allow for them all.
        let horizon = if stop.is_some() { precision.max_seeds } else { tally.leading.len };
        let gap = tally.leading.median_gap();
        let stop = match stop {
            Some(Stop::Precise { median }) if 2.0 * gap > precision.share * median => Some(Stop::Coarse),
            stop => stop,
        };
        let summary = tally.summarise(stopping::confidence(precision));
        let median_coverage = summary.median_coverage.map(|_| stopping::coverage(precision, horizon));
        Self { median_coverage, stop, ..summary }
    }

    /// Why the median, its lower limit and its upper limit are infinite, for those that are.
    /// `exhausted` is the reason of the cell's trials that used their whole budget.
    pub fn median_shortfalls(&self, exhausted: Shortfall) -> [Shortfall; 3] {
        self.median_diverged.map(|has_diverged| if has_diverged { Shortfall::Diverged } else { exhausted })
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

impl LeadingRun {
    /// How far below the median of the samples that of the true costs may lie. It is 0 if the median is infinite.
    fn median_gap(&self) -> f64 {
        let [most, least] =
            [&self.reached_at, &self.at_least].map(|samples| self.median_of(samples, CONFIDENCE));
        most.zip(least)
            .map(|(most, least)| most.0.value - least.0.value)
            .filter(|gap| gap.is_finite())
            .unwrap_or(0.0)
    }

    fn median_of(&self, samples: &[u64], confidence: f64) -> Option<(Estimate, Option<f64>)> {
        median(&ascending(samples), self.len as usize, confidence)
    }
}

fn ascending(samples: &[u64]) -> Vec<u64> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    sorted
}

impl Tally {
    fn add(&mut self, status: TrialStatus, budget: u64) {
        let is_leading = self.leading.len == self.planned;
        self.planned += 1;
        let Some(samples) = status.samples() else { return };
        let has_reached = matches!(status, TrialStatus::Reached { .. });
        let has_diverged = matches!(status, TrialStatus::Diverged { .. });
        self.findings += 1;
        self.diverged += u64::from(has_diverged);
        self.reached += u64::from(has_reached);
        if is_leading {
            self.leading.len += 1;
            self.leading.diverged += u64::from(has_diverged);
            self.leading.samples_spent += u128::from(samples);
            self.leading.reached_at.extend(has_reached.then_some(samples));
            self.leading.at_least.extend(match status {
                TrialStatus::Reached { before, .. } => before.or(Some(samples)),
                _ => ended_at(status, budget),
            });
        }
    }

    /// `confidence` is that of the median's interval.
    fn summarise(self, confidence: f64) -> Summary {
        let LeadingRun { len, ref reached_at, ref at_least, diverged, samples_spent } = self.leading;
        // Diverged trials rank last, since no budget would end them. So only they are infinite here.
        let others = vec![0; (len - diverged) as usize];
        let ranked = (diverged > 0).then(|| median(&others, len as usize, confidence)).flatten();
        let median_diverged = ranked.map_or([false; 3], |(Estimate { value, interval }, _)| {
            let [low, high] = interval.unwrap_or([value; 2]);
            [value, low, high].map(f64::is_infinite)
        });
        // Each interval starts where it would if every trial had needed the least that it can have.
        let [median, least] =
            [reached_at, at_least].map(|samples| self.leading.median_of(samples, confidence));
        let [mean, least_mean] = [reached_at, at_least].map(|samples| mean(&ascending(samples)));
        let is_coarse = median.is_some_and(|(Estimate { value, interval }, _)| {
            self.leading.median_gap() > interval.map_or(0.0, |[low, high]| high - low).max(COARSE * value)
        });
        Summary {
            planned: self.planned,
            findings: self.findings,
            reached: self.reached,
            diverged: self.diverged,
            mean: if self.reached == self.findings {
                mean.map(|mean| mean.down_to(least_mean))
            } else {
                None
            },
            median: median.map(|(estimate, _)| estimate.down_to(least.map(|(least, _)| least))),
            median_coverage: median.and_then(|(_, coverage)| coverage),
            ert: (len > 0).then(|| match reached_at.len() {
                0 => f64::INFINITY,
                reached => samples_spent as f64 / reached as f64,
            }),
            stop: None,
            is_coarse,
            median_diverged,
        }
    }
}
