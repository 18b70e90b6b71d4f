//! Everything a worker holds: trials in training or queued, and outcomes not yet acknowledged.

mod news;

use std::{
    collections::HashMap,
    iter::once,
    sync::Arc,
    time::{Duration, Instant},
};

use latentsweep_common::{Capacity, Key, Needs, Room, Trial};
use latentsweep_proto::{Connector, MAX_REASON_BYTES, one_line, outcomes_in_one_request, v1};
use tokio::task::{self, JoinSet};

use crate::{
    Worker,
    downloads::Downloads,
    executors::{Crash, Ended, Handover, Signals},
    job::Job,
    prefetch::Prefetch,
    resting::BRIEF,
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
    /// An exhausted trial that trained for this long keeps its state, as the coordinator last said.
    costly: Duration,
}

struct Lease {
    trial: Trial,
    gpus: Vec<u32>,
    signals: Arc<Signals>,
    /// `None` unless it was fetched ahead, when no thread was free.
    queued_at: Option<Instant>,
    /// The same trial under lower thresholds, each of which continues from the one before.
    followers: Vec<(Key, Trial)>,
}

impl Lease {
    /// How to list it and its followers.
    fn holdings(&self, key: Key) -> impl Iterator<Item = v1::Holding> {
        let followers = self.followers.iter().map(|(key, _)| (*key, None));
        once((key, self.signals.progress())).chain(followers).map(|(key, progress)| v1::Holding {
            key: key.0.to_vec(),
            budget: self.trial.cell.max_samples,
            progress,
            gpus: self.gpus.clone(),
        })
    }
}

impl Holdings {
    pub(crate) fn new(worker: Worker, connector: Connector) -> Self {
        Self {
            downloads: Arc::new(Downloads::new(connector, worker.devices.cpu.size.memory)),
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
            costly: Duration::ZERO,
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

    /// Waits for more outcomes, while the queued trials keep every thread busy.
    pub(crate) async fn gather(&self) {
        let queued =
            self.leases.values().filter(|lease| lease.queued_at.is_some() && !lease.signals.has_begun());
        let time = self.prefetch.gathering_time(queued.count(), self.worker.devices.cpu.size.slots);
        // The timer would round a shorter wait up.
        if time >= Duration::from_millis(2) {
            tokio::time::sleep(time).await;
        }
    }

    /// The report of what is held now. Its outcomes stay held until [`Holdings::acknowledge`].
    pub(crate) fn report(&mut self, takes_more: bool) -> v1::ExchangeRequest {
        while let Some(ended) = self.jobs.try_join_next_with_id() {
            self.conclude(ended);
        }
        let sent = outcomes_in_one_request(&self.outcomes);
        let leases = self.leases.iter().flat_map(|(&key, lease)| lease.holdings(key));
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
        if reply.idle {
            self.downloads.resting().clear();
        }
        self.outcomes.drain(..sent);
        self.waiting.drain(..sent);
        for rejection in &reply.rejections {
            tracing::error!(
                "the coordinator rejected an outcome: {}",
                one_line(&rejection.reason, MAX_REASON_BYTES)
            );
        }
        reply.orders.iter().for_each(|order| self.obey(order));
        reply.inquiries.iter().for_each(|inquiry| self.inquire(inquiry));
        self.return_stale();
        self.costly = Duration::from_millis(reply.costly_millis);
        let mut room = self.room(&self.worker.capacity(), 0);
        for lease in reply.leases {
            if let Err(reason) = self.start(&lease, &mut room) {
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
        let Some(lease) = self.leases.get(&key) else {
            if matches!(order.instruction(), v1::Instruction::Suspend | v1::Instruction::Abandon) {
                self.leases
                    .values_mut()
                    .for_each(|lease| lease.followers.retain(|(follower, _)| *follower != key));
            }
            return;
        };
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

    fn start(&mut self, lease: &v1::Lease, room: &mut Room) -> Result<(), String> {
        let trial = lease.trial.parse::<Trial>().map_err(|error| error.to_string())?;
        let (key, needs, gpus) = (trial.key(), trial.cell.needs(), lease.gpus.clone());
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

        let followers = lease.later_thresholds.iter().map(|&threshold| {
            let follower = trial.with_threshold(threshold);
            (follower.key(), follower)
        });
        let followers = followers.collect();
        let costly = if lease.may_continue { Duration::ZERO } else { self.costly };
        let (signals, downloads) = (Arc::new(Signals::new(costly)), Arc::clone(&self.downloads));
        let has_checkpoint = lease.has_checkpoint;
        let may_rest = lease.may_continue && trial.cell.trainer.is_built_in();
        let rests_below = if may_rest { self.costly.min(BRIEF) } else { Duration::ZERO };
        let job = Job {
            key,
            trial,
            gpus,
            has_checkpoint,
            has_follower: false,
            rests_below,
            signals,
            executor,
            downloads,
        };
        self.spawn(job, needs, followers, queued_at, None);
        Ok(())
    }

    fn spawn(
        &mut self,
        mut job: Job,
        needs: Needs,
        followers: Vec<(Key, Trial)>,
        queued_at: Option<Instant>,
        handover: Option<Handover>,
    ) {
        job.has_follower = !followers.is_empty();
        let (trial, gpus, signals) = (job.trial.clone(), job.gpus.clone(), Arc::clone(&job.signals));
        let usage = (needs, gpus.clone());
        self.abandon(job.key);
        self.leases.insert(job.key, Lease { trial, gpus, signals, queued_at, followers });
        let cuda = Arc::clone(&self.worker.cuda);
        let spawned = self.jobs.spawn(async move {
            // Our idle context would take a program's memory, and may keep it off the card altogether.
            if needs.gpus > 0 {
                cuda.close(job.gpus.clone()).await;
            }
            let ended = job.run(handover).await;
            (job, ended)
        });
        self.usage.insert(spawned.id(), usage);
    }
}
