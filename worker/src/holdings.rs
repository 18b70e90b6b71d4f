//! Everything a worker holds: trials in training or queued, and outcomes not yet acknowledged.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use latentsweep_common::{Capacity, Fact, Key, NUMERICS, Needs, Outcome, Provenance, Record, Room, Trial};
use latentsweep_engine::needs_of;
use latentsweep_proto::{Connector, MAX_REASON_BYTES, end_of_log, outcomes_in_one_request, printable, v1};
use tokio::task::{self, JoinError, JoinSet};

use crate::{
    Worker,
    downloads::Downloads,
    executors::{Crash, Ended, Signals, Survival},
    job::Job,
    prefetch::Prefetch,
};

/// A trial that was fetched ahead and has waited this long goes back, for a worker that is free.
const STALE: Duration = Duration::from_secs(1);
const HUNG: Duration = Duration::from_secs(600);
/// With the longest reasons and logs, these fit in a request beside its outcomes.
const CRASHES_PER_REQUEST: usize = 128;

pub(crate) struct Holdings {
    worker: Worker,
    downloads: Arc<Downloads>,
    /// This includes the abandoned ones, which use the machine until they return.
    jobs: JoinSet<(Job, Ended)>,
    /// What each of `jobs` uses, with the GPUs that it was given.
    usage: HashMap<task::Id, (Needs, Vec<u32>)>,
    leases: HashMap<Key, Lease>,
    /// Trials that were abandoned in training and have not stopped yet, and since when.
    stopping: Vec<(Arc<Signals>, Instant)>,
    outcomes: Vec<v1::Outcome>,
    /// For each of `outcomes`, how to list it while it waits for room in a request, unless its trial is still leased.
    waiting: Vec<Option<v1::Holding>>,
    crashes: Vec<v1::Crash>,
    declined: Vec<Vec<u8>>,
    prefetch: Prefetch,
}

struct Lease {
    trial: Trial,
    gpus: Vec<u32>,
    signals: Arc<Signals>,
    /// `None` unless it was fetched ahead, when no thread was free.
    queued_at: Option<Instant>,
}

impl Holdings {
    pub(crate) fn new(worker: Worker, connector: Connector) -> Self {
        Self {
            downloads: Arc::new(Downloads::new(connector, worker.info.memory / 8)),
            worker,
            jobs: JoinSet::new(),
            usage: HashMap::new(),
            leases: HashMap::new(),
            stopping: Vec::new(),
            outcomes: Vec::new(),
            waiting: Vec::new(),
            crashes: Vec::new(),
            declined: Vec::new(),
            prefetch: Prefetch::default(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.leases.is_empty() && !self.has_news()
    }

    pub(crate) fn has_news(&self) -> bool {
        !self.outcomes.is_empty() || !self.crashes.is_empty() || !self.declined.is_empty()
    }

    /// Waits until a job ends, which with no jobs is never.
    pub(crate) async fn next_ending(&mut self) {
        match self.jobs.join_next_with_id().await {
            Some(ended) => self.conclude(ended),
            None => std::future::pending().await,
        }
    }

    /// The report of what is held now. Its outcomes stay held until [`Holdings::acknowledge`].
    pub(crate) fn report(&mut self, takes_more: bool) -> v1::ExchangeRequest {
        while let Some(ended) = self.jobs.try_join_next_with_id() {
            self.conclude(ended);
        }
        let sent = outcomes_in_one_request(&self.outcomes);
        let leases = self.leases.iter().map(|(key, lease)| v1::Holding {
            key: key.0.to_vec(),
            budget: lease.trial.cell.max_samples,
            progress: lease.signals.progress(),
            gpus: lease.gpus.clone(),
        });
        let capacity = self.worker.capacity();
        let ahead = self.prefetch.slots(capacity.cpu.size.slots);
        let room = if takes_more { self.room(&capacity, ahead) } else { Room::default() };
        v1::ExchangeRequest {
            worker: Some(v1::WorkerInfo { capacity: Some(capacity.into()), ..self.worker.info.clone() }),
            holdings: leases.chain(self.waiting[sent..].iter().flatten().cloned()).collect(),
            outcomes: self.outcomes[..sent].to_vec(),
            // Sent once only: a crash that goes unreported will recur, but one reported twice costs two attempts.
            crashes: std::mem::take(&mut self.crashes).into_iter().take(CRASHES_PER_REQUEST).collect(),
            declined: std::mem::take(&mut self.declined),
            wanted: room.cpu.slots.saturating_sub((self.outcomes.len() - sent) as u32),
            free_memory: room.cpu.memory,
            gpu_room: room.gpus.into_iter().map(v1::Space::from).collect(),
            ..v1::ExchangeRequest::default()
        }
    }

    /// Takes in the reply to a report that carried `sent` outcomes.
    pub(crate) fn acknowledge(&mut self, sent: usize, reply: v1::ExchangeResponse) {
        self.downloads.coordinator_answered();
        self.outcomes.drain(..sent);
        self.waiting.drain(..sent);
        for rejection in &reply.rejections {
            tracing::error!(
                "the coordinator rejected an outcome: {}",
                printable(&rejection.reason, MAX_REASON_BYTES)
            );
        }
        reply.orders.iter().for_each(|order| self.obey(order));
        reply.inquiries.iter().for_each(|inquiry| self.inquire(inquiry));
        self.return_stale();
        let mut room = self.room(&self.worker.capacity(), 0);
        for lease in reply.leases {
            if let Err(reason) = self.start(&lease, Duration::from_millis(reply.costly_millis), &mut room) {
                let reason = format!("the worker cannot run the trial: {reason}");
                self.crash(lease.key, Crash { reason, ..Crash::default() });
            }
        }
    }

    /// Whether a trial has ignored an order to stop for so long that its thread will never be free again.
    pub(crate) fn has_hung_thread(&mut self) -> bool {
        self.stopping.retain(|(signals, _)| signals.progress().is_some());
        self.stopping.first().is_some_and(|(_, since)| since.elapsed() > HUNG)
    }

    pub(crate) fn suspend_all(&self) {
        self.leases.values().for_each(|lease| lease.signals.suspend());
    }

    /// What the jobs leave free of `capacity`, with `ahead` more slots for trials that will queue for a thread.
    fn room(&self, capacity: &Capacity, ahead: u32) -> Room {
        let mut room = capacity.room();
        room.cpu.slots += ahead;
        self.usage.values().for_each(|(needs, gpus)| room.take(needs, gpus));
        room
    }

    fn obey(&mut self, order: &v1::Order) {
        let Ok(key) = Key::try_from(order.key.as_slice()) else { return };
        let Some(lease) = self.leases.get(&key) else { return };
        match order.instruction() {
            v1::Instruction::Checkpoint => lease.signals.order_checkpoint(),
            v1::Instruction::Suspend => lease.signals.suspend(),
            v1::Instruction::Abandon => self.abandon(key),
            v1::Instruction::Unspecified => {}
        }
    }

    fn abandon(&mut self, key: Key) {
        let Some(Lease { signals, .. }) = self.leases.remove(&key) else { return };
        signals.abandon();
        if signals.progress().is_some() {
            self.stopping.push((signals, Instant::now()));
        }
    }

    fn return_stale(&mut self) {
        let is_stale = |lease: &Lease| {
            lease.queued_at.is_some_and(|at| at.elapsed() > STALE) && !lease.signals.has_begun()
        };
        let stale: Vec<_> =
            self.leases.iter().filter(|(_, lease)| is_stale(lease)).map(|(&key, _)| key).collect();
        for key in stale {
            self.abandon(key);
            // The trials have become longer than those that the estimate came from.
            self.prefetch = Prefetch::default();
        }
    }

    fn start(&mut self, lease: &v1::Lease, costly: Duration, room: &mut Room) -> Result<(), String> {
        let trial = lease.trial.parse::<Trial>().map_err(|error| error.to_string())?;
        let (key, needs, gpus) = (trial.key(), needs_of(&trial.cell), lease.gpus.clone());
        if key.0[..] != lease.key {
            return Err("it derives another key from it".into());
        }
        if gpus.iter().any(|&position| position as usize >= room.gpus.len()) {
            return Err("it has no such GPU".into());
        }
        let executor = self.worker.executor(needs.executor_on(&gpus)).ok_or("it has no executor for it")?;
        let queued_at = (gpus.is_empty() && room.cpu.slots < needs.threads).then(Instant::now);
        room.take(&needs, &gpus);
        self.downloads.fit_cache_into(room);

        let signals = Arc::new(Signals::new(costly));
        self.abandon(key);
        self.leases.insert(
            key,
            Lease { trial: trial.clone(), gpus: gpus.clone(), signals: Arc::clone(&signals), queued_at },
        );
        let downloads = Arc::clone(&self.downloads);
        let job =
            Job { key, trial, gpus, has_checkpoint: lease.has_checkpoint, signals, executor, downloads };
        let spawned = self.jobs.spawn(async move {
            let ended = job.run().await;
            (job, ended)
        });
        self.usage.insert(spawned.id(), (needs, lease.gpus.clone()));
        Ok(())
    }

    fn conclude(&mut self, joined: Result<(task::Id, (Job, Ended)), JoinError>) {
        // Executors catch the panics of training, so this one is a fault in the worker itself.
        let (id, (job, ended)) = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.usage.remove(&id);
        // The trial may have been abandoned and leased again since this job began.
        if self.leases.get(&job.key).is_some_and(|lease| Arc::ptr_eq(&lease.signals, &job.signals)) {
            self.leases.remove(&job.key);
        }
        let key = job.key.0.to_vec();
        match ended {
            Ended::Finished { fact, metrics, curve, time } => {
                let seconds = time.as_secs_f64();
                tracing::debug!(trial = %job.trial, seconds, "finished a trial: {fact:?}");
                if job.gpus.is_empty() {
                    self.prefetch.trial_took(seconds);
                }
                let (outcome, provenance) =
                    (Outcome { fact, metrics, numerics: NUMERICS }, self.provenance(&job.gpus, time));
                let budget = job.trial.cell.max_samples;
                self.waiting.push(Some(v1::Holding { key, budget, progress: None, gpus: job.gpus }));
                self.outcomes.push(Record { trial: job.trial, outcome, curve, provenance }.into());
            }
            Ended::Stopped | Ended::BadCheckpoint => {}
            Ended::Declined => self.declined.push(key),
            Ended::Crashed(crash) => self.crash(key, crash),
        }
    }

    /// Collects the trial's answer to the last such inquiry, or else asks it.
    fn inquire(&mut self, inquiry: &v1::Inquiry) {
        let key = Key::try_from(inquiry.key.as_slice()).ok();
        let Some(Lease { trial, gpus, signals, .. }) = key.and_then(|key| self.leases.get(&key)) else {
            return;
        };
        let answer = signals.take_answer().filter(|answer| answer.samples == inquiry.samples);
        let Some(Survival { samples, curve, time }) = answer else { return signals.inquire(inquiry.samples) };
        let (outcome, provenance) = (Outcome::new(Fact::Survived { samples }), self.provenance(gpus, time));
        self.outcomes.push(Record { trial: trial.clone(), outcome, curve, provenance }.into());
        self.waiting.push(None);
    }

    fn provenance(&self, gpus: &[u32], time: Duration) -> Provenance {
        let gpu = gpus.first().map(|&position| &self.worker.devices.gpus[position as usize]);
        let (info, device) = (&self.worker.info, gpu.map_or("cpu", |gpu| &gpu.model).to_owned());
        Provenance {
            seconds: time.as_secs_f64(),
            host: info.host.clone(),
            version: info.version.clone(),
            device,
        }
    }

    fn crash(&mut self, key: Vec<u8>, Crash { reason, log, is_final }: Crash) {
        let reason = printable(&reason, MAX_REASON_BYTES);
        // The coordinator warns of it too, and under `run` both share one terminal.
        tracing::info!("a trial crashed: {reason}");
        self.crashes.push(v1::Crash { key, reason, log: end_of_log(&log), is_final });
    }
}
