//! One leased trial from start to end: loading its checkpoint, running its executor and uploading its snapshots.

use std::{sync::Arc, time::Duration};

use latentsweep_common::{Key, Trial};
use latentsweep_engine::hand_on;

use crate::{
    checkpoints::{self, Snapshot},
    downloads::Downloads,
    executors::{Ended, Executor, Handover, Signals, Task, command::PausedChild},
};

pub(crate) struct Job {
    pub(crate) key: Key,
    pub(crate) trial: Trial,
    pub(crate) gpus: Vec<u32>,
    pub(crate) has_checkpoint: bool,
    pub(crate) has_follower: bool,
    /// Until it has trained for this long, its state stays on this worker.
    pub(crate) rests_below: Duration,
    pub(crate) signals: Arc<Signals>,
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) downloads: Arc<Downloads>,
}

impl Job {
    /// Returns once the trial's last snapshot is uploaded.
    pub(crate) async fn run(&self, handover: Option<Handover>) -> Ended {
        let is_own = handover.is_none();
        let mut resume;
        match handover {
            Some(Handover::Program(paused)) => return self.execute(None, Some(paused)).await,
            Some(Handover::Engine(mut snapshot)) => {
                hand_on(&mut snapshot.state, &self.trial);
                resume = Some(*snapshot);
            }
            None => resume = self.downloads.resting().take(self.key),
        }
        if self.has_checkpoint {
            // Boxed, so that the many jobs with no checkpoint stay small.
            let load = Box::pin(checkpoints::load(&self.downloads, self.key, &self.trial));
            let Some(loaded) = self.signals.unless_stopped(load).await else { return Ended::Stopped };
            resume = loaded;
        }
        if let Some(from) = resume.as_ref().filter(|_| is_own) {
            tracing::info!(trial = %self.trial, step = from.step, "continuing from a checkpoint");
        }
        loop {
            let step = resume.as_ref().map(|snapshot| snapshot.step);
            match (self.execute(resume.take(), None).await, step) {
                (Ended::BadCheckpoint, Some(step)) => {
                    Box::pin(checkpoints::discard(&self.downloads.connector, self.key, step)).await;
                }
                (ended, _) => return ended,
            }
        }
    }

    async fn execute(&self, resume: Option<Snapshot>, paused: Option<Box<PausedChild>>) -> Ended {
        let (downloads, signals) = (Arc::clone(&self.downloads), Arc::clone(&self.signals));
        let (mut task, mut snapshots) =
            Task::new(self.trial.clone(), self.gpus.clone(), resume, downloads, signals);
        (task.paused, task.has_follower) = (paused, self.has_follower);
        let uploads = async {
            while let Some(snapshot) = snapshots.recv().await {
                let is_brief = snapshot.time < self.rests_below;
                let unkept =
                    if is_brief { self.downloads.resting().keep(self.key, snapshot) } else { Some(snapshot) };
                if let Some(snapshot) = unkept {
                    Box::pin(checkpoints::save(&self.downloads.connector, self.key, snapshot)).await;
                }
                self.signals.upload_ended();
            }
        };
        tokio::join!(self.executor.run(task), uploads).0
    }
}
