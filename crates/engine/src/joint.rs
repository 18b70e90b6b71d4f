//! The `sgd` trainer: joint steps on both layers, checked on the test set.

use latentsweep_common::Trial;

use crate::check::{Score, TestSet};
use crate::checkpoint::{CheckpointError, Saved};
use crate::data::Source;
use crate::kernels::Cpu;
use crate::learner::{Learner, Step};
use crate::network::Network;
use crate::sgd::Sgd;

pub(crate) struct Joint {
    sgd: Sgd,
    test_set: TestSet,
}

impl Learner for Joint {
    fn new(cpu: Cpu, trial: &Trial, source: &Source, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let cell = &trial.cell;
        let (network, steps) = match saved {
            None => (Network::initial(trial), 0),
            Some(saved) => (saved.network(trial)?, saved.steps),
        };
        let sgd = Sgd::new(cpu, cell, source, network, steps);
        Ok(Self { sgd, test_set: TestSet::new(cpu, cell, source) })
    }

    fn step(&mut self, source: &Source, _: u64) -> Step {
        let loss = self.sgd.fresh_loss();
        if !loss.is_finite() {
            return Step::NotFinite;
        }
        self.sgd.step(source);
        Step::Done { loss }
    }

    fn score(&mut self, source: &Source, slice: u64) -> Score {
        self.test_set.score(source, &mut self.sgd.network, slice)
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        self.sgd.network.parameters().for_each(put);
    }

    fn network(&self) -> Option<&Network> {
        Some(&self.sgd.network)
    }
}
