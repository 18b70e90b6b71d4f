//! One leased trial from start to end: loading its checkpoint, running its executor and uploading its snapshots.

use std::sync::Arc;

use latentsweep_common::{Key, Trial};

use crate::{
    checkpoints::{self, Snapshot},
    downloads::Downloads,
    executors::{Ended, Executor, Signals, Task},
};

pub(crate) struct Job {
    pub(crate) key: Key,
    pub(crate) trial: Trial,
    pub(crate) gpus: Vec<u32>,
    pub(crate) has_checkpoint: bool,
    pub(crate) signals: Arc<Signals>,
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) downloads: Arc<Downloads>,
}

impl Job {
    /// Returns once the trial's last snapshot is uploaded.
    pub(crate) async fn run(&self) -> Ended {
        let mut resume = None;
        if self.has_checkpoint {
            // Boxed, so that the many jobs with no checkpoint stay small.
            let load = Box::pin(checkpoints::load(&self.downloads, self.key, &self.trial));
            let Some(loaded) = self.signals.unless_stopped(load).await else { return Ended::Stopped };
            resume = loaded;
        }
        loop {
            let step = resume.as_ref().map(|snapshot| snapshot.step);
            match (self.execute(resume.take()).await, step) {
                (Ended::BadCheckpoint, Some(step)) => {
                    Box::pin(checkpoints::discard(&self.downloads.connector, self.key, step)).await;
                }
                (ended, _) => return ended,
            }
        }
    }

    async fn execute(&self, resume: Option<Snapshot>) -> Ended {
        let (downloads, signals) = (Arc::clone(&self.downloads), Arc::clone(&self.signals));
        let (task, mut snapshots) =
            Task::new(self.trial.clone(), self.gpus.clone(), resume, downloads, signals);
        let uploads = async {
            while let Some(snapshot) = snapshots.recv().await {
                Box::pin(checkpoints::save(&self.downloads.connector, self.key, snapshot)).await;
                self.signals.upload_ended();
            }
        };
        tokio::join!(self.executor.run(task), uploads).0
    }
}
