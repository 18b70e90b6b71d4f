//! The statistics of one cell, from its trials in seed order.

use latentsweep_common::{Precision, TrialStatus};

use crate::mean::mean;
use crate::median::median;
use crate::shortfall::Shortfall;
use crate::stopping::{self, Stop, plan_seeds};

pub(crate) const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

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
    /// Whether the median, its lower limit and its upper limit are trials that diverged.
    median_diverged: [bool; 3],
}

impl Summary {
    /// `statuses` are those of the cell's planned seeds, in order.
    pub fn of(statuses: &[TrialStatus], precision: Option<Precision>) -> Self {
        let mut tally = Tally::default();
        statuses.iter().for_each(|&status| tally.add(status));
        let Some(precision) = precision else { return tally.summarise(CONFIDENCE) };
        let stop = plan_seeds(precision, statuses.iter().copied()).stop;
        // A cell that has stopped could have done so at any look, and its coverage must allow for them all.
        let horizon = if stop.is_some() { precision.max_seeds } else { tally.leading.len };
        let summary = tally.summarise(stopping::confidence(precision));
        let median_coverage = summary.median_coverage.map(|_| stopping::coverage(precision, horizon));
        Self { median_coverage, stop, ..summary }
    }

    /// Why the median, its lower limit and its upper limit are infinite, for those that are.
    /// `exhausted` is the reason of the cell's trials that used their whole budget.
    pub fn median_shortfalls(&self, exhausted: Shortfall) -> [Shortfall; 3] {
        self.median_diverged.map(|has_diverged| if has_diverged { Shortfall::Diverged } else { exhausted })
    }

    /// For a cell whose trials have no threshold to reach.
    pub fn without_samples(self) -> Self {
        Self { mean: None, median: None, median_coverage: None, ert: None, ..self }
    }
}

impl Tally {
    fn add(&mut self, status: TrialStatus) {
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
        }
    }

    /// `confidence` is that of the median's interval.
    fn summarise(self, confidence: f64) -> Summary {
        let LeadingRun { len, mut reached_at, diverged, samples_spent } = self.leading;
        reached_at.sort_unstable();
        // Diverged trials rank last, since no budget would end them. So only they are infinite here.
        let others = vec![0; (len - diverged) as usize];
        let ranked = (diverged > 0).then(|| median(&others, len as usize, confidence)).flatten();
        let median_diverged = ranked.map_or([false; 3], |(Estimate { value, interval }, _)| {
            let [low, high] = interval.unwrap_or([value; 2]);
            [value, low, high].map(f64::is_infinite)
        });
        let median = median(&reached_at, len as usize, confidence);
        Summary {
            planned: self.planned,
            findings: self.findings,
            reached: self.reached,
            diverged: self.diverged,
            mean: if self.reached == self.findings { mean(&reached_at) } else { None },
            median: median.map(|(estimate, _)| estimate),
            median_coverage: median.and_then(|(_, coverage)| coverage),
            ert: (len > 0).then(|| match reached_at.len() {
                0 => f64::INFINITY,
                reached => samples_spent as f64 / reached as f64,
            }),
            stop: None,
            median_diverged,
        }
    }
}
