//! One trial in progress, whichever its trainer.

use latentsweep_common::{CurvePoint, Fact, LabelledRows, Metrics, Trial};

use crate::checkpoint::CheckpointError;
use crate::crew::{Alone, Crew};
use crate::inspect::Weights;
use crate::kernels::Cpu;
use crate::learner::{Learner, Step};
use crate::learners;
use crate::logbook::{Due, Logbook};

/// A trial that can be run, interrupted, saved and continued, none of which changes its outcome.
pub struct Replica {
    logbook: Logbook,
    learner: Box<dyn Learner>,
}

impl Replica {
    /// A trial on real data copies what it needs from `data`. The others ignore it.
    ///
    /// # Panics
    /// If the trainer is not built in, or if the trial has a dataset and `data` is not that dataset.
    pub fn new(trial: &Trial, cpu: Cpu, data: Option<&dyn LabelledRows>) -> Self {
        Self::start(trial, cpu, data, None).expect("only a checkpoint can be refused")
    }

    /// Continues from a [`Self::checkpoint`] of the same trial, under any budget and instruction set.
    ///
    /// # Panics
    /// As [`Self::new`] does.
    pub fn restore(
        trial: &Trial,
        cpu: Cpu,
        data: Option<&dyn LabelledRows>,
        bytes: &[u8],
    ) -> Result<Self, CheckpointError> {
        Self::start(trial, cpu, data, Some(bytes))
    }

    fn start(
        trial: &Trial,
        cpu: Cpu,
        data: Option<&dyn LabelledRows>,
        checkpoint: Option<&[u8]>,
    ) -> Result<Self, CheckpointError> {
        let mut logbook = Logbook::new(trial);
        let reordered = checkpoint.and_then(|bytes| logbook.reordered(bytes));
        let saved = reordered.as_deref().or(checkpoint).map(|bytes| logbook.restore(bytes)).transpose()?;
        Ok(Self { logbook, learner: learners::start(cpu, trial, data, saved)? })
    }

    /// Trains until there is a fact to report.
    ///
    /// `keep_going` is asked before each step, each part of a long step, and each slice of a test. If it
    /// says no, this returns `None`, and the next call continues from there.
    pub fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        self.run_with(&Alone, keep_going)
    }

    /// The same, sharing large steps with whatever threads the `crew` has at the time.
    pub fn run_with(&mut self, crew: &dyn Crew, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        train(&mut self.logbook, &mut *self.learner, crew, keep_going)
    }

    /// The steps done.
    pub fn step(&self) -> u64 {
        self.logbook.steps()
    }

    /// The samples that those steps used. One that is used again counts again.
    pub fn samples(&self) -> u64 {
        self.logbook.samples()
    }

    /// A copy of the network as it stands, if the trainer has one with a single output.
    pub fn weights(&self) -> Option<Weights> {
        self.learner.network().map(Weights::of)
    }

    /// The metrics of a trial that has completed. Any other has none.
    pub fn metrics(&self) -> Metrics {
        self.learner.metrics()
    }

    /// The learning curve so far. Training on only ever adds points, up to fewer than 4096.
    pub fn curve(&self) -> &[CurvePoint] {
        self.logbook.curve()
    }

    /// The state from which [`Self::restore`] continues.
    pub fn checkpoint(&self) -> Vec<u8> {
        self.logbook.encode(&self.learner.counts(), |put| self.learner.save(put))
    }
}

/// The training loop: steps and checks in turn, until there is a fact to report.
pub(crate) fn train(
    logbook: &mut Logbook,
    learner: &mut dyn Learner,
    crew: &dyn Crew,
    keep_going: &mut dyn FnMut() -> bool,
) -> Option<Fact> {
    loop {
        match logbook.due(1) {
            Due::Nothing(fact) => return Some(fact),
            _ if !keep_going() => return None,
            Due::Slices(slices) => {
                if let Some(fact) = logbook.judge(&learner.score(slices.start)) {
                    return Some(fact);
                }
            }
            Due::Steps(steps) => match learner.step(steps.start, crew) {
                Step::Unfinished => {}
                Step::Done { loss } => logbook.record_step(loss),
                Step::NotFinite => return Some(logbook.divergence()),
            },
        }
    }
}
