//! What a pool thread does with one trial.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use latentsweep_common::{CurvePoint, Fact, LabelledRows, Trial};
use latentsweep_dataset::Dataset;
use latentsweep_engine::{Replica, Simd};

use crate::checkpoints::Snapshot;

/// What the session and a training thread tell each other.
#[derive(Default)]
pub(crate) struct Signals {
    /// Counts training steps and slices of test-set checks. Zero until a thread takes the trial up.
    pub(crate) progress: AtomicU64,
    /// Training has ended, though a checkpoint may still be on its way.
    pub(crate) ended: AtomicBool,
    pub(crate) checkpoint: AtomicBool,
    /// A snapshot is on its way, and a second one would double the memory.
    pub(crate) saving: AtomicBool,
    pub(crate) suspend: AtomicBool,
    pub(crate) abandon: AtomicBool,
}

pub(crate) struct Training {
    pub(crate) trial: Trial,
    pub(crate) simd: Simd,
    pub(crate) data: Option<Arc<Dataset>>,
    pub(crate) resume: Option<Snapshot>,
    /// An exhausted trial that trained for this long keeps its state, in case the budget is raised.
    pub(crate) costly: Duration,
}

pub(crate) enum Trained {
    Finished {
        fact: Fact,
        curve: Vec<CurvePoint>,
        time: Duration,
    },
    Interrupted,
    /// The engine refused the checkpoint of this step.
    Unrestorable {
        step: u64,
    },
}

impl Signals {
    pub(crate) fn is_training(&self) -> bool {
        self.progress.load(Relaxed) > 0 && !self.ended.load(Relaxed)
    }

    pub(crate) fn must_stop(&self) -> bool {
        self.suspend.load(Relaxed) || self.abandon.load(Relaxed)
    }
}

impl Training {
    /// Trains to the end or until told to stop, passing each snapshot worth keeping to `save`.
    pub(crate) fn run(self, signals: &Signals, save: impl Fn(Snapshot)) -> Trained {
        if signals.must_stop() {
            return Trained::Interrupted;
        }
        let started = Instant::now();
        let mut progress = 1;
        signals.progress.store(progress, Relaxed);
        let data = self.data.as_deref().map(|data| data as &dyn LabelledRows);
        let (mut replica, earlier) = match self.resume {
            None => (Replica::new(&self.trial, self.simd, data), Duration::ZERO),
            Some(snapshot) => match Replica::restore(&self.trial, self.simd, data, &snapshot.state) {
                Ok(replica) => (replica, snapshot.time),
                Err(_) => return Trained::Unrestorable { step: snapshot.step },
            },
        };
        let mut saved_step = replica.step();
        loop {
            let fact = replica.run(&mut || {
                progress += 1;
                signals.progress.store(progress, Relaxed);
                !signals.must_stop() && !signals.checkpoint.load(Relaxed)
            });
            signals.checkpoint.store(false, Relaxed);
            let (time, stops) = (earlier + started.elapsed(), signals.must_stop());
            let is_worth_saving = match fact {
                Some(fact) => !fact.is_final() && time >= self.costly,
                None if stops => !signals.abandon.load(Relaxed),
                None => !signals.saving.load(Relaxed),
            };
            if is_worth_saving && replica.step() > saved_step {
                saved_step = replica.step();
                signals.saving.store(true, Relaxed);
                save(Snapshot { step: saved_step, time, state: replica.checkpoint() });
            }
            match fact {
                Some(fact) => return Trained::Finished { fact, curve: replica.curve().to_vec(), time },
                None if stops => return Trained::Interrupted,
                None => {}
            }
        }
    }
}
