//! What a figure shows of one cell.

use latentsweep_common::{Sweep, TrialStatus};
use latentsweep_statistics::{Accuracy, CellFindings, Estimate, with_point};

/// One for a whole figure, since a line through both means and medians would bend where they change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    Mean,
    Median,
    Accuracy,
}

pub(super) struct Reading {
    /// `None` until the first seed has a finding. A median is infinite if it lies beyond the budget.
    pub(super) estimate: Option<Estimate>,
    pub(super) budget: f64,
    /// The leading seeds that have findings, each with its samples or accuracy unless it never got there.
    pub(super) seeds: Vec<(u64, Option<f64>)>,
    pub(super) planned: usize,
}

impl Statistic {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Median { "median" } else { "mean" }
    }

    /// The name of its column.
    pub(super) fn quantity(self) -> &'static str {
        if self == Self::Accuracy { "accuracy" } else { "samples" }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Mean => "Mean samples to threshold",
            Self::Median => "Median samples to threshold",
            Self::Accuracy => "Mean test accuracy",
        }
    }
}

/// Whether some trial ended without reaching the threshold, so that its cell has no mean.
pub(super) fn withholds_mean(cell: &CellFindings) -> bool {
    cell.trials
        .iter()
        .any(|status| matches!(status, TrialStatus::Exhausted { .. } | TrialStatus::Diverged { .. }))
}

impl Reading {
    pub(super) fn of(sweep: &Sweep, cell: &CellFindings, statistic: Statistic) -> Self {
        let value = |(index, status): (usize, &TrialStatus)| match *status {
            TrialStatus::Reached { samples, .. } => Some(Some(samples as f64)),
            TrialStatus::Completed { .. } => Some(cell.metric(index, "accuracy")),
            TrialStatus::Exhausted { .. } | TrialStatus::Diverged { .. } => Some(None),
            TrialStatus::Pending | TrialStatus::Running | TrialStatus::Failed => None,
        };
        let seeds = (0..sweep.most_seeds()).map(|index| sweep.seed(index));
        Self {
            estimate: match statistic {
                Statistic::Mean => cell.summary(sweep).mean,
                Statistic::Median => cell.summary(sweep).median,
                Statistic::Accuracy => {
                    Accuracy::of(&cell.trials, &cell.metrics).map(|accuracy| accuracy.mean)
                }
            },
            budget: sweep.cell(cell.position).max_samples as f64,
            seeds: seeds.zip(cell.trials.iter().enumerate().map_while(value)).collect(),
            planned: cell.trials.len(),
        }
    }

    pub(super) fn is_partial(&self) -> bool {
        self.seeds.len() < self.planned
    }

    pub(super) fn is_beyond_budget(&self) -> bool {
        self.estimate.is_some_and(|estimate| estimate.value.is_infinite())
    }

    /// A cell on real data has no accuracy if one of its trials diverged.
    pub(super) fn has_diverged(&self) -> bool {
        self.estimate.is_none() && !self.seeds.is_empty()
    }

    /// NaN, which leaves a gap, unless there is a finite estimate.
    pub(super) fn value(&self) -> f64 {
        self.estimate.map(|estimate| estimate.value).filter(|value| value.is_finite()).unwrap_or(f64::NAN)
    }

    pub(super) fn interval(&self) -> [f64; 2] {
        let finite = self.estimate.filter(|estimate| estimate.value.is_finite());
        finite.and_then(|estimate| estimate.interval).unwrap_or([f64::NAN; 2])
    }

    /// The columns that [`Self::columns`] fills.
    pub(super) fn header(statistic: Statistic) -> Vec<String> {
        ["kind", statistic.quantity(), "lo", "hi", "n", "planned"].map(str::to_owned).to_vec()
    }

    pub(super) fn columns(&self, statistic: Statistic) -> Vec<String> {
        let (kind, value) = match self.estimate {
            None if self.has_diverged() => ("diverged", f64::NAN),
            None => ("pending", f64::NAN),
            Some(_) if self.is_beyond_budget() => ("beyond_budget", self.budget),
            Some(estimate) => (statistic.name(), estimate.value),
        };
        let [low, high] = self.interval();
        let [n, planned] = [self.seeds.len(), self.planned].map(|count| count.to_string());
        vec![kind.to_owned(), real(value), real(low), real(high), n, planned]
    }
}

/// As in result rows: with a decimal point, `inf`, or empty for NaN.
pub(super) fn real(value: f64) -> String {
    if value.is_nan() { String::new() } else { with_point(value) }
}
