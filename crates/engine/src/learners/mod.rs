//! The learners, and the one table that says which trainer each of them serves.

mod adam;
mod clustering;
mod layerwise;
mod sgd;

use latentsweep_common::{Cell, LabelledRows, Needs, Trainer, Trial};

pub(crate) use self::sgd::offload;
use crate::checkpoint::CheckpointError;
use crate::footprint::Footprint;
use crate::kernels::Cpu;
use crate::online::Online;
use crate::training::{KnownAnswer, Training};

pub(crate) static LEARNERS: &[Entry] = &[
    register::<Online<sgd::Sgd>>(Trainer::Sgd),
    register::<Online<layerwise::Layerwise>>(Trainer::Layerwise),
    register::<Online<clustering::Clustering<clustering::Spectral>>>(Trainer::Spectral),
    register::<Online<clustering::Clustering<clustering::Covariance>>>(Trainer::Covariance),
    register::<adam::Classifier>(Trainer::Adam),
];

type Started = Result<Box<dyn Training>, CheckpointError>;
type Start = fn(Cpu, &Trial, Option<&dyn LabelledRows>, Option<&[u8]>) -> Started;

/// A trainer, and the functions of [`Training`] that need no trial in progress.
pub(crate) struct Entry {
    pub(crate) trainer: Trainer,
    pub(crate) start: Start,
    footprint: fn(&Cell) -> Footprint,
    pub(crate) known_answers: fn() -> &'static [KnownAnswer],
}

const fn register<T: Training + 'static>(trainer: Trainer) -> Entry {
    Entry {
        trainer,
        start: |cpu, trial, data, checkpoint| Ok(Box::new(T::start(cpu, trial, data, checkpoint)?)),
        footprint: T::footprint,
        known_answers: T::known_answers,
    }
}

pub(crate) fn entry(trainer: Trainer) -> Option<&'static Entry> {
    LEARNERS.iter().find(|entry| entry.trainer == trainer)
}

impl Footprint {
    /// That of a trial of `cell`. It is zero if the engine has no learner for the cell's trainer.
    pub fn of(cell: &Cell) -> Self {
        entry(cell.trainer).map_or_else(Self::default, |entry| (entry.footprint)(cell))
    }
}

/// What a trial of `cell` takes of a worker.
pub fn needs_of(cell: &Cell) -> Needs {
    cell.needs(Footprint::of(cell).memory)
}
