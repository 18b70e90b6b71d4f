//! How leases begin and end.

use std::time::Duration;

use latentsweep_common::{Key, Trial};

use super::{Scheduler, WorkerId};
use crate::demand::Standing;

/// The weight of the newest trial in the running mean of their durations.
const RECENCY: f64 = 0.1;

pub(super) struct Lease {
    pub(super) worker: WorkerId,
    pub(super) budget: u64,
    pub(super) checkpoint_bytes: u64,
    pub(super) checkpointed_at: Duration,
    pub(super) progress: Option<u64>,
    pub(super) progressed_at: Duration,
    memory: u64,
    began_at: Duration,
}

/// A trial as the active campaign with the largest budget for it wants it.
pub(super) struct Wanted {
    pub(super) trial: Trial,
    pub(super) memory: u64,
}

impl Scheduler {
    pub(super) fn wanted(&self, key: Key) -> Option<Wanted> {
        let active = self.campaigns.values().filter(|share| share.is_active());
        let slots = active.filter_map(|share| Some((&share.demand, share.demand.open_slot(key)?)));
        let (demand, slot) = slots
            .filter(|(demand, slot)| demand.standing(*slot) != Standing::Failed)
            .max_by_key(|(demand, slot)| demand.grid.cell(*slot).budget)?;
        Some(Wanted { trial: demand.grid.trial(slot), memory: demand.grid.cell(slot).memory })
    }

    pub(super) fn begin_lease(&mut self, key: Key, worker: WorkerId, wanted: &Wanted, budget: u64) {
        let (now, checkpoint_bytes) = (self.now, wanted.trial.cell.checkpoint_bytes());
        let lease = Lease {
            worker,
            budget,
            checkpoint_bytes,
            checkpointed_at: now,
            progress: None,
            progressed_at: now,
            memory: wanted.memory,
            began_at: now,
        };
        self.leases.insert(key, lease);
        self.leased_checkpoint_bytes += checkpoint_bytes;
        self.workers.entry(worker).and_modify(|worker| worker.held.extend([key]));
        self.mark(key, Standing::Running);
    }

    /// Returns a trial to the queue of each campaign that still needs it.
    pub(super) fn end_lease(&mut self, key: Key) -> Option<Lease> {
        let lease = self.leases.remove(&key)?;
        self.leased_checkpoint_bytes -= lease.checkpoint_bytes;
        if let Some(worker) = self.workers.get_mut(&lease.worker) {
            worker.held.remove(&key);
        }
        self.mark(key, Standing::Pending);
        Some(lease)
    }

    pub(super) fn complete_lease(&mut self, key: Key) {
        let Some(lease) = self.end_lease(key) else { return };
        self.typical_trial += RECENCY * ((self.now - lease.began_at).as_secs_f64() - self.typical_trial);
        self.workers.entry(lease.worker).and_modify(|worker| worker.done += 1);
    }

    /// Ends a lease by the fault of its trial or its host, and gives the trial up if that keeps happening.
    pub(super) fn crash_lease(&mut self, key: Key, host: &str, cause: &str) {
        let Some(lease) = self.end_lease(key) else { return };
        let could_try_elsewhere = self.has_other_host(host, lease.memory);
        let attempts = self.attempts.entry(key).or_default();
        attempts.crashed(host);
        let crashes = attempts.crashes();
        tracing::warn!(trial = %key, host, attempt = crashes, "a trial crashed: {cause}");
        if crashes >= self.policy.max_attempts && (attempts.has_second_opinion() || !could_try_elsewhere) {
            let reason = format!("{cause} (attempt {crashes}, on {host})");
            tracing::error!(trial = %key, "a trial has failed: {reason}");
            self.attempts.remove(&key);
            self.failures.insert(key, reason.clone());
            self.unstored_failures.push((key, reason));
            self.mark(key, Standing::Failed);
        }
    }

    pub(super) fn lose_worker(&mut self, id: WorkerId) {
        let Some(worker) = self.workers.remove(&id) else { return };
        let (host, held) = (&worker.info.host, worker.held.len());
        tracing::warn!(worker = %worker.info.label(), host, trials = held, "lost a worker");
        for &key in &worker.held {
            if held == 1 {
                self.crash_lease(key, host, "its worker died or went silent while it held only this trial");
            } else {
                self.end_lease(key);
                self.attempts.entry(key).or_default().lost_in_company();
            }
        }
    }

    pub(super) fn has_other_host(&self, host: &str, memory: u64) -> bool {
        self.workers.values().any(|worker| worker.info.host != host && worker.info.memory >= memory)
    }
}
