//! One trial in progress: steps and checks in turn, until there is a fact to report.

use latentsweep_common::{Activation, CurvePoint, Fact, Trainer, Trial};

use crate::check::{Checker, Ending, Progress};
use crate::checkpoint::{self, CheckpointError, State};
use crate::curve::Curve;
use crate::data::Source;
use crate::kernels::Cpu;
use crate::network::Network;
use crate::sgd::Sgd;
use crate::simd::Simd;

/// A trial that can be run, interrupted, saved and continued, none of which changes its outcome.
pub struct Replica {
    trial: Trial,
    source: Source,
    sgd: Sgd,
    checker: Checker,
    curve: Curve,
}

impl Replica {
    /// # Panics
    /// If this CPU lacks `simd`. [`Simd::choose`] never returns such a one.
    pub fn new(trial: &Trial, simd: Simd) -> Self {
        let curve = Curve::new(trial.cell.batch, [], 0.0);
        let network = Network::initial(trial);
        Self::from_state(trial, simd, State { steps: 0, progress: Progress::default(), curve, network })
    }

    /// Continues from a [`Self::checkpoint`] of the same trial, under any budget and instruction set.
    ///
    /// # Panics
    /// If this CPU lacks `simd`.
    pub fn restore(trial: &Trial, simd: Simd, bytes: &[u8]) -> Result<Self, CheckpointError> {
        Ok(Self::from_state(trial, simd, checkpoint::decode(trial, bytes)?))
    }

    fn from_state(trial: &Trial, simd: Simd, State { steps, progress, curve, network }: State) -> Self {
        let cell = &trial.cell;
        let cpu = Cpu::new(simd).unwrap_or_else(|error| panic!("{error}"));
        let source = Source::new(trial);
        let sgd = match (cell.trainer, cell.activation) {
            (Trainer::Sgd, Activation::Relu) => Sgd::new(cpu, cell, &source, network, steps),
        };
        let checker = Checker::new(cpu, cell, &source, progress);
        Self { trial: trial.clone(), source, sgd, checker, curve }
    }

    /// Trains until the threshold is reached, the loss is not finite, or the budget is spent.
    ///
    /// `keep_going` is asked before each step and each slice of a check. If it says no, this returns
    /// `None`, and the next call continues from there.
    pub fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        let (batch, budget) = (self.trial.cell.batch as u64, self.trial.cell.max_samples);
        let last_step = budget / batch;
        loop {
            let steps = self.sgd.steps();
            let checking = self.checker.is_due(steps);
            if steps > last_step || (steps == last_step && !checking) {
                return Some(Fact::Survived { samples: budget });
            }
            if !keep_going() {
                return None;
            }
            let samples = steps * batch;
            if checking {
                match self.checker.advance(&self.source, &mut self.sgd.network, steps) {
                    Some(Ending::Passed { loss }) => return Some(Fact::Reached { samples, loss }),
                    Some(Ending::NotFinite) => return Some(Fact::Diverged { samples }),
                    None => {}
                }
            } else if self.sgd.fresh_loss().is_finite() {
                self.curve.record(steps + 1, self.sgd.fresh_loss());
                self.sgd.step(&self.source);
            } else {
                return Some(Fact::Diverged { samples: samples + batch });
            }
        }
    }

    /// The steps done.
    pub fn step(&self) -> u64 {
        self.sgd.steps()
    }

    /// The learning curve so far. Training on only ever adds points, up to fewer than 4096.
    pub fn curve(&self) -> &[CurvePoint] {
        self.curve.points()
    }

    /// The state from which [`Self::restore`] continues.
    pub fn checkpoint(&self) -> Vec<u8> {
        checkpoint::encode(
            &self.trial,
            self.sgd.steps(),
            self.checker.progress,
            &self.curve,
            &self.sgd.network,
        )
    }
}
