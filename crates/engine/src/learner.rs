//! What the training loop asks of a learner.

use latentsweep_common::Metrics;

use crate::crew::Crew;
use crate::network::Network;

/// A learner at work on one trial. The loop counts its steps, schedules its checks and keeps its curve.
pub(crate) trait Learner: Send {
    /// Works on the step that follows the `steps` done. A long step takes several calls, so that a trial
    /// can stop between them. It may share the work with the `crew`.
    fn step(&mut self, steps: u64, crew: &dyn Crew) -> Step;

    /// Scores one slice of the test, counting from 0. The network is the same for all of them.
    fn score(&mut self, slice: u64) -> Score<'_>;

    /// Gives `put` all the floats that cannot be computed again from the trial and the count of steps.
    fn save(&self, put: &mut dyn FnMut(f32));

    /// The whole numbers that it saves before those floats.
    fn counts(&self) -> Vec<u64> {
        Vec::new()
    }

    /// The network that it trains, if that has a single output.
    fn network(&self) -> Option<&Network> {
        None
    }

    /// The metrics of a trial that has completed.
    fn metrics(&self) -> Metrics {
        Metrics::default()
    }
}

/// How far a call to [`Learner::step`] got.
pub(crate) enum Step {
    Unfinished,
    /// With the loss that goes on the curve: the batch's before the step, or the epoch's mean.
    Done {
        loss: f64,
    },
    /// The batch's loss is not finite. Asking again must give this again.
    NotFinite,
}

/// One slice of a test, whose loss is the sum of the errors of all slices, divided by `cases`.
pub(crate) struct Score<'a> {
    /// None is negative. Unless the slice is the last, there is one for each case, and the cases are in random order.
    pub(crate) errors: &'a [f64],
    pub(crate) cases: usize,
    pub(crate) is_last: bool,
}

/// A trial's settings, without its trainer, seed and data, and how it ends. A change of an answer is a change of
/// `NUMERICS`.
pub(crate) type KnownAnswer = (&'static str, Answer);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Answer {
    /// It reaches its threshold after so many samples, with this loss.
    Reached(u64, f64),
    /// The checksum of its last checkpoint, for a result that would hide small errors.
    State(u64),
}
