//! One trial in progress: steps and checks in turn, until there is a fact to report.

use latentsweep_common::{CurvePoint, Fact, Trial};

use crate::check::{Checker, Ending};
use crate::checkpoint::{self, CheckpointError, Saved, State};
use crate::curve::Curve;
use crate::data::Source;
use crate::inspect::Weights;
use crate::kernels::Cpu;
use crate::learner::{self, Learner, Step};
use crate::pace::Pace;
use crate::simd::Simd;

/// A trial that can be run, interrupted, saved and continued, none of which changes its outcome.
pub struct Replica {
    trial: Trial,
    source: Source,
    pub(crate) learner: Box<dyn Learner>,
    checker: Checker,
    state: State,
}

impl Replica {
    /// # Panics
    /// If this CPU lacks `simd`. [`Simd::choose`] never returns such a one.
    pub fn new(trial: &Trial, simd: Simd) -> Self {
        let curve = Curve::new(Pace::of(&trial.cell), [], 0.0);
        let state = State { steps: 0, progress: Default::default(), curve };
        Self::build(trial, simd, state, None).expect("only a saved state can be refused")
    }

    /// Continues from a [`Self::checkpoint`] of the same trial, under any budget and instruction set.
    ///
    /// # Panics
    /// If this CPU lacks `simd`.
    pub fn restore(trial: &Trial, simd: Simd, bytes: &[u8]) -> Result<Self, CheckpointError> {
        let (state, saved) = checkpoint::decode(trial, bytes)?;
        Self::build(trial, simd, state, Some(saved))
    }

    fn build(trial: &Trial, simd: Simd, state: State, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let cpu = Cpu::new(simd).unwrap_or_else(|error| panic!("{error}"));
        let source = Source::new(trial);
        let learner = learner::build(cpu, trial, &source, saved)?;
        Ok(Self { trial: trial.clone(), source, learner, checker: Checker::new(&trial.cell), state })
    }

    /// Trains until the threshold is reached, the loss is not finite, or the budget is spent.
    ///
    /// `keep_going` is asked before each step, each part of a long step, and each slice of a check. If it
    /// says no, this returns `None`, and the next call continues from there.
    pub fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        let (pace, budget) = (Pace::of(&self.trial.cell), self.trial.cell.max_samples);
        let last_step = pace.steps_within(budget);
        let State { steps, progress, curve } = &mut self.state;
        loop {
            let checking = self.checker.is_due(progress, *steps);
            if *steps > last_step || (*steps == last_step && !checking) {
                return Some(Fact::Survived { samples: budget });
            }
            if !keep_going() {
                return None;
            }
            if checking {
                let score = self.learner.score(&self.source, progress.slices);
                let samples = pace.samples(*steps);
                match self.checker.judge(progress, score, *steps) {
                    Some(Ending::Passed { loss }) => return Some(Fact::Reached { samples, loss }),
                    Some(Ending::NotFinite) => return Some(Fact::Diverged { samples }),
                    None => continue,
                }
            }
            match self.learner.step(&self.source, *steps) {
                Step::Unfinished => {}
                Step::Done { loss } => {
                    *steps += 1;
                    curve.record(*steps, loss);
                }
                Step::NotFinite => return Some(Fact::Diverged { samples: pace.samples(*steps + 1) }),
            }
        }
    }

    /// The steps done.
    pub fn step(&self) -> u64 {
        self.state.steps
    }

    /// The samples that those steps used.
    pub fn samples(&self) -> u64 {
        Pace::of(&self.trial.cell).samples(self.state.steps)
    }

    /// A copy of the network as it stands, if the trainer has one.
    pub fn weights(&self) -> Option<Weights> {
        self.learner.network().map(Weights::of)
    }

    /// The learning curve so far. Training on only ever adds points, up to fewer than 4096.
    pub fn curve(&self) -> &[CurvePoint] {
        self.state.curve.points()
    }

    /// The state from which [`Self::restore`] continues.
    pub fn checkpoint(&self) -> Vec<u8> {
        checkpoint::encode(&self.trial, &self.state, self.learner.as_ref())
    }
}
