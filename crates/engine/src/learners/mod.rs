//! The learners, and the one table that says which trainer each of them serves.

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

pub(crate) static LEARNERS: &[Entry] = &[
    Entry {
        trainer: Trainer::Sgd,
        start: |cpu, trial, _, saved| Ok(Box::new(sgd::Sgd::new(cpu, trial, saved)?)),
        known_answers: sgd::KNOWN_ANSWERS,
    },
    Entry {
        trainer: Trainer::Layerwise,
        start: |cpu, trial, _, saved| Ok(Box::new(layerwise::Layerwise::new(cpu, trial, saved)?)),
        known_answers: layerwise::KNOWN_ANSWERS,
    },
    Entry {
        trainer: Trainer::Spectral,
        start: |cpu, trial, _, saved| Ok(Box::new(Clustering::<Spectral>::new(cpu, trial, saved)?)),
        known_answers: Spectral::KNOWN_ANSWERS,
    },
    Entry {
        trainer: Trainer::Covariance,
        start: |cpu, trial, _, saved| Ok(Box::new(Clustering::<Covariance>::new(cpu, trial, saved)?)),
        known_answers: Covariance::KNOWN_ANSWERS,
    },
    Entry {
        trainer: Trainer::Adam,
        start: |cpu, trial, data, saved| {
            let data = data.expect("a trial on real data needs its dataset");
            Ok(Box::new(adam::Classifier::new(trial, cpu, data).restored(saved)?))
        },
        known_answers: adam::KNOWN_ANSWERS,
    },
];

type Started = Result<Box<dyn Learner>, CheckpointError>;

pub(crate) struct Entry {
    pub(crate) trainer: Trainer,
    /// Starts afresh, or from what the learner saved. A trial that uses a dataset is given it.
    pub(crate) start: fn(Cpu, &Trial, Option<&dyn LabelledRows>, Option<Saved>) -> Started,
    /// Tiny trials that between them reach every kernel that the learner uses. Those on synthetic data also have
    /// `latents=2 max_samples=400`.
    pub(crate) known_answers: &'static [KnownAnswer],
}

pub(crate) fn entry(trainer: Trainer) -> Option<&'static Entry> {
    LEARNERS.iter().find(|entry| entry.trainer == trainer)
}
