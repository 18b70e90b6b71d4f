//! The reasons for which a finished trial has no value to show.

use latentsweep_common::Cell;

/// Why a trial did not reach its threshold, or lacks a metric. Only the first is cured by more samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    Budget,
    /// The budget ran out, and the threshold is below the least loss that any learner can have.
    BelowBayes,
    Diverged,
    /// The user's program finished without reporting the metric.
    Unreported,
}

impl Shortfall {
    /// That of the trials of `cell` that used their whole budget.
    pub fn when_exhausted(cell: &Cell, bayes_loss: Option<f64>) -> Self {
        if bayes_loss.is_some_and(|loss| cell.threshold <= loss) { Self::BelowBayes } else { Self::Budget }
    }

    /// The word for it in rows and in a figure's CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Budget => "beyond_budget",
            Self::BelowBayes => "below_bayes",
            Self::Diverged => "diverged",
            Self::Unreported => "unreported",
        }
    }

    /// What a table prints in place of a number.
    pub fn label(self) -> &'static str {
        match self {
            Self::Budget => "> budget",
            Self::BelowBayes => "unreachable",
            Self::Diverged => "diverged",
            Self::Unreported => "unreported",
        }
    }
}
