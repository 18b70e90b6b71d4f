//! A trial on fresh synthetic samples: steps and checks in turn, until there is a fact to report.

use latentsweep_common::{Cell, CurvePoint, Fact, LabelledRows, Trial};

use crate::check::{Checker, Score};
use crate::checkpoint::{self, CheckpointError, Saved, State};
use crate::data::Source;
use crate::footprint::Footprint;
use crate::kernels::Cpu;
use crate::network::Network;
use crate::pace::Pace;
use crate::training::{KnownAnswer, Training};

/// A learner at work on one trial. [`Online`] counts its steps, schedules its checks and keeps its curve.
pub(crate) trait Learner: Send + Sized {
    /// As [`Training::known_answers`]. Each has `latents=2 max_samples=400`.
    const KNOWN_ANSWERS: &[KnownAnswer];

    /// What it holds and saves, leaving out the [`Source`].
    fn footprint(cell: &Cell) -> Footprint;

    /// Starts afresh, or from what [`Self::save`] gave.
    fn new(cpu: Cpu, trial: &Trial, source: &Source, saved: Option<Saved>) -> Result<Self, CheckpointError>;

    /// Works on the step that follows the `steps` done. A long step takes several calls, so that a trial
    /// can stop between them.
    fn step(&mut self, source: &Source, steps: u64) -> Step;

    /// Scores one slice of the test, counting from 0. The learner's state is the same for all of them.
    fn score(&mut self, source: &Source, slice: u64) -> Score;

    /// Gives `put` all that cannot be computed again from the trial and the count of steps.
    fn save(&self, put: &mut dyn FnMut(f32));

    /// The network that it trains, if any.
    fn network(&self) -> Option<&Network> {
        None
    }
}

/// How far a call to [`Learner::step`] got.
pub(crate) enum Step {
    Unfinished,
    /// With the loss before the step, which goes on the curve.
    Done {
        loss: f64,
    },
    /// The batch's loss is not finite. Asking again must give this again.
    NotFinite,
}

pub(crate) struct Online<L> {
    trial: Trial,
    source: Source,
    learner: L,
    checker: Checker,
    state: State,
}

impl<L: Learner> Training for Online<L> {
    fn start(
        cpu: Cpu,
        trial: &Trial,
        _: Option<&dyn LabelledRows>,
        checkpoint: Option<&[u8]>,
    ) -> Result<Self, CheckpointError> {
        let (state, saved) = match checkpoint {
            Some(bytes) => checkpoint::decode(trial, bytes).map(|(state, saved)| (state, Some(saved)))?,
            None => (State::new(&trial.cell), None),
        };
        let source = Source::new(trial);
        let learner = L::new(cpu, trial, &source, saved)?;
        Ok(Self { trial: trial.clone(), source, learner, checker: Checker::new(&trial.cell), state })
    }

    fn footprint(cell: &Cell) -> Footprint {
        L::footprint(cell).and(Source::bytes(cell))
    }

    fn known_answers() -> &'static [KnownAnswer] {
        L::KNOWN_ANSWERS
    }

    /// Trains until the threshold is reached, the loss is not finite, or the budget is spent.
    fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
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

    fn steps(&self) -> u64 {
        self.state.steps
    }

    fn samples(&self) -> u64 {
        Pace::of(&self.trial.cell).samples(self.state.steps)
    }

    fn network(&self) -> Option<&Network> {
        self.learner.network()
    }

    fn curve(&self) -> &[CurvePoint] {
        self.state.curve.points()
    }

    fn checkpoint(&self) -> Vec<u8> {
        checkpoint::encode(&self.trial, &self.state, |put| self.learner.save(put))
    }
}
