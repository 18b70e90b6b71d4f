//! Everything a worker holds: trials in training or queued, and outcomes not yet acknowledged.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use latentsweep_common::{Key, NUMERICS, Outcome, Provenance, Record, Trial};
use latentsweep_proto::{Connector, MAX_REASON_BYTES, outcomes_in_one_request, printable, v1};
use tokio::task::JoinSet;

use crate::{
    Worker,
    appetite::Appetite,
    datasets::Datasets,
    job::Job,
    training::{Signals, Trained},
};

/// A trial that was fetched ahead and has waited this long goes back, for a worker that is free.
const STALE: Duration = Duration::from_secs(1);
const HUNG: Duration = Duration::from_secs(600);
/// With the longest reasons, these fit in a request beside its outcomes.
const CRASHES_PER_REQUEST: usize = 512;

pub(crate) struct Holdings {
    worker: Worker,
    connector: Arc<Connector>,
    datasets: Arc<Datasets>,
    /// Also those that were abandoned, which occupy a thread until they return.
    jobs: JoinSet<(Job, Result<Trained, String>)>,
    job_memory: u64,
    leases: HashMap<Key, Lease>,
    /// Trials that were abandoned in training and have not stopped yet, and since when.
    stopping: Vec<(Arc<Signals>, Instant)>,
    outcomes: Vec<v1::Outcome>,
    /// For each of `outcomes`, how to list it while it waits for room in a request.
    waiting: Vec<v1::Holding>,
    crashes: Vec<v1::Crash>,
    appetite: Appetite,
}

struct Lease {
    budget: u64,
    signals: Arc<Signals>,
    /// `None` for one that got a thread at once.
    queued_at: Option<Instant>,
}

impl Holdings {
    pub(crate) fn new(worker: Worker, connector: Connector) -> Self {
        Self {
            appetite: Appetite::new(worker.info.threads as usize),
            datasets: Arc::new(Datasets::new(worker.info.memory / 8)),
            worker,
            connector: Arc::new(connector),
            jobs: JoinSet::new(),
            job_memory: 0,
            leases: HashMap::new(),
            stopping: Vec::new(),
            outcomes: Vec::new(),
            waiting: Vec::new(),
            crashes: Vec::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.leases.is_empty() && !self.has_news()
    }

    pub(crate) fn has_news(&self) -> bool {
        !self.outcomes.is_empty() || !self.crashes.is_empty()
    }

    /// Waits until a job ends, which with no jobs is never.
    pub(crate) async fn next_ending(&mut self) {
        match self.jobs.join_next().await {
            Some(ended) => self.conclude(ended),
            None => std::future::pending().await,
        }
    }

    /// The report of what is held now. Its outcomes stay held until [`Holdings::acknowledge`].
    pub(crate) fn report(&mut self, takes_more: bool) -> v1::ExchangeRequest {
        while let Some(ended) = self.jobs.try_join_next() {
            self.conclude(ended);
        }
        let sent = outcomes_in_one_request(&self.outcomes);
        let leases = self.leases.iter().map(|(key, lease)| {
            let progress = lease.signals.is_training().then(|| lease.signals.progress.load(Relaxed));
            v1::Holding { key: key.0.to_vec(), budget: lease.budget, progress }
        });
        let room = self.appetite.capacity().saturating_sub(self.jobs.len() + self.outcomes.len() - sent);
        v1::ExchangeRequest {
            worker: Some(self.worker.info.clone()),
            holdings: leases.chain(self.waiting[sent..].iter().cloned()).collect(),
            outcomes: self.outcomes[..sent].to_vec(),
            // Sent once only: a crash that goes unreported will recur, but one reported twice costs two attempts.
            crashes: std::mem::take(&mut self.crashes).into_iter().take(CRASHES_PER_REQUEST).collect(),
            wanted: if takes_more { room as u32 } else { 0 },
            free_memory: self.worker.info.memory.saturating_sub(self.job_memory),
            ..v1::ExchangeRequest::default()
        }
    }

    /// Takes in the reply to a report that carried `sent` outcomes.
    pub(crate) fn acknowledge(&mut self, sent: usize, reply: v1::ExchangeResponse) {
        self.outcomes.drain(..sent);
        self.waiting.drain(..sent);
        for rejection in &reply.rejections {
            tracing::error!(
                "the coordinator rejected an outcome: {}",
                printable(&rejection.reason, MAX_REASON_BYTES)
            );
        }
        reply.orders.iter().for_each(|order| self.obey(order));
        self.return_stale();
        for lease in reply.leases {
            if let Err(reason) = self.start(&lease, Duration::from_millis(reply.costly_millis)) {
                self.crash(lease.key, &format!("the worker does not understand the trial: {reason}"));
            }
        }
    }

    /// Whether a thread has ignored an order to stop for so long that it will never be free again.
    pub(crate) fn has_hung_thread(&mut self) -> bool {
        self.stopping.retain(|(signals, _)| signals.is_training());
        self.stopping.first().is_some_and(|(_, since)| since.elapsed() > HUNG)
    }

    pub(crate) fn suspend_all(&self) {
        self.leases.values().for_each(|lease| lease.signals.suspend.store(true, Relaxed));
    }

    fn obey(&mut self, order: &v1::Order) {
        let Ok(key) = Key::try_from(order.key.as_slice()) else { return };
        let Some(lease) = self.leases.get(&key) else { return };
        match order.instruction() {
            v1::Instruction::Checkpoint => lease.signals.checkpoint.store(true, Relaxed),
            v1::Instruction::Suspend => lease.signals.suspend.store(true, Relaxed),
            v1::Instruction::Abandon => self.abandon(key),
            v1::Instruction::Unspecified => {}
        }
    }

    fn abandon(&mut self, key: Key) {
        let Some(Lease { signals, .. }) = self.leases.remove(&key) else { return };
        signals.abandon.store(true, Relaxed);
        if signals.is_training() {
            self.stopping.push((signals, Instant::now()));
        }
    }

    fn return_stale(&mut self) {
        let is_stale = |lease: &Lease| {
            lease.queued_at.is_some_and(|at| at.elapsed() > STALE)
                && lease.signals.progress.load(Relaxed) == 0
        };
        let stale: Vec<_> =
            self.leases.iter().filter(|(_, lease)| is_stale(lease)).map(|(&key, _)| key).collect();
        for key in stale {
            self.abandon(key);
            self.appetite.overate();
        }
    }

    fn start(&mut self, lease: &v1::Lease, costly: Duration) -> Result<(), String> {
        let trial = lease.trial.parse::<Trial>().map_err(|error| error.to_string())?;
        let key = trial.key();
        if key.0[..] != lease.key {
            return Err("it derives another key from it".into());
        }
        let signals = Arc::new(Signals::default());
        let queued_at = (self.jobs.len() >= self.worker.info.threads as usize).then(Instant::now);
        self.abandon(key);
        self.leases
            .insert(key, Lease { budget: trial.cell.max_samples, signals: Arc::clone(&signals), queued_at });
        self.job_memory += trial.cell.memory_bytes();
        let job = Job {
            key,
            trial,
            has_checkpoint: lease.has_checkpoint,
            costly,
            signals,
            simd: self.worker.simd,
            pool: Arc::clone(&self.worker.pool),
            connector: Arc::clone(&self.connector),
            datasets: Arc::clone(&self.datasets),
        };
        self.jobs.spawn(async move {
            let trained = job.run().await;
            (job, trained)
        });
        Ok(())
    }

    fn conclude(&mut self, ended: Result<(Job, Result<Trained, String>), tokio::task::JoinError>) {
        // Training's panics are caught on its thread, so this one is a fault in the worker itself.
        let (job, trained) = ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.job_memory -= job.trial.cell.memory_bytes();
        // The trial may have been abandoned and leased again since this job began.
        if self.leases.get(&job.key).is_some_and(|lease| Arc::ptr_eq(&lease.signals, &job.signals)) {
            self.leases.remove(&job.key);
        }
        match trained {
            Ok(Trained::Finished { fact, curve, time }) => {
                let (seconds, info) = (time.as_secs_f64(), &self.worker.info);
                tracing::debug!(trial = %job.trial, seconds, "finished a trial: {fact:?}");
                self.appetite.finished(seconds);
                self.waiting.push(v1::Holding {
                    key: job.key.0.to_vec(),
                    budget: job.trial.cell.max_samples,
                    progress: None,
                });
                let provenance =
                    Provenance { seconds, host: info.host.clone(), version: info.version.clone() };
                let outcome = Outcome { fact, numerics: NUMERICS };
                self.outcomes.push(Record { trial: job.trial, outcome, curve, provenance }.into());
            }
            Ok(Trained::Interrupted | Trained::Unrestorable { .. }) => {}
            Err(reason) => self.crash(job.key.0.to_vec(), &reason),
        }
    }

    fn crash(&mut self, key: Vec<u8>, reason: &str) {
        let reason = printable(reason, MAX_REASON_BYTES);
        tracing::error!("{reason}");
        self.crashes.push(v1::Crash { key, reason });
    }
}
