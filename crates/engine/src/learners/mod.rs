//! The learners, and which trainer each of them serves.

mod adam;
mod clustering;
mod layerwise;
mod sgd;

use latentsweep_common::{LabelledRows, Trainer, Trial};

use self::clustering::{Clustering, Covariance, Method, Spectral};
pub(crate) use self::sgd::offload;
use crate::checkpoint::{CheckpointError, Saved};
use crate::kernels::Cpu;
use crate::learner::{KnownAnswer, Learner};

/// Tiny trials that between them reach every kernel that each learner uses. Those on synthetic data also have
/// `latents=2 max_samples=400`.
pub(crate) static KNOWN_ANSWERS: &[(Trainer, &[KnownAnswer])] = &[
    (Trainer::Sgd, sgd::KNOWN_ANSWERS),
    (Trainer::Layerwise, layerwise::KNOWN_ANSWERS),
    (Trainer::Spectral, Spectral::KNOWN_ANSWERS),
    (Trainer::Covariance, Covariance::KNOWN_ANSWERS),
    (Trainer::Adam, adam::KNOWN_ANSWERS),
];

/// Starts the trial's learner afresh, or from what it `saved`.
pub(crate) fn start(
    cpu: Cpu,
    trial: &Trial,
    data: Option<&dyn LabelledRows>,
    saved: Option<Saved>,
) -> Result<Box<dyn Learner>, CheckpointError> {
    Ok(match trial.cell.trainer {
        Trainer::Sgd => Box::new(sgd::Sgd::new(cpu, trial, saved)?),
        Trainer::Layerwise => Box::new(layerwise::Layerwise::new(cpu, trial, saved)?),
        Trainer::Spectral => Box::new(Clustering::<Spectral>::new(cpu, trial, saved)?),
        Trainer::Covariance => Box::new(Clustering::<Covariance>::new(cpu, trial, saved)?),
        Trainer::Adam => {
            let data = data.expect("a trial on real data needs its dataset");
            Box::new(adam::Classifier::new(trial, cpu, data).restored(saved)?)
        }
        Trainer::Command => panic!("the engine does not run a user's program"),
    })
}
