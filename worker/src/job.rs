//! One leased trial from start to end: fetching its checkpoint, training it and saving its checkpoints.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use latentsweep_common::{Key, Trial};
use latentsweep_engine::Simd;
use latentsweep_proto::Connector;
use tokio::sync::{mpsc, oneshot};

use crate::{
    checkpoints::{self, Loaded, Snapshot},
    training::{Signals, Trained, Training},
};

const STOP_CHECK: Duration = Duration::from_millis(100);

pub(crate) struct Job {
    pub(crate) key: Key,
    pub(crate) trial: Trial,
    pub(crate) has_checkpoint: bool,
    pub(crate) costly: Duration,
    pub(crate) signals: Arc<Signals>,
    pub(crate) simd: Simd,
    pub(crate) pool: Arc<rayon::ThreadPool>,
    pub(crate) connector: Arc<Connector>,
}

impl Job {
    /// Returns once its last checkpoint is saved. An error is the message of a panic.
    pub(crate) async fn run(&self) -> Result<Trained, String> {
        let resume = if self.has_checkpoint { self.fetch().await } else { None };
        match self.train(resume).await {
            Ok(Trained::Unrestorable { step }) => {
                checkpoints::discard(&self.connector, self.key, step).await;
                self.train(None).await
            }
            trained => trained,
        }
    }

    async fn fetch(&self) -> Option<Snapshot> {
        let told_to_stop = async {
            while !self.signals.must_stop() {
                tokio::time::sleep(STOP_CHECK).await;
            }
        };
        let loaded = tokio::select! {
            loaded = checkpoints::load(&self.connector, self.key, self.trial.cell.memory_bytes()) => loaded,
            () = told_to_stop => Loaded::Absent,
        };
        match loaded {
            Loaded::Sound(snapshot) => {
                tracing::info!(trial = %self.trial, step = snapshot.step, "continuing from a checkpoint");
                return Some(snapshot);
            }
            Loaded::Damaged { step } => checkpoints::discard(&self.connector, self.key, step).await,
            Loaded::Absent => {}
        }
        None
    }

    async fn train(&self, resume: Option<Snapshot>) -> Result<Trained, String> {
        let training = Training { trial: self.trial.clone(), simd: self.simd, resume, costly: self.costly };
        let signals = Arc::clone(&self.signals);
        // `Signals::saving` bounds it, to one periodic snapshot and the last.
        let (save, mut snapshots) = mpsc::unbounded_channel();
        let (finish, finished) = oneshot::channel();
        signals.ended.store(false, Relaxed);
        self.pool.spawn_fifo(move || {
            let trained = catch_unwind(AssertUnwindSafe(|| {
                training.run(&signals, |snapshot| drop(save.send(snapshot)))
            }));
            signals.ended.store(true, Relaxed);
            finish.send(trained.map_err(panic_message)).ok();
        });
        while let Some(snapshot) = snapshots.recv().await {
            checkpoints::save(&self.connector, self.key, snapshot).await;
            self.signals.saving.store(false, Relaxed);
        }
        finished.await.unwrap_or_else(|_| Err("its training thread ended".into()))
    }
}

fn panic_message(panic: Box<dyn Any + Send>) -> String {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("training panicked: {}", message.unwrap_or("no message"))
}
