//! A trial on fresh synthetic samples: steps and checks in turn, until there is a fact to report.

use latentsweep_common::{CurvePoint, Fact, Trial};

use crate::check::Checker;
use crate::checkpoint::{self, CheckpointError, Saved, State};
use crate::curve::Curve;
use crate::data::Source;
use crate::inspect::Weights;
use crate::kernels::Cpu;
use crate::learner::{self, Learner, Step};
use crate::pace::Pace;

pub(crate) struct Online {
    trial: Trial,
    source: Source,
    learner: Box<dyn Learner>,
    checker: Checker,
    state: State,
}

impl Online {
    pub(crate) fn new(trial: &Trial, cpu: Cpu) -> Self {
        let curve = Curve::new(Pace::of(&trial.cell), [], 0.0);
        let state = State { steps: 0, progress: Default::default(), curve };
        Self::build(trial, cpu, state, None).expect("only a saved state can be refused")
    }

    pub(crate) fn restore(trial: &Trial, cpu: Cpu, bytes: &[u8]) -> Result<Self, CheckpointError> {
        let (state, saved) = checkpoint::decode(trial, bytes)?;
        Self::build(trial, cpu, state, Some(saved))
    }

    fn build(trial: &Trial, cpu: Cpu, state: State, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let source = Source::new(trial);
        let learner = learner::build(cpu, trial, &source, saved)?;
        Ok(Self { trial: trial.clone(), source, learner, checker: Checker::new(&trial.cell), state })
    }

    /// Trains until the threshold is reached, the loss is not finite, or the budget is spent.
    pub(crate) fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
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
                match self.checker.judge(progress, score, *steps) {
                    Some(loss) => return Some(Fact::Reached { samples: pace.samples(*steps), loss }),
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

    pub(crate) fn steps(&self) -> u64 {
        self.state.steps
    }

    pub(crate) fn samples(&self) -> u64 {
        Pace::of(&self.trial.cell).samples(self.state.steps)
    }

    pub(crate) fn weights(&self) -> Option<Weights> {
        self.learner.network().map(Weights::of)
    }

    pub(crate) fn curve(&self) -> &[CurvePoint] {
        self.state.curve.points()
    }

    pub(crate) fn checkpoint(&self) -> Vec<u8> {
        checkpoint::encode(&self.trial, &self.state, self.learner.as_ref())
    }
}
