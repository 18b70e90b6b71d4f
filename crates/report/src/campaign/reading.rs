//! What a figure or a table shows of one cell.

use latentsweep_common::{Sweep, TrialStatus};
use latentsweep_statistics::{BayesLosses, CellFindings, Estimate, Shortfall};

use crate::rows::Field;

/// One for all the figures of a sweep, since means beside medians would show differences that are not there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    MeanSamples,
    MedianSamples,
    /// The mean of the metric of this name.
    Metric(&'static str),
}

pub(super) struct Reading {
    pub(super) statistic: Statistic,
    /// `None` until the first seed has a finding, or if a mean is withheld. A median can be infinite.
    pub(super) estimate: Option<Estimate>,
    /// Why the estimate, its lower limit and its upper limit are not finite, for those that are not.
    pub(super) shortfalls: [Shortfall; 3],
    /// The chance that a median's interval covers.
    pub(super) coverage: Option<f64>,
    budget: f64,
    /// The leading seeds that have findings.
    pub(super) seeds: Vec<(u64, Result<f64, Shortfall>)>,
    pub(super) planned: usize,
    /// Whether a trial that failed is what the later seeds wait behind.
    pub(super) has_failed: bool,
}

impl Statistic {
    pub(super) fn name(self) -> &'static str {
        if self == Self::MedianSamples { "median" } else { "mean" }
    }

    pub(super) fn is_metric(self) -> bool {
        matches!(self, Self::Metric(_))
    }

    /// What it is a mean or a median of.
    pub(super) fn quantity(self) -> &'static str {
        if let Self::Metric(name) = self { name } else { "samples" }
    }

    pub(super) fn title(self, is_real_data: bool) -> String {
        match self {
            Self::MeanSamples => "Mean samples to threshold".to_owned(),
            Self::MedianSamples => "Median samples to threshold".to_owned(),
            Self::Metric(name) if is_real_data => format!("Mean test {}", name.replace('_', " ")),
            Self::Metric(name) => format!("Mean {name}"),
        }
    }
}

impl Reading {
    pub(super) fn of(
        sweep: &Sweep,
        found: &CellFindings,
        statistic: Statistic,
        losses: &mut BayesLosses,
    ) -> Self {
        let cell = sweep.cell(found.position);
        // A race may have given the cell less than `max_samples`.
        let budget = found.trials.iter().find(|status| matches!(status, TrialStatus::Exhausted { .. }));
        let budget = budget.and_then(|status| status.samples());
        let own = if sweep.is_tuning_position(found.position) { &[][..] } else { &found.trials };
        let exhausted = Shortfall::of_exhausted(&cell, own, budget.and_then(|_| losses.of(&cell)));
        let value = |(index, status): (usize, &TrialStatus)| {
            let metric = found.metric(index, statistic.quantity()).filter(|_| statistic.is_metric());
            Some(match *status {
                TrialStatus::Reached { samples, .. } if !statistic.is_metric() => Ok(samples as f64),
                TrialStatus::Reached { .. } | TrialStatus::Completed { .. } => {
                    metric.ok_or(Shortfall::Unreported)
                }
                TrialStatus::Exhausted { .. } => metric.ok_or(exhausted),
                TrialStatus::Diverged { .. } => metric.ok_or(Shortfall::Diverged),
                TrialStatus::Pending | TrialStatus::Running | TrialStatus::Failed => return None,
            })
        };
        let values = || found.trials.iter().enumerate().map(value);
        let worst = values().flatten().filter_map(Result::err).max().unwrap_or(exhausted);
        let (estimate, shortfalls, coverage) = match statistic {
            Statistic::MeanSamples => (found.summary(sweep, &cell).mean, [worst; 3], None),
            Statistic::Metric(name) => {
                (found.metric_summary(&cell, name).map(|summary| summary.mean), [worst; 3], None)
            }
            Statistic::MedianSamples => {
                let summary = found.summary(sweep, &cell);
                (summary.median, summary.median_shortfalls(exhausted), summary.median_coverage)
            }
        };
        let seeds = (0..).map(|index| sweep.seed_at(found.position, index));
        let seeds = values().map_while(|value| value).zip(seeds).map(|(value, seed)| (seed, value)).collect();
        let (budget, planned) = (budget.unwrap_or(cell.max_samples) as f64, found.trials.len());
        let has_failed =
            found.trials.iter().find(|status| status.samples().is_none()) == Some(&TrialStatus::Failed);
        Self { statistic, estimate, shortfalls, coverage, budget, seeds, planned, has_failed }
    }

    /// The same cell, had it only the seed at `index`.
    pub(super) fn of_one_seed(self, index: usize) -> Option<Self> {
        let (seed, value) = *self.seeds.get(index)?;
        Some(Self {
            estimate: value.ok().map(|value| Estimate { value, interval: None }),
            shortfalls: value.err().map_or(self.shortfalls, |shortfall| [shortfall; 3]),
            coverage: None,
            seeds: vec![(seed, value)],
            planned: 1,
            ..self
        })
    }

    pub(super) fn without_interval(self) -> Self {
        Self { estimate: self.estimate.map(Estimate::without_interval), ..self }
    }

    pub(super) fn is_partial(&self) -> bool {
        self.seeds.len() < self.planned
    }

    /// Why it has findings and yet no finite estimate.
    pub(super) fn shortfall(&self) -> Option<Shortfall> {
        (!self.seeds.is_empty() && self.value().is_nan()).then_some(self.shortfalls[0])
    }

    /// Where a shortfall is marked. Only the budget is a true height, so the others lie on an edge of the plot.
    pub(super) fn height_of(&self, shortfall: Shortfall) -> f64 {
        match shortfall {
            _ if self.statistic.is_metric() => f64::NEG_INFINITY,
            Shortfall::Budget | Shortfall::Ended => self.budget,
            _ => f64::INFINITY,
        }
    }

    /// NaN, which leaves a gap, unless there is a finite estimate.
    pub(super) fn value(&self) -> f64 {
        self.estimate.map(|estimate| estimate.value).filter(|value| value.is_finite()).unwrap_or(f64::NAN)
    }

    pub(super) fn interval(&self) -> [f64; 2] {
        let finite = self.estimate.filter(|estimate| estimate.value.is_finite());
        finite.and_then(|estimate| estimate.interval).unwrap_or([f64::NAN; 2])
    }

    /// The columns that [`Self::fields`] fills.
    pub(super) fn header(quantity: &str) -> [&str; 6] {
        ["kind", quantity, "lo", "hi", "n", "planned"]
    }

    pub(super) fn fields(&self) -> [Field; 6] {
        let (kind, value) = match self.shortfall() {
            _ if self.seeds.is_empty() => ("pending", f64::NAN),
            Some(shortfall) => (shortfall.name(), self.height_of(shortfall)),
            None => (self.statistic.name(), self.value()),
        };
        let [low, high] =
            self.interval().map(|end| if end.is_nan() { Field::Withheld } else { Field::Measure(end) });
        let [n, planned] = [self.seeds.len(), self.planned].map(|count| Field::Count(count as u64));
        [Field::Text(kind.to_owned()), if_finite(value), low, high, n, planned]
    }
}

pub(super) fn if_finite(value: f64) -> Field {
    if value.is_finite() { Field::Measure(value) } else { Field::Withheld }
}
