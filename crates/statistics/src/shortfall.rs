//! The reasons for which a finished trial has no value to show.

use latentsweep_common::{Cell, TrialStatus};

use crate::median::range;

/// How many standard errors a test loss is taken never to fall below its expectation.
const LUCK: f64 = 3.0;

/// Why a trial did not reach its threshold, or lacks a metric. Only the first two are cured by more samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Shortfall {
    #[strum(to_string = "beyond_budget")]
    Budget,
    /// The user's loop came to its own end first.
    Ended,
    /// The budget ran out, and the threshold is below the least loss that any learner can have, even with a lucky test set.
    BelowBayes,
    Diverged,
    /// The user's program finished without reporting the metric.
    Unreported,
    /// The trial failed, so it may need any number of samples.
    Failed,
}

impl Shortfall {
    /// That of those `trials` of `cell` that are exhausted.
    pub fn of_exhausted(cell: &Cell, trials: &[TrialStatus], bayes_loss: Option<f64>) -> Self {
        let has_ended = |&status: &TrialStatus| ended_at(status, cell.max_samples).is_some();
        if !cell.trainer.is_built_in() && trials.iter().any(has_ended) {
            Self::Ended
        } else if bayes_loss.is_some_and(|loss| is_beyond_luck(cell, loss)) {
            Self::BelowBayes
        } else {
            Self::Budget
        }
    }

    /// The word for it in rows and in a figure's CSV.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What a table prints in place of a number.
    pub fn label(self) -> &'static str {
        match self {
            Self::Budget => "> budget",
            Self::BelowBayes => "unreachable",
            Self::Failed => "unknown",
            _ => self.name(),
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
pub(crate) fn is_beyond_luck(cell: &Cell, bayes_loss: f64) -> bool {
    let luck =
        |[least, most]: [f64; 2]| LUCK * (most - least) * libm::sqrt(bayes_loss / cell.test_size as f64);
    cell.has_threshold()
        && cell.threshold <= bayes_loss
        && range(cell.labels().iter().copied())
            .is_some_and(|labels| cell.threshold <= bayes_loss - luck(labels))
}
