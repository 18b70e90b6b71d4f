//! Storing outcomes, many requests to a transaction.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use latentsweep_common::{Record, Verdict};
use latentsweep_store::Recorded;
use tokio::sync::oneshot;

use crate::{Coordinator, Error, Result, scheduler::WorkerId};

type Answer = oneshot::Sender<Result<Vec<Recorded>>>;

/// Requests queue while a commit is under way, and the first of them then commits for all.
#[derive(Default)]
pub(crate) struct Recorder {
    waiting: Mutex<Vec<(Vec<Record>, Answer)>>,
    turn: tokio::sync::Mutex<()>,
    /// An entry is alive while a request of that worker waits here.
    workers: Mutex<Vec<Weak<WorkerId>>>,
}

impl Recorder {
    /// These cannot call again until they are answered, so their silence is not their own.
    pub(super) fn waiting_workers(&self) -> Vec<WorkerId> {
        let workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        workers.iter().filter_map(Weak::upgrade).map(|id| *id).collect()
    }

    fn note_waiting(&self, worker: &Arc<WorkerId>) {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        workers.retain(|worker| worker.strong_count() > 0);
        workers.push(Arc::downgrade(worker));
    }
}

impl Coordinator {
    /// As [`Coordinator::record`], and keeps the worker's leases from ending however long that takes.
    pub(crate) async fn record_from(&self, worker: WorkerId, records: Vec<Record>) -> Result<Vec<Recorded>> {
        let worker = Arc::new(worker);
        self.recorder.note_waiting(&worker);
        self.record(records).await
    }

    /// Returns once `records` are durable. The scheduler hears of them only then, so it is never ahead of the store.
    pub(crate) async fn record(&self, records: Vec<Record>) -> Result<Vec<Recorded>> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let waiting = || self.recorder.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let (answer, mut answered) = oneshot::channel();
        waiting().push((records, answer));
        let _turn = self.recorder.turn.lock().await;
        if let Ok(recorded) = answered.try_recv() {
            return recorded;
        }

        let (mut all, mut answers) = (Vec::new(), Vec::new());
        for (records, answer) in std::mem::take(&mut *waiting()) {
            answers.push((all.len()..all.len() + records.len(), answer));
            all.extend(records);
        }
        let recorded = self.commit(&all).await;
        for (range, answer) in answers {
            answer
                .send(recorded.as_ref().map(|recorded| recorded[range].to_vec()).map_err(Error::clone))
                .ok();
        }
        answered.await.unwrap_or_else(|_| Err(Error::Unavailable("the commit was interrupted".into())))
    }

    async fn commit(&self, records: &[Record]) -> Result<Vec<Recorded>> {
        // A standby has a better explanation to give than its writer has.
        drop(self.scheduler().await?);
        let recorded = self.writer.record(records).await.inspect_err(|error| {
            self.counters.commit_errors.inc();
            tracing::error!(
                "could not store {} outcomes in {}: {error}",
                records.len(),
                self.config.location
            );
        })?;
        let mut scheduler = self.scheduler().await?;
        for (record, recorded) in records.iter().zip(&recorded) {
            scheduler.settle(
                recorded.key,
                &recorded.stored,
                (recorded.verdict == Verdict::Replaces).then_some(record),
            );
            match recorded.verdict {
                Verdict::Replaces => self.counters.outcomes.inc(),
                Verdict::Redundant => self.counters.redundant_outcomes.inc(),
                Verdict::Contradicts if !record.trial.cell.trainer.repeats => {
                    tracing::warn!(
                        trial = record.trial.label(),
                        "a rerun of the program ended otherwise than the stored outcome, which stays; `check` may show why"
                    );
                    self.counters.differing_reruns.inc()
                }
                Verdict::Contradicts => {
                    tracing::error!(
                        trial = %record.trial,
                        host = record.provenance.host,
                        "{:?} contradicts the stored {:?}, which stays; some hardware or software is faulty",
                        record.outcome.fact,
                        recorded.stored.fact,
                    );
                    self.counters.contradictions.inc()
                }
            };
        }
        Ok(recorded)
    }
}
