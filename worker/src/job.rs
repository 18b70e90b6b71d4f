//! One leased trial from start to end: fetching what it needs, training it and saving its checkpoints.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use latentsweep_common::{Key, Trial};
use latentsweep_dataset::Dataset;
use latentsweep_engine::Simd;
use latentsweep_proto::Connector;
use tokio::sync::{mpsc, oneshot};

use crate::{
    checkpoints::{self, Loaded, Snapshot},
    datasets::Datasets,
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
    pub(crate) datasets: Arc<Datasets>,
}

impl Job {
    /// Returns once its last checkpoint is saved. An error says why the trial crashed.
    pub(crate) async fn run(&self) -> Result<Trained, String> {
        let inputs = async { (self.dataset().await, self.checkpoint().await) };
        let (data, resume) = tokio::select! {
            biased;
            (data, resume) = inputs => (data?, resume),
            () = self.told_to_stop() => return Ok(Trained::Interrupted),
        };
        match self.train(data.clone(), resume).await {
            Ok(Trained::Unrestorable { step }) => {
                checkpoints::discard(&self.connector, self.key, step).await;
                self.train(data, None).await
            }
            trained => trained,
        }
    }

    async fn told_to_stop(&self) {
        while !self.signals.must_stop() {
            tokio::time::sleep(STOP_CHECK).await;
        }
    }

    async fn dataset(&self) -> Result<Option<Arc<Dataset>>, String> {
        let Some(dataset) = &self.trial.cell.dataset else { return Ok(None) };
        self.datasets.get(&self.connector, dataset.id).await.map(Some)
    }

    async fn checkpoint(&self) -> Option<Snapshot> {
        if !self.has_checkpoint {
            return None;
        }
        match checkpoints::load(&self.connector, self.key, self.trial.cell.memory_bytes()).await {
            Loaded::Sound(snapshot) => {
                tracing::info!(trial = %self.trial, step = snapshot.step, "continuing from a checkpoint");
                return Some(snapshot);
            }
            Loaded::Damaged { step } => checkpoints::discard(&self.connector, self.key, step).await,
            Loaded::Absent => {}
        }
        None
    }

    async fn train(&self, data: Option<Arc<Dataset>>, resume: Option<Snapshot>) -> Result<Trained, String> {
        let training =
            Training { trial: self.trial.clone(), simd: self.simd, data, resume, costly: self.costly };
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
