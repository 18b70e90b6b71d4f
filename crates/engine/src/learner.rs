//! What a [`crate::Replica`] needs of a trainer, and the list of trainers.

use latentsweep_common::{Trainer, Trial};

use crate::check::Score;
use crate::checkpoint::{CheckpointError, Saved};
use crate::clustering::{Clustering, Covariance, Spectral};
use crate::data::Source;
use crate::joint::Joint;
use crate::kernels::Cpu;
use crate::layerwise::Layerwise;
use crate::network::Network;

/// A trainer at work on one trial. The replica counts its steps, schedules its checks and keeps its curve.
pub(crate) trait Learner: Send {
    /// Starts afresh, or from what [`Self::save`] gave.
    fn new(cpu: Cpu, trial: &Trial, source: &Source, saved: Option<Saved>) -> Result<Self, CheckpointError>
    where
        Self: Sized;

    /// Works on the step that follows the `steps` done. A long step takes several calls, so that a trial
    /// can stop between them.
    fn step(&mut self, source: &Source, steps: u64) -> Step;

    /// Scores one slice of the test, counting from 0. The trainer's state is the same for all of them.
    fn score(&mut self, source: &Source, slice: u64) -> Score;

    /// Gives `put` all that cannot be computed again from the trial and the count of steps.
    fn save(&self, put: &mut dyn FnMut(f32));

    /// The network that it trains, if any.
    fn network(&self) -> Option<&Network> {
        None
    }
}

/// How far a call to [`Learner::step`] got.
pub(crate) enum Step {
    Unfinished,
    /// With the loss before the step, which goes on the curve.
    Done {
        loss: f64,
    },
    /// The batch's loss is not finite. Asking again must give this again.
    NotFinite,
}

/// The learner of the trial's `trainer`.
pub(crate) fn build(
    cpu: Cpu,
    trial: &Trial,
    source: &Source,
    saved: Option<Saved>,
) -> Result<Box<dyn Learner>, CheckpointError> {
    Ok(match trial.cell.trainer {
        Trainer::Sgd => Box::new(Joint::new(cpu, trial, source, saved)?),
        Trainer::Layerwise => Box::new(Layerwise::new(cpu, trial, source, saved)?),
        Trainer::Adam => unreachable!("`adam` draws no samples, and a replica runs it by itself"),
        Trainer::Spectral => Box::new(Clustering::<Spectral>::new(cpu, trial, source, saved)?),
        Trainer::Covariance => Box::new(Clustering::<Covariance>::new(cpu, trial, source, saved)?),
    })
}
