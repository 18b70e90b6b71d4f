//! What the scheduler can tell of its campaigns and workers.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use latentsweep_common::{Capacity, ExecutorKind, Key, StoredCampaign};

use super::{CampaignStatus, Demand, Failure, Scheduler, Share, SlotStatus, Status, Worker, WorkerStatus};

/// A worker that has not called for this long is shown as silent, well before its lease ends.
const SILENT_AFTER: Duration = Duration::from_secs(3);
/// Workers call less often the more of them there are.
const SILENCE_PER_WORKER: Duration = Duration::from_millis(6);

impl Scheduler {
    pub(crate) fn names(&self) -> BTreeSet<&String> {
        self.campaigns.keys().chain(self.retired.keys()).chain(self.unreadable.keys()).collect()
    }

    /// `None` for a retired campaign too.
    pub(crate) fn demand(&self, name: &str) -> Option<&Demand> {
        self.campaigns.get(name).map(|share| &share.demand)
    }

    pub(crate) fn stored(&self, name: &str) -> Option<&StoredCampaign> {
        self.demand(name).map(|demand| &demand.stored).or_else(|| Some(&self.retired(name)?.stored))
    }

    pub(crate) fn unreadable(&self) -> impl Iterator<Item = &String> {
        self.unreadable.values()
    }

    pub(crate) fn why_unreadable(&self, name: &str) -> Option<&String> {
        self.unreadable.get(name)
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
        self.status(Some(name), true).campaigns.pop()
    }

    /// The status of one campaign or of all. `counts_only` leaves out workers and failures.
    pub(crate) fn status(&self, name: Option<&str>, counts_only: bool) -> Status {
        let (shares, retired): (Vec<_>, Vec<_>) = match name {
            Some(name) => (Vec::from_iter(self.campaigns.get(name)), Vec::from_iter(self.retired(name))),
            None => (self.campaigns.values().collect(), self.retired.values().collect()),
        };
        let (capacities, queued, slots) = (self.capacities(), self.queued(), self.answering_slots());
        let mut status = Status::default();
        status.campaigns.extend(
            shares.iter().map(|share| self.with_programs(share, share.status(&capacities, &queued, slots))),
        );
        status.campaigns.extend(retired.iter().map(|retired| retired.status()));
        status.unreadable.extend(self.unreadable().filter(|_| name.is_none()).cloned());
        if !counts_only {
            status.workers = self.worker_statuses().collect();
            status.failures.extend(shares.iter().flat_map(|share| share.demand.failures(&self.failures)));
            status.failures.extend(retired.iter().flat_map(|retired| retired.failures()).cloned());
        }
        status.sorted()
    }

    /// Adds what only a campaign of programs has: silent trials, and workers that lack its data.
    fn with_programs(&self, share: &Share, mut status: CampaignStatus) -> CampaignStatus {
        let programs = self.leases.iter().filter(|&(&key, lease)| {
            lease.needs.executor == ExecutorKind::Command
                && lease.progress.is_some()
                && share.demand.open_slot(key).is_some()
        });
        status.silent_seconds = programs.map(|(_, lease)| (self.now - lease.progressed_at).as_secs()).max();
        let able =
            self.workers.values().filter(|worker| worker.info.capacity.cpu.runs(ExecutorKind::Command));
        let refusals: Option<Vec<_>> = able.map(|worker| share.refusals.get(&worker.info.id)).collect();
        if let Some([reason, ..]) = refusals.as_deref() {
            (status.unfit, status.unfit_need) =
                (status.pending, Some(format!("the campaign's data, but {reason}")));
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
            silent_seconds: self.silence(worker).map(|silence| silence.as_secs()),
        })
    }

    /// At most `limit` of a campaign's failures, without the cost of listing them all.
    pub(crate) fn some_failures(&self, name: &str, limit: usize) -> Vec<Failure> {
        let live = self.demand(name).into_iter().flat_map(|demand| demand.failures(&self.failures));
        let retired = self.retired(name).into_iter().flat_map(|retired| retired.failures()).cloned();
        let mut failures: Vec<_> = live.chain(retired).take(limit).collect();
        failures.sort();
        failures
    }

    pub(crate) fn capacities(&self) -> Vec<&Capacity> {
        self.workers.values().map(|worker| &worker.info.capacity).collect()
    }

    /// How many trials the workers that are not silent can run at once.
    pub(crate) fn answering_slots(&self) -> u64 {
        let answering = self.workers.values().filter(|worker| self.silence(worker).is_none());
        let capacities = answering.map(|worker| &worker.info.capacity);
        let devices = capacities.flat_map(|capacity| capacity.gpus.iter().chain([&capacity.cpu]));
        devices.map(|device| u64::from(device.size.slots)).sum()
    }

    fn silence(&self, worker: &Worker) -> Option<Duration> {
        let usual = SILENT_AFTER.max(SILENCE_PER_WORKER * self.workers.len() as u32);
        Some(self.now - worker.last_heard).filter(|silence| *silence > usual)
    }
}

impl Share {
    fn status(&self, capacities: &[&Capacity], queued: &HashSet<Key>, slots: u64) -> CampaignStatus {
        let mut status = self.demand.status(capacities);
        if self.is_active() && status.running > 0 {
            let slots = self.usable(slots);
            status.trials_per_second = self.pace.trials_per_second(slots);
            status.seconds_left = self.pace.seconds_for(self.demand.cost_left(), slots);
        }
        if status.running > 0 {
            let queued = queued.iter().filter(|&&key| self.demand.open_slot(key).is_some()).count() as u64;
            (status.running, status.pending) = (status.running - queued, status.pending + queued);
        }
        status
    }

    /// As many of `slots` as it has trials left to fill.
    pub(super) fn usable(&self, slots: u64) -> u64 {
        slots.min(self.demand.count(SlotStatus::Pending) + self.demand.count(SlotStatus::Running))
    }
}
