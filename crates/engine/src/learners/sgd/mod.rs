//! The `sgd` trainer: joint steps on both layers, checked on the test set.

mod fused;
pub(crate) mod offload;
#[cfg(test)]
mod reference;
mod tabled;
#[cfg(test)]
mod tests;

use latentsweep_common::Trial;

use self::fused::Fused;
use crate::check::{Score, TestSet};
use crate::checkpoint::{CheckpointError, Saved};
use crate::data::Source;
use crate::kernels::Cpu;
use crate::network::Network;
use crate::online::{Learner, Step};
use crate::training::{Answer, KnownAnswer};

pub(crate) struct Sgd {
    fused: Fused,
    test_set: TestSet,
}

impl Learner for Sgd {
    /// The sizes give several tiles, two slices, an unpaired line, a short group, and panels of every height.
    /// The widest is stepped from tables.
    const KNOWN_ANSWERS: &[KnownAnswer] = &[
        (
            "d=22 batch=11 threshold=0.5 test_size=70 resolution=1 delta=0.05 width=70 lr=0.1",
            Answer::Reached(88, 0.08926903227753981),
        ),
        (
            "d=22 batch=11 threshold=0.5 test_size=70 resolution=1 model=gaussian delta=0.05 width=70 lr=0.1",
            Answer::Reached(88, 0.04855466320382641),
        ),
        (
            "d=22 batch=11 threshold=0.5 test_size=70 resolution=1 model=gaussian delta=0.05 width=280 lr=0.025",
            Answer::Reached(88, 0.10709800645435337),
        ),
        (
            "d=22 batch=11 threshold=0.5 test_size=70 resolution=1 model=uniform mean={spread=[0.7,1]} \
             width=70 lr=0.02 activation=tanh init=gaussian target=majority",
            Answer::Reached(22, 0.40563838420558185),
        ),
        (
            "d=22 batch=11 threshold=0.5 test_size=70 resolution=1 model=rademacher delta=0.05 \
             width=70 lr=0.002 activation=exp8 target=majority",
            Answer::Reached(88, 0.4854563609483092),
        ),
    ];

    fn new(cpu: Cpu, trial: &Trial, source: &Source, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let cell = &trial.cell;
        let (network, steps) = match saved {
            None => (Network::initial(trial), 0),
            Some(saved) => (saved.network(trial)?, saved.steps),
        };
        let fused = Fused::new(cpu, cell, source, network, steps);
        Ok(Self { fused, test_set: TestSet::new(cpu, cell, source) })
    }

    fn step(&mut self, source: &Source, _: u64) -> Step {
        let loss = self.fused.fresh_loss();
        if !loss.is_finite() {
            return Step::NotFinite;
        }
        self.fused.step(source);
        Step::Done { loss }
    }

    fn score(&mut self, source: &Source, slice: u64) -> Score {
        self.test_set.score(source, &mut self.fused.network, slice)
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        self.fused.network.parameters().for_each(put);
    }

    fn network(&self) -> Option<&Network> {
        Some(&self.fused.network)
    }
}
