//! The contract between a worker and its ways of running trials.
//!
//! - **Which trials, and what they need.** A cell's [`Needs`](latentsweep_common::Needs) name an executor, and
//!   the threads, GPUs and memory that one trial takes. The scheduler grants only what fits.
//! - **How many at once.** [`Executor::offer`] enters the executor in the capacity that the worker reports.
//! - **Start.** [`Executor::run`] gets a [`Task`], and says how it [`Ended`].
//! - **Save and stop.** While it trains, the executor watches [`Task::has_order`] and obeys [`Task::take_order`].
//! - **Smaller budgets.** Wherever it takes an order, it also calls [`Task::answer_inquiry`].
//! - **Lower thresholds.** If [`Task::wants_handover`], it ends with a [`Handover`], from which the next trial starts.
//!
//! Leases, heartbeats, retries, and the transfer of checkpoints and outcomes are the worker's business.

pub(crate) mod command;
pub(crate) mod cpu;
pub(crate) mod cuda;

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use latentsweep_common::{Attachments, Capacity, CurvePoint, ExecutorKind, Fact, Metrics, Retry, Trial};
use tokio::sync::{Notify, mpsc};

use self::command::PausedChild;
use crate::{checkpoints::Snapshot, downloads::Downloads};

#[tonic::async_trait]
pub(crate) trait Executor: Send + Sync {
    fn kind(&self) -> ExecutorKind;

    /// Adds its kind to each device that it can use now. The worker asks before every exchange.
    fn offer(&self, capacity: &mut Capacity);

    /// Runs one trial until it ends or is told to stop. Many calls are in progress at once, so none may block.
    async fn run(&self, task: Task) -> Ended;
}

/// One leased trial, as its executor sees it.
pub(crate) struct Task {
    pub(crate) trial: Trial,
    /// The GPUs that it was given, as positions in the capacity.
    pub(crate) gpus: Vec<u32>,
    /// The state to continue from.
    pub(crate) resume: Option<Snapshot>,
    /// A program that has just reached a higher threshold of the same trial.
    pub(crate) paused: Option<Box<PausedChild>>,
    /// The same trial under a lower threshold is waiting for this one.
    pub(crate) has_follower: bool,
    /// Fetches what the store holds by hash.
    pub(crate) downloads: Arc<Downloads>,
    signals: Arc<Signals>,
    snapshots: mpsc::UnboundedSender<Snapshot>,
    saved_step: u64,
    /// The training that led to `resume`.
    earlier: Duration,
    began: Instant,
}

pub(crate) enum Ended {
    Finished {
        fact: Fact,
        metrics: Metrics,
        curve: Vec<CurvePoint>,
        time: Duration,
        handover: Option<Handover>,
    },
    /// It was told to stop, or its device was lost. It returns to the queue at no cost in attempts.
    Stopped,
    /// Only a CPU may run it from now on. It returns to the queue at no cost in attempts.
    Declined,
    /// [`Task::resume`] cannot be used, so the worker drops that checkpoint and runs the trial from its start.
    BadCheckpoint,
    /// This costs an attempt.
    Crashed(Crash),
}

/// Where a run stood when it reached its threshold.
pub(crate) enum Handover {
    /// A checkpoint of the engine's.
    Engine(Box<Snapshot>),
    Program(Box<PausedChild>),
}

#[derive(Default)]
pub(crate) struct Crash {
    pub(crate) reason: String,
    /// What the trial's program printed. Only its end is kept.
    pub(crate) log: String,
    pub(crate) retry: Retry,
}

/// What to do now: first [`Task::save`] if `save`, and then end as [`Ended::Stopped`] if `stop`.
pub(crate) struct Order {
    pub(crate) save: bool,
    pub(crate) stop: bool,
}

/// What a trial in training would have found under a smaller budget.
pub(crate) struct Survival {
    pub(crate) samples: u64,
    pub(crate) curve: Vec<CurvePoint>,
    pub(crate) time: Duration,
}

/// What the worker and a running task tell each other.
#[derive(Default)]
pub(crate) struct Signals {
    /// An exhausted trial that trained for this long keeps its state, in case the budget is raised. It is zero in a race.
    pub(crate) costly: Duration,
    /// Zero until training begins.
    progress: AtomicU64,
    /// Training has ended, though a snapshot may still be on its way.
    ended: AtomicBool,
    /// How long it trained here, once it has ended.
    microseconds: AtomicU64,
    checkpoint: AtomicBool,
    /// A snapshot is on its way, and a second one would double the memory.
    uploading: AtomicBool,
    stop: AtomicBool,
    abandoned: AtomicBool,
    stop_ordered: Notify,
    /// A smaller budget under which some campaign waits for this trial, or zero.
    inquiry: AtomicU64,
    answer: Mutex<Option<Survival>>,
    /// What goes with the next outcome or answer.
    attachments: Mutex<Attachments>,
}

impl Task {
    /// Also gives the receiver of its snapshots, which closes when the task is dropped.
    pub(crate) fn new(
        trial: Trial,
        gpus: Vec<u32>,
        resume: Option<Snapshot>,
        downloads: Arc<Downloads>,
        signals: Arc<Signals>,
    ) -> (Self, mpsc::UnboundedReceiver<Snapshot>) {
        // `Signals::uploading` bounds the channel, to one periodic snapshot and the last.
        let (snapshots, receiver) = mpsc::unbounded_channel();
        let (saved_step, earlier) =
            resume.as_ref().map_or_else(Default::default, |from| (from.step, from.time));
        signals.ended.store(false, Relaxed);
        let began = Instant::now();
        (
            Self {
                trial,
                gpus,
                resume,
                paused: None,
                has_follower: false,
                downloads,
                signals,
                snapshots,
                saved_step,
                earlier,
                began,
            },
            receiver,
        )
    }

    /// Waits for an input or for a place to run. Gives `None` if the trial is told to stop first.
    pub(crate) async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        self.signals.unless_stopped(wait).await
    }

    /// Starts the trial's clock. Until then it counts as queued, and the worker may give it to another.
    pub(crate) fn begin(&mut self) {
        self.began = Instant::now();
        self.count_progress();
    }

    /// Shows that training has not hung.
    pub(crate) fn count_progress(&self) {
        self.count_steps(1);
    }

    /// The same for several steps, or slices of the test set.
    pub(crate) fn count_steps(&self, steps: u64) {
        // Only the task writes this, so an inner loop need not pay for an atomic addition.
        self.signals.progress.store(self.signals.progress.load(Relaxed) + steps, Relaxed);
    }

    /// The training so far, on all workers together.
    pub(crate) fn time(&self) -> Duration {
        self.earlier + self.began.elapsed()
    }

    pub(crate) fn must_stop(&self) -> bool {
        self.signals.must_stop()
    }

    /// Cheap enough to ask before every step.
    pub(crate) fn has_order(&self) -> bool {
        self.must_stop() || self.signals.checkpoint.load(Relaxed) || self.signals.inquiry.load(Relaxed) > 0
    }

    /// `step` says how far the trial has come, in any unit that only grows.
    pub(crate) fn take_order(&self, step: u64) -> Order {
        let Signals { checkpoint, uploading, abandoned, .. } = &*self.signals;
        let (is_due, stop) = (checkpoint.swap(false, Relaxed), self.must_stop());
        let is_wanted = if stop { !abandoned.load(Relaxed) } else { is_due && !uploading.load(Relaxed) };
        Order { save: is_wanted && step > self.saved_step, stop }
    }

    /// If the worker asks about a smaller budget, a point of the curve beyond it shows that the trial survived it.
    pub(crate) fn answer_inquiry(&self, curve: impl FnOnce() -> Vec<CurvePoint>) {
        let samples @ 1.. = self.signals.inquiry.swap(0, Relaxed) else { return };
        let mut curve = curve();
        if curve.last().is_some_and(|last| last.samples > samples) {
            curve.retain(|point| point.samples <= samples);
            let answer = Survival { samples, curve, time: self.time() };
            *self.signals.answer.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        }
    }

    /// Gives what is to be stored with the outcome, or with the answer to an inquiry.
    pub(crate) fn attach(&self, attachments: Attachments) {
        *self.signals.attachments.lock().unwrap_or_else(PoisonError::into_inner) = attachments;
    }

    /// Whether to [`Task::save`] a trial that has ended with `fact`, so that a larger budget can continue it.
    pub(crate) fn wants_last_state(&self, fact: &Fact, step: u64) -> bool {
        !fact.is_final() && self.time() >= self.signals.costly && step > self.saved_step
    }

    pub(crate) fn wants_handover(&self, fact: &Fact) -> bool {
        self.has_follower && matches!(fact, Fact::Reached { .. })
    }

    /// Counts the training of the trial that this one follows as its own.
    pub(crate) fn inherit(&mut self, time: Duration) {
        self.earlier = time;
    }

    /// Hands over a state that [`Task::resume`] may bring back, on any worker. The upload goes on in the background.
    pub(crate) fn save(&mut self, step: u64, state: Vec<u8>) {
        self.saved_step = step;
        self.signals.uploading.store(true, Relaxed);
        self.snapshots.send(Snapshot { step, time: self.time(), state }).ok();
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.signals.microseconds.store(self.began.elapsed().as_micros() as u64, Relaxed);
        self.signals.ended.store(true, Relaxed);
    }
}

impl Ended {
    /// A crash that has no log, and that another attempt may avoid.
    pub(crate) fn crashed(reason: String) -> Self {
        Self::Crashed(Crash { reason, ..Crash::default() })
    }
}

/// The worker's side.
impl Signals {
    pub(crate) fn new(costly: Duration) -> Self {
        Self { costly, ..Self::default() }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.progress.load(Relaxed) > 0
    }

    /// The steps that an ended task counted, and their time. `None` if it never began.
    pub(crate) fn effort(&self) -> Option<(u64, Duration)> {
        let time = Duration::from_micros(self.microseconds.load(Relaxed));
        self.has_begun().then(|| (self.progress.load(Relaxed), time))
    }

    /// `None` unless the trial is training.
    pub(crate) fn progress(&self) -> Option<u64> {
        (self.has_begun() && !self.ended.load(Relaxed)).then(|| self.progress.load(Relaxed))
    }

    pub(crate) fn must_stop(&self) -> bool {
        self.stop.load(Relaxed)
    }

    pub(crate) fn order_checkpoint(&self) {
        self.checkpoint.store(true, Relaxed);
    }

    pub(crate) fn inquire(&self, samples: u64) {
        self.inquiry.store(samples, Relaxed);
    }

    pub(crate) fn take_answer(&self) -> Option<Survival> {
        self.answer.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(crate) fn take_attachments(&self) -> Attachments {
        std::mem::take(&mut self.attachments.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Orders the trial to save and stop.
    pub(crate) fn suspend(&self) {
        self.stop.store(true, Relaxed);
        self.stop_ordered.notify_waiters();
    }

    /// Orders the trial to stop without saving.
    pub(crate) fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
        self.suspend();
    }

    pub(crate) fn upload_ended(&self) {
        self.uploading.store(false, Relaxed);
    }

    pub(crate) async fn unless_stopped<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        let stop_ordered = self.stop_ordered.notified();
        if self.stop.load(Relaxed) {
            return None;
        }
        tokio::select! {
            value = wait => Some(value),
            () = stop_ordered => None,
        }
    }
}
