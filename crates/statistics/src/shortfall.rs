//! The reasons for which a finished trial has no value to show.

use latentsweep_common::{Cell, TrialStatus};

/// How many standard errors a test loss is taken never to fall below its expectation.
const LUCK: f64 = 3.0;

/// Why a trial did not reach its threshold, or lacks a metric. Only the first two are cured by more samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    Budget,
    /// The user's loop came to its own end first.
    Ended,
    /// The budget ran out, and the threshold is below the least loss that any learner can have, even with a lucky test set.
    BelowBayes,
    Diverged,
    /// The user's program finished without reporting the metric.
    Unreported,
}

impl Shortfall {
    /// That of the trials of `cell` that used their whole budget.
    pub fn when_exhausted(cell: &Cell, bayes_loss: Option<f64>) -> Self {
        if bayes_loss.is_some_and(|loss| is_beyond_luck(cell, loss)) {
            Self::BelowBayes
        } else {
            Self::Budget
        }
    }

    /// That of those `trials` of `cell` that are exhausted.
    pub fn of_exhausted(cell: &Cell, trials: &[TrialStatus], bayes_loss: Option<f64>) -> Self {
        let has_ended = !cell.trainer.is_built_in()
            && trials.iter().any(|&status| ended_at(status, cell.max_samples).is_some());
        if has_ended { Self::Ended } else { Self::when_exhausted(cell, bayes_loss) }
    }

    /// The word for it in rows and in a figure's CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Budget => "beyond_budget",
            Self::Ended => "ended",
            Self::BelowBayes => "below_bayes",
            Self::Diverged => "diverged",
            Self::Unreported => "unreported",
        }
    }

    /// What a table prints in place of a number.
    pub fn label(self) -> &'static str {
        match self {
            Self::Budget => "> budget",
            Self::Ended => "ended",
            Self::BelowBayes => "unreachable",
            Self::Diverged => "diverged",
            Self::Unreported => "unreported",
        }
    }
}

/// The samples at which a user's loop ended without reaching, if it did so short of the `budget`.
pub fn ended_at(status: TrialStatus, budget: u64) -> Option<u64> {
    status.samples().filter(|&samples| matches!(status, TrialStatus::Exhausted { .. }) && samples < budget)
}

/// Whether the threshold lies further below the Bayes loss than the luck of a test set could bridge.
///
/// No squared error exceeds the square of the labels' range, so that times the loss bounds the errors' variance.
fn is_beyond_luck(cell: &Cell, bayes_loss: f64) -> bool {
    if cell.threshold > bayes_loss {
        return false;
    }
    let labels = cell.labels();
    let range = labels.iter().fold(f64::MIN, |most, &label| most.max(label))
        - labels.iter().fold(f64::MAX, |least, &label| least.min(label));
    cell.threshold <= bayes_loss - LUCK * range * libm::sqrt(bayes_loss / cell.test_size as f64)
}
