//! The `sgd` trainer: joint steps on all layers, checked on the test set.

mod fused;
mod general;
pub(crate) mod offload;
mod tabled;
#[cfg(test)]
mod tests;

use latentsweep_common::{Cell, Trial};

use self::fused::Fused;
use self::general::General;
use crate::checkpoint::{CheckpointError, Saved};
use crate::crew::Crew;
use crate::data::Sampler;
use crate::kernels::Cpu;
use crate::learner::{Answer, KnownAnswer, Learner, Score, Step};
use crate::network::{Architecture, Network, Rule};
use crate::test_set::TestSet;

pub(crate) struct Sgd {
    network: Network,
    stepper: Stepper,
    test_set: TestSet,
}

enum Stepper {
    /// It is faster wherever it can be used, and it has the released bits.
    Fused(Box<Fused>),
    General(Box<General>),
}

/// The sizes give several tiles, two slices, an unpaired line, a short group, and panels of every height.
/// The widest is stepped from tables.
pub(super) const KNOWN_ANSWERS: &[KnownAnswer] = &[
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
    (
        "d=22 batch=11 width=70 test_size=70 resolution=1 depth=2 optimizer=adamw weight_decay=0.1 loss=hinge",
        Answer::State(0xf6ad_8ca6_439f_a1f6),
    ),
    (
        "d=22 batch=11 width=9 test_size=70 resolution=1 model=gaussian activation=tanh momentum=0.5 \
             loss=logistic fixed_samples=25",
        Answer::State(0xa541_8225_0065_7ef4),
    ),
    (
        "d=22 batch=11 width=9 test_size=70 resolution=1 weight_decay=0.1",
        Answer::State(0x85e2_fcfb_588e_f7c7),
    ),
    (
        "d=1e9 batch=11 width=35 test_size=70 resolution=1 model=gaussian simulation=reduced momentum=0.5 input_lr=1e-9",
        Answer::State(0x6835_398a_cc20_4fbe),
    ),
    (
        "d=22 batch=11 width=9 test_size=70 resolution=1 latent_law={levels=3} input_lr=0.01",
        Answer::State(0xf328_e53f_221b_2f9d),
    ),
    (
        "d=22 batch=11 width=9 test_size=70 resolution=1 latent_law=gaussian reassign=0.3",
        Answer::State(0x9234_c8f3_e91e_f7fe),
    ),
    (
        "d=22 batch=11 width=9 test_size=70 resolution=1 model=spiked target=s1^2-s2",
        Answer::State(0x2543_b9c3_a37b_b8f8),
    ),
];

impl Sgd {
    pub(super) fn new(cpu: Cpu, trial: &Trial, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let (cell, sampler) = (&trial.cell, Sampler::new(cpu, trial));
        let mut floats = saved.map(|saved| saved.floats(saved_floats(cell))).transpose()?;
        let mut next = floats.as_mut().map(|floats| |_| floats.next().expect("the length was checked"));
        let network =
            next.as_mut().map_or_else(|| Network::initial(trial), |next| Network::from_fn(trial, next));
        let stepper = if cell.takes_fused_step() {
            let steps = saved.map_or(0, |saved| saved.steps);
            Stepper::Fused(Fused::new(cpu, cell, &sampler, &network, steps).into())
        } else {
            let mut general = General::new(cpu, cell, &sampler, &network);
            if let Some(next) = &mut next {
                general.optimizer.moments.iter_mut().for_each(|rows| network.shape.fill(rows, &mut *next));
            }
            Stepper::General(general.into())
        };
        Ok(Self { test_set: TestSet::new(cpu, cell, &sampler, &network), network, stepper })
    }
}

impl Learner for Sgd {
    fn step(&mut self, steps: u64, crew: &dyn Crew) -> Step {
        let loss = match &mut self.stepper {
            Stepper::Fused(fused) => fused.step(&mut self.network, crew),
            Stepper::General(general) => general.step(&mut self.network, steps),
        };
        if loss.is_finite() { Step::Done { loss } } else { Step::NotFinite }
    }

    fn score(&mut self, slice: u64) -> Score<'_> {
        self.test_set.score(&self.network, slice)
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        self.network.parameters().for_each(&mut *put);
        if let Stepper::General(general) = &self.stepper {
            general.optimizer.moments.iter().flat_map(|rows| self.network.shape.values(rows)).for_each(put);
        }
    }

    fn network(&self) -> Option<&Network> {
        Some(&self.network)
    }
}

/// The parameters, and then each of the optimiser's moments for all of them.
fn saved_floats(cell: &Cell) -> usize {
    (1 + Rule::of(cell).moment_count()) * Architecture::of(cell).parameter_count()
}
