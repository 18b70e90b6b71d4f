//! The scheduler: a synchronous state machine. Events and the time go in; replies and failures come out.
//!
//! It does no I/O and reads no clock. All it knows is either in the store or repeated by the workers in every
//! report, so it can be thrown away and rebuilt at any moment.

mod assignment;
mod attempts;
mod balance;
mod checkpoints;
mod demand;
mod exchange;
mod grid;
mod history;
mod inspect;
mod leases;
mod messages;
mod pace;
mod policy;
mod searches;
mod shard;
mod status;
#[cfg(test)]
mod tests;
mod thresholds;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::mpsc::{Receiver, Sender, channel},
    time::Duration,
};

use latentsweep_common::{CampaignState, Key, NUMERICS, Outcome, Record, StoredCampaign};

use self::{
    attempts::Attempts, balance::Vacancies, demand::settles, leases::Lease, pace::Pace,
    status::EARLY_FAILURES,
};
pub(crate) use self::{
    demand::{Demand, SlotStatus},
    grid::Grid,
    history::Retired,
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
    retired: BTreeMap<String, Retired>,
    /// The reason for each.
    unreadable: BTreeMap<String, String>,
    followers: Vec<Sender<(Key, Outcome, Option<Record>)>>,
    workers: BTreeMap<WorkerId, Worker>,
    departures: HashMap<WorkerId, Departure>,
    leases: HashMap<Key, Lease>,
    attempts: HashMap<Key, Attempts>,
    /// Trials that a GPU has handed back, which only CPUs get from then on.
    declined: HashSet<Key>,
    vacancies: Vacancies,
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
    /// The workers that lack its data, each with what it said.
    refusals: HashMap<WorkerId, String>,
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
            retired: BTreeMap::new(),
            unreadable: BTreeMap::new(),
            followers: Vec::new(),
            workers: BTreeMap::new(),
            departures: HashMap::new(),
            leases: HashMap::new(),
            attempts: HashMap::new(),
            declined: HashSet::new(),
            vacancies: Vacancies::default(),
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
        let slots = self.answering_slots();
        self.now += elapsed;
        for share in self.campaigns.values_mut().filter(|share| share.is_active() && share.load() > 0.0) {
            share.served += share.load() * elapsed.as_secs_f64();
            share.pace.ran_for(elapsed, share.usable(slots));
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

    /// The campaigns of commands that `new_failures` bring to another five failures, with no trial done. Their
    /// programs are probably broken, so they should be paused.
    pub(crate) fn failing_from_the_start(&self, new_failures: &[(Key, String)]) -> Vec<StoredCampaign> {
        let is_failing = |demand: &&Demand| {
            let failed = demand.count(SlotStatus::Failed);
            let new =
                || new_failures.iter().filter(|(key, _)| demand.open_slot(*key).is_some()).count() as u64;
            demand.count(SlotStatus::Done) == 0
                && demand.count(SlotStatus::Pending) > 0
                && demand.grid.campaign().has_commands()
                && failed / EARLY_FAILURES > failed.saturating_sub(new()) / EARLY_FAILURES
        };
        let active = self.campaigns.values().filter(|share| share.is_active()).map(|share| &share.demand);
        active.filter(is_failing).map(|demand| demand.stored.clone()).collect()
    }

    /// Counts a worker as heard, while a request of its own waits for the store.
    pub(crate) fn keep_waiting(&mut self, id: WorkerId) {
        self.workers.entry(id).and_modify(|worker| worker.last_heard = self.now);
    }

    /// Gives a copy of each outcome that is settled from now on, for a campaign that is being read from the store.
    /// The channel closes if this scheduler is thrown away.
    pub(crate) fn follow_outcomes(&mut self) -> Receiver<(Key, Outcome, Option<Record>)> {
        let (sender, receiver) = channel();
        self.followers.push(sender);
        receiver
    }

    /// Adds a campaign, or replaces the one of that name. Returns the trials that it had, which are slow to drop.
    pub(crate) fn install(&mut self, mut demand: Demand) -> Option<Demand> {
        self.failures.keys().for_each(|&key| demand.mark(key, SlotStatus::Failed));
        self.leases.keys().for_each(|&key| demand.mark(key, SlotStatus::Running));
        let name = demand.stored.name.clone();
        let served = self.served_on_entry(&name);
        let replaced = self.forget(&name);
        self.campaigns
            .insert(name, Share { demand, served, pace: Pace::default(), refusals: HashMap::new() });
        replaced
    }

    /// Notes a stored campaign that is damaged or no longer parses, and so gets no work.
    pub(crate) fn add_unreadable(&mut self, name: String, reason: String) {
        self.unreadable.insert(name, reason);
    }

    /// Replaces what is stored of a campaign whose grid is unchanged.
    pub(crate) fn amend(&mut self, stored: StoredCampaign) {
        let served = self.served_on_entry(&stored.name);
        if let Some(share) = self.campaigns.get_mut(&stored.name) {
            share.served = served;
            share.refusals.clear();
            share.demand.stored = stored;
        } else if let Some(retired) = self.retired.get_mut(&stored.name) {
            retired.stored = stored;
        }
    }

    pub(crate) fn remove(&mut self, name: &str) -> Option<Demand> {
        let removed = self.forget(name);
        let mut attempts = std::mem::take(&mut self.attempts);
        attempts.retain(|&key, _| self.uses(key));
        self.attempts = attempts;
        removed
    }

    fn forget(&mut self, name: &str) -> Option<Demand> {
        self.retired.remove(name);
        self.unreadable.remove(name);
        self.campaigns.remove(name).map(|share| share.demand)
    }

    /// Takes in the outcome that the store now holds for a trial, with its `record` unless the store held it already.
    pub(crate) fn settle(&mut self, key: Key, outcome: &Outcome, record: Option<&Record>) {
        self.followers.retain(|follower| follower.send((key, outcome.clone(), record.cloned())).is_ok());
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
            if demand.settle(slot, outcome, record, unsettled) {
                pace.finished(demand.grid.cell(slot).cost);
                self.attempts.remove(&key);
            }
        }
        if self.leases.get(&key).is_some_and(|lease| settles(outcome, lease.budget, NUMERICS)) {
            self.complete_lease(key);
        }
    }

    /// Takes in that the store has dropped these trials. Returns the campaigns that must be counted again.
    pub(crate) fn forget_trials(&mut self, keys: &[Key]) -> Vec<String> {
        for &key in keys {
            self.checkpoints.remove(&key);
            self.forgive(key);
        }
        let is_affected = |share: &Share| keys.iter().any(|&key| share.demand.grid.find(key).is_some());
        self.campaigns.iter().filter(|(_, share)| is_affected(share)).map(|(name, _)| name.clone()).collect()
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

    /// Whether any campaign that is not retired has this trial, finished or not, or could come to want it.
    pub(crate) fn uses(&self, key: Key) -> bool {
        self.campaigns.values().any(|share| share.demand.grid.find(key).is_some())
    }

    pub(crate) fn failed(&self) -> impl Iterator<Item = Key> {
        self.failures.keys().copied()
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
