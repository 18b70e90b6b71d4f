//! One trial in progress, whichever its trainer.

use latentsweep_common::{CurvePoint, Fact, LabelledRows, Trainer, Trial};

use crate::adam::Classifier;
use crate::checkpoint::CheckpointError;
use crate::inspect::Weights;
use crate::kernels::Cpu;
use crate::online::Online;
use crate::simd::Simd;

/// A trial that can be run, interrupted, saved and continued, none of which changes its outcome.
pub struct Replica(Kind);

enum Kind {
    Synthetic(Box<Online>),
    Real(Box<Classifier>),
}

impl Replica {
    /// A trial on real data copies what it needs from `data`. The others ignore it.
    ///
    /// # Panics
    /// If this CPU lacks `simd`, which [`Simd::choose`] rules out, or if the trial has a dataset and `data`
    /// is not that dataset.
    pub fn new(trial: &Trial, simd: Simd, data: Option<&dyn LabelledRows>) -> Self {
        Self(match real_data(trial, data) {
            None => Kind::Synthetic(Online::new(trial, cpu(simd)).into()),
            Some(data) => Kind::Real(Classifier::new(trial, cpu(simd), data).into()),
        })
    }

    /// Continues from a [`Self::checkpoint`] of the same trial, under any budget and instruction set.
    ///
    /// # Panics
    /// As [`Self::new`] does.
    pub fn restore(
        trial: &Trial,
        simd: Simd,
        data: Option<&dyn LabelledRows>,
        bytes: &[u8],
    ) -> Result<Self, CheckpointError> {
        Ok(Self(match real_data(trial, data) {
            None => Kind::Synthetic(Online::restore(trial, cpu(simd), bytes)?.into()),
            Some(data) => Kind::Real(Classifier::restore(trial, cpu(simd), data, bytes)?.into()),
        }))
    }

    /// Trains until there is a fact to report.
    ///
    /// `keep_going` is asked before each step, each part of a long step, and each slice of a test. If it
    /// says no, this returns `None`, and the next call continues from there.
    pub fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        match &mut self.0 {
            Kind::Synthetic(online) => online.run(keep_going),
            Kind::Real(classifier) => classifier.run(keep_going),
        }
    }

    /// The steps done.
    pub fn step(&self) -> u64 {
        match &self.0 {
            Kind::Synthetic(online) => online.steps(),
            Kind::Real(classifier) => classifier.steps(),
        }
    }

    /// The samples that those steps used. A dataset's cell counts once an epoch.
    pub fn samples(&self) -> u64 {
        match &self.0 {
            Kind::Synthetic(online) => online.samples(),
            Kind::Real(classifier) => classifier.samples(),
        }
    }

    /// A copy of the network as it stands, if the trainer has one with a single output.
    pub fn weights(&self) -> Option<Weights> {
        match &self.0 {
            Kind::Synthetic(online) => online.weights(),
            Kind::Real(_) => None,
        }
    }

    /// The learning curve so far. Training on only ever adds points, up to fewer than 4096.
    pub fn curve(&self) -> &[CurvePoint] {
        match &self.0 {
            Kind::Synthetic(online) => online.curve(),
            Kind::Real(classifier) => classifier.curve(),
        }
    }

    /// The state from which [`Self::restore`] continues.
    pub fn checkpoint(&self) -> Vec<u8> {
        match &self.0 {
            Kind::Synthetic(online) => online.checkpoint(),
            Kind::Real(classifier) => classifier.checkpoint(),
        }
    }
}

fn cpu(simd: Simd) -> Cpu {
    Cpu::new(simd).unwrap_or_else(|error| panic!("{error}"))
}

fn real_data<'a>(trial: &Trial, data: Option<&'a dyn LabelledRows>) -> Option<&'a dyn LabelledRows> {
    (trial.cell.trainer == Trainer::Adam).then(|| data.expect("a trial on real data needs its dataset"))
}
