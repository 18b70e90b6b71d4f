//! The scheduler: a synchronous state machine. Events and the time go in; replies and failures come out.
//!
//! It does no I/O and reads no clock. All it knows is either in the store or repeated by the workers in every
//! report, so it can be thrown away and rebuilt at any moment.

mod assignment;
mod attempts;
mod checkpoints;
mod demand;
mod exchange;
mod grid;
mod leases;
mod messages;
mod pace;
mod policy;
mod seeding;
mod shard;
mod status;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    time::Duration,
};

use latentsweep_common::{Capacity, Key, NUMERICS, Outcome, Room};
use latentsweep_store::{CampaignState, StoredCampaign};

use self::{attempts::Attempts, demand::settles, leases::Lease, pace::Pace};
pub(crate) use self::{
    demand::{Demand, SlotStatus},
    grid::Grid,
    messages::{Crash, Holding, Instruction, Reply, WorkerId, WorkerReport},
};
pub use self::{
    grid::{GridChange, distinct_trials},
    messages::WorkerInfo,
    policy::Policy,
    shard::Shard,
    status::{CampaignStatus, Failure, Status, WorkerStatus, duration},
};

/// For how many leases a worker is remembered once it has gone.
const REMEMBERED_LEASES: u32 = 20;

pub(crate) struct Scheduler {
    policy: Policy,
    now: Duration,
    /// Until then nothing is leased, while workers say what they hold.
    grace_ends: Duration,
    campaigns: BTreeMap<String, Share>,
    workers: BTreeMap<WorkerId, Worker>,
    departures: HashMap<WorkerId, Departure>,
    leases: HashMap<Key, Lease>,
    attempts: HashMap<Key, Attempts>,
    /// Trials that a GPU has handed back, which only CPUs get from then on.
    declined: HashSet<Key>,
    /// For each worker whose GPUs run built-in trials, the room on those that are idle.
    idle_gpus: BTreeMap<WorkerId, Room>,
    failures: HashMap<Key, String>,
    unstored_failures: Vec<(Key, String)>,
    checkpoints: HashSet<Key>,
    /// Every lease, by how long it has waited to save a checkpoint.
    checkpoint_turns: BTreeSet<(Duration, Key)>,
    /// When the checkpoints ordered so far will have used up their share of the byte rate.
    checkpoints_paid_at: Duration,
    /// The most that any campaign had been served when it was given a trial.
    served_level: f64,
    /// How long a trial has lately been taking, in seconds.
    typical_trial: f64,
}

/// A campaign and what it has had of the workers.
struct Share {
    demand: Demand,
    /// Slot-seconds used, divided by priority.
    served: f64,
    pace: Pace,
}

struct Worker {
    info: WorkerInfo,
    sequence: u64,
    last_heard: Duration,
    held: BTreeSet<Key>,
    done: u64,
}

/// A worker that left or was lost. A late report must not bring it back to take trials that it will never run.
struct Departure {
    sequence: u64,
    at: Duration,
}

impl Share {
    fn is_active(&self) -> bool {
        self.demand.stored.state == CampaignState::Active
    }

    fn has_work(&self) -> bool {
        self.is_active()
            && self.demand.count(SlotStatus::Pending) + self.demand.count(SlotStatus::Running) > 0
    }

    fn status(&self, capacities: &[&Capacity], queued: &HashSet<Key>) -> CampaignStatus {
        let mut status = self.demand.status(capacities);
        if self.is_active() && status.running > 0 {
            status.trials_per_second = self.pace.trials_per_second();
            status.seconds_left = self.pace.seconds_for(self.demand.cost_left());
        }
        if status.running > 0 {
            let queued = queued.iter().filter(|&&key| self.demand.open_slot(key).is_some()).count() as u64;
            (status.running, status.pending) = (status.running - queued, status.pending + queued);
        }
        status
    }

    /// The slots that its leases take, for each unit of priority.
    fn load(&self) -> f64 {
        self.demand.slots_leased() as f64 / f64::from(self.demand.grid.campaign().priority())
    }
}

impl Scheduler {
    /// Time starts at zero.
    pub(crate) fn new(policy: Policy, failures: HashMap<Key, String>, checkpoints: HashSet<Key>) -> Self {
        Self {
            policy,
            now: Duration::ZERO,
            grace_ends: Duration::ZERO,
            campaigns: BTreeMap::new(),
            workers: BTreeMap::new(),
            departures: HashMap::new(),
            leases: HashMap::new(),
            attempts: HashMap::new(),
            declined: HashSet::new(),
            idle_gpus: BTreeMap::new(),
            failures,
            unstored_failures: Vec::new(),
            checkpoints,
            checkpoint_turns: BTreeSet::new(),
            checkpoints_paid_at: Duration::ZERO,
            served_level: 0.0,
            typical_trial: 1.0,
        }
    }

    /// Holds back leases for a while, if workers of an earlier coordinator could still be training.
    pub(crate) fn allow_grace(&mut self, grace: Duration) {
        if !self.is_idle() {
            self.grace_ends = self.now + grace;
        }
    }

    /// Moves time on, and takes the trials of workers that have been silent for too long.
    pub(crate) fn advance(&mut self, elapsed: Duration) {
        self.now += elapsed;
        for share in self.campaigns.values_mut().filter(|share| share.is_active() && share.load() > 0.0) {
            share.served += share.load() * elapsed.as_secs_f64();
            share.pace.ran_for(elapsed);
        }

        let silent = self.workers.values().filter(|worker| self.now - worker.last_heard > self.policy.lease);
        for id in silent.map(|worker| worker.info.id).collect::<Vec<_>>() {
            self.lose_worker(id);
        }
        let remembered = self.policy.lease.saturating_mul(REMEMBERED_LEASES);
        self.departures.retain(|_, departure| self.now - departure.at <= remembered);
        self.give_checkpoint_turns();
    }

    /// The failures since the last call, which must be stored before anyone is answered.
    pub(crate) fn take_failures(&mut self) -> Vec<(Key, String)> {
        std::mem::take(&mut self.unstored_failures)
    }

    /// Adds a campaign, or replaces the one of that name.
    pub(crate) fn install(&mut self, mut demand: Demand) {
        self.failures.keys().for_each(|&key| demand.mark(key, SlotStatus::Failed));
        self.leases.keys().for_each(|&key| demand.mark(key, SlotStatus::Running));
        let name = demand.stored.name.clone();
        let served = self.served_on_entry(&name);
        self.campaigns.insert(name, Share { demand, served, pace: Pace::default() });
    }

    /// Replaces what is stored of a campaign whose grid is unchanged.
    pub(crate) fn amend(&mut self, stored: StoredCampaign) {
        let served = self.served_on_entry(&stored.name);
        if let Some(share) = self.campaigns.get_mut(&stored.name) {
            share.served = served;
            share.demand.stored = stored;
        }
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.campaigns.remove(name);
        let mut attempts = std::mem::take(&mut self.attempts);
        attempts.retain(|&key, _| self.uses(key));
        self.attempts = attempts;
    }

    /// Takes in the outcome that the store now holds for a trial.
    pub(crate) fn settle(&mut self, key: Key, outcome: &Outcome) {
        // The store drops a trial's failure with any outcome, even one that says nothing new.
        if self.failures.contains_key(&key) {
            self.forgive(key);
        }
        if outcome.fact.is_final() {
            self.checkpoints.remove(&key);
            self.declined.remove(&key);
        }
        let unsettled = |key| match (self.leases.contains_key(&key), self.failures.contains_key(&key)) {
            (true, _) => SlotStatus::Running,
            (_, true) => SlotStatus::Failed,
            _ => SlotStatus::Pending,
        };
        for Share { demand, pace, .. } in self.campaigns.values_mut() {
            let Some(slot) = demand.grid.find(key) else { continue };
            if demand.settle(slot, outcome, unsettled) {
                pace.finished(demand.grid.cell(slot).cost);
                self.attempts.remove(&key);
            }
        }
        if self.leases.get(&key).is_some_and(|lease| settles(outcome, lease.budget, NUMERICS)) {
            self.complete_lease(key);
        }
    }

    /// Gives a trial a clean record, and queues it again if it had failed.
    pub(crate) fn forgive(&mut self, key: Key) {
        self.attempts.remove(&key);
        if self.failures.remove(&key).is_some() {
            self.mark(key, SlotStatus::Pending);
        }
    }

    /// A stored checkpoint is progress, which a trial that crashes by its own fault does not keep making.
    pub(crate) fn checkpoint_stored(&mut self, key: Key) {
        self.checkpoints.insert(key);
        self.attempts.remove(&key);
    }

    /// The most that a checkpoint of this trial can take, if any campaign has the trial.
    pub(crate) fn checkpoint_limit(&self, key: Key) -> Option<u64> {
        let mut grids = self.campaigns.values().map(|share| &share.demand.grid);
        grids.find_map(|grid| Some(grid.cell(grid.find(key)?).needs.checkpoint_limit()))
    }

    pub(crate) fn checkpoint_dropped(&mut self, key: Key) {
        self.checkpoints.remove(&key);
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.campaigns.keys()
    }

    pub(crate) fn demand(&self, name: &str) -> Option<&Demand> {
        self.campaigns.get(name).map(|share| &share.demand)
    }

    /// Whether any campaign has this trial, finished or not, or could come to want it.
    pub(crate) fn uses(&self, key: Key) -> bool {
        self.campaigns.values().any(|share| share.demand.grid.find(key).is_some())
    }

    pub(crate) fn failed(&self) -> impl Iterator<Item = Key> {
        self.failures.keys().copied()
    }

    /// The leased trials, less those that are queued on their workers.
    pub(crate) fn running(&self) -> BTreeSet<Key> {
        let queued = self.queued();
        self.leases.keys().copied().filter(|key| !queued.contains(key)).collect()
    }

    pub(crate) fn worker_count(&self) -> usize {
        self.workers.len()
    }

    pub(crate) fn thread_count(&self) -> u64 {
        self.workers.values().map(|worker| u64::from(worker.info.threads())).sum()
    }

    pub(crate) fn campaign_status(&self, name: &str) -> Option<CampaignStatus> {
        Some(self.campaigns.get(name)?.status(&self.capacities(), &self.queued()))
    }

    /// The status of one campaign or of all. `counts_only` leaves out workers and failures.
    pub(crate) fn status(&self, name: Option<&str>, counts_only: bool) -> Status {
        let is_named = |share: &&Share| name.is_none_or(|name| name == share.demand.stored.name);
        let shares = || self.campaigns.values().filter(is_named);
        let (capacities, queued) = (self.capacities(), self.queued());
        let mut status = Status {
            campaigns: shares().map(|share| share.status(&capacities, &queued)).collect(),
            ..Status::default()
        };
        if !counts_only {
            status.workers = self.worker_statuses().collect();
            status.failures = Failure::list(&self.failures, shares().map(|share| &share.demand));
        }
        status
    }

    pub(crate) fn worker_statuses(&self) -> impl Iterator<Item = WorkerStatus> {
        self.workers.values().map(|worker| WorkerStatus {
            info: worker.info.clone(),
            running: (worker.held.len() - self.queued_on(worker).count()) as u64,
            running_on_gpus: (0..worker.info.capacity.gpus.len() as u32)
                .map(|gpu| {
                    worker.held.iter().filter(|key| self.leases[key].gpus.contains(&gpu)).count() as u64
                })
                .collect(),
            done: worker.done,
        })
    }

    /// At most `limit` of a campaign's failures, without the cost of listing them all.
    pub(crate) fn some_failures(&self, demand: &Demand, limit: usize) -> Vec<Failure> {
        let open = self.failures.iter().filter(|(key, _)| demand.open_slot(**key).is_some());
        let some = open.take(limit.min(demand.count(SlotStatus::Failed) as usize));
        Failure::list(&some.map(|(&key, reason)| (key, reason.clone())).collect(), [demand].into_iter())
    }

    pub(crate) fn capacities(&self) -> Vec<&Capacity> {
        self.workers.values().map(|worker| &worker.info.capacity).collect()
    }

    /// A campaign that is new or resumes starts level with those at work, with neither credit nor debt.
    fn served_on_entry(&self, name: &str) -> f64 {
        if let Some(share) = self.campaigns.get(name).filter(|share| share.has_work()) {
            return share.served;
        }
        let at_work = self.campaigns.values().filter(|share| share.has_work());
        at_work.map(|share| share.served).min_by(f64::total_cmp).unwrap_or(self.served_level)
    }

    fn is_idle(&self) -> bool {
        !self.campaigns.values().any(Share::has_work)
    }

    fn mark(&mut self, key: Key, status: SlotStatus) {
        self.campaigns.values_mut().for_each(|share| share.demand.mark(key, status));
    }
}
