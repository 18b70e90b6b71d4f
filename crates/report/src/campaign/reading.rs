//! What a figure or a table shows of one cell.

use itertools::Itertools;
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
    /// The seeds that the estimate uses.
    pub(super) seeds: Vec<(u64, Result<f64, Shortfall>)>,
    pub(super) planned: usize,
    pub(super) failed: usize,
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
        let value = |index: usize| {
            let metric = found.metric(index, statistic.quantity()).filter(|_| statistic.is_metric());
            match found.trials[index] {
                TrialStatus::Reached { samples, .. } if !statistic.is_metric() => Ok(samples as f64),
                TrialStatus::Exhausted { .. } => metric.ok_or(exhausted),
                TrialStatus::Diverged { .. } => metric.ok_or(Shortfall::Diverged),
                _ => metric.ok_or(Shortfall::Unreported),
            }
        };
        let finished = found.trials.iter().positions(|status| status.samples().is_some());
        let worst = finished.filter_map(|index| value(index).err()).max().unwrap_or(exhausted);
        let summary = found.summary(sweep, &cell);
        let (estimate, shortfalls, coverage) = match statistic {
            Statistic::MeanSamples => (summary.mean, [worst; 3], None),
            Statistic::Metric(name) => {
                (found.metric_summary(&cell, name).map(|it| it.mean), [worst; 3], None)
            }
            Statistic::MedianSamples => {
                (summary.median, summary.median_shortfalls(exhausted), summary.median_coverage)
            }
        };
        let seeds =
            found.usable().map(|index| (sweep.seed_at(found.position, index as u64), value(index))).collect();
        let (budget, planned) = (budget.unwrap_or(cell.max_samples) as f64, found.trials.len());
        Self { statistic, estimate, shortfalls, coverage, budget, seeds, planned, failed: found.failed() }
    }

    /// The same cell, had it only this seed.
    pub(super) fn of_one_seed(self, seed: u64) -> Option<Self> {
        let &(_, value) = self.seeds.iter().find(|(own, _)| *own == seed)?;
        Some(Self {
            estimate: value.ok().map(|value| Estimate { value, interval: None }),
            shortfalls: value.err().map_or(self.shortfalls, |shortfall| [shortfall; 3]),
            coverage: None,
            seeds: vec![(seed, value)],
            planned: 1,
            failed: 0,
            ..self
        })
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
            _ if self.seeds.is_empty() => (if self.failed > 0 { "failed" } else { "pending" }, f64::NAN),
            Some(shortfall) => (shortfall.name(), self.height_of(shortfall)),
            None => (self.statistic.name(), self.value()),
        };
        let [low, high] =
            self.interval().map(|end| if end.is_nan() { Field::Withheld } else { Field::Measure(end) });
        let [n, planned] = [self.seeds.len(), self.planned].map(|count| Field::Count(count as u64));
        [Field::Text(kind.to_owned()), if_finite(value), low, high, n, planned]
    }
}

/// What stands in a figure that has nothing else to show.
pub(super) fn note_if_empty<'a>(mut readings: impl Iterator<Item = &'a Reading> + Clone) -> Option<String> {
    let has_failed = readings.clone().any(|reading| reading.failed > 0);
    let note = if has_failed { "No trial has a result" } else { "No trial has finished yet" };
    readings.all(|reading| reading.seeds.is_empty()).then(|| note.to_owned())
}

pub(super) fn if_finite(value: f64) -> Field {
    if value.is_finite() { Field::Measure(value) } else { Field::Withheld }
}
