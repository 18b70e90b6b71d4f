//! How leases begin and end.

use std::{collections::HashSet, time::Duration};

use latentsweep_common::{Command, Key, Needs, Retry, Trial};

use super::{
    Crash, Departure, Scheduler, Worker, WorkerId,
    attempts::Attempts,
    demand::{Demand, SlotStatus},
};

/// The weight of the newest trial in the running mean of their durations.
const RECENCY: f64 = 0.1;

pub(super) struct Lease {
    pub(super) worker: WorkerId,
    pub(super) budget: u64,
    pub(super) checkpoint_bytes: u64,
    /// When it began, or last had its turn to save a checkpoint.
    pub(super) turn_at: Duration,
    /// It has had its turn, and its worker is yet to be told.
    pub(super) owes_checkpoint: bool,
    pub(super) progress: Option<u64>,
    pub(super) progressed_at: Duration,
    pub(super) needs: Needs,
    pub(super) gpus: Vec<u32>,
    pub(super) began_at: Duration,
    /// It has been told to stop, so that a faster device can continue it.
    pub(super) is_moving: bool,
}

impl Scheduler {
    /// The active campaign with the largest budget for a trial that is still to be trained, and its slot there.
    pub(super) fn wanted(&self, key: Key) -> Option<(&Demand, usize)> {
        self.wanting(key).max_by_key(|(demand, slot)| demand.grid.cell(*slot).budget)
    }

    /// Each active campaign that waits for a trial, and its slot there.
    pub(super) fn wanting(&self, key: Key) -> impl Iterator<Item = (&Demand, usize)> {
        let active = self.campaigns.values().filter(|share| share.is_active());
        let slots = active.filter_map(move |share| Some((&share.demand, share.demand.open_slot(key)?)));
        slots.filter(|(demand, slot)| demand.slot_status(*slot) != SlotStatus::Failed)
    }

    /// Any campaign, active or not, that lacks a finding for a trial, and its slot there.
    pub(super) fn unfinished(&self, key: Key) -> Option<(&Demand, usize)> {
        self.campaigns.values().find_map(|share| Some((&share.demand, share.demand.open_slot(key)?)))
    }

    /// Does nothing for a trial that has failed or that no campaign needs.
    pub(super) fn begin_lease(&mut self, key: Key, worker: WorkerId, budget: u64, gpus: &[u32]) {
        let Some((demand, slot)) = self.unfinished(key).filter(|_| !self.failures.contains_key(&key)) else {
            return;
        };
        let lease = Lease {
            worker,
            budget,
            checkpoint_bytes: demand.grid.cell(slot).checkpoint_bytes,
            turn_at: self.now,
            owes_checkpoint: false,
            progress: None,
            progressed_at: self.now,
            needs: *demand.grid.cell(slot).needs,
            gpus: gpus.to_vec(),
            began_at: self.now,
            is_moving: false,
        };
        self.leases.insert(key, lease);
        self.checkpoint_turns.insert((self.now, key));
        self.workers.entry(worker).and_modify(|worker| worker.held.extend([key]));
        self.mark(key, SlotStatus::Running);
    }

    /// Returns a trial to the queue of each campaign that still needs it.
    pub(super) fn end_lease(&mut self, key: Key) -> Option<Lease> {
        let lease = self.leases.remove(&key)?;
        self.checkpoint_turns.remove(&(lease.turn_at, key));
        if let Some(worker) = self.workers.get_mut(&lease.worker) {
            worker.held.remove(&key);
        }
        self.mark(key, SlotStatus::Pending);
        Some(lease)
    }

    pub(super) fn complete_lease(&mut self, key: Key) {
        let Some(lease) = self.end_lease(key) else { return };
        self.typical_trial += RECENCY * ((self.now - lease.began_at).as_secs_f64() - self.typical_trial);
        self.workers.entry(lease.worker).and_modify(|worker| worker.done += 1);
    }

    /// Ends a lease by the fault of its trial or its host, and gives the trial up if that keeps happening.
    pub(super) fn crash_lease(&mut self, host: &str, crash: &Crash) {
        let &Crash { key, reason: ref cause, ref log, retry } = crash;
        let Some(lease) = self.end_lease(key) else { return };
        if retry == Retry::OnOtherWorkers {
            return self.refuse(key, lease.worker, format!("{cause}, on {host}"));
        }
        let attempts = self.attempts.entry(key).or_default();
        attempts.crashed(host, &lease.gpus);
        let has_raised_before = retry == Retry::Elsewhere && attempts.raised(host);
        let crashes = attempts.crashes();
        let is_given_up = match retry {
            Retry::Never => true,
            Retry::Elsewhere => has_raised_before || !self.has_another_place(host, &lease),
            _ => crashes >= self.policy.max_attempts && !self.could_do_better_elsewhere(key, &lease.needs),
        };
        if !is_given_up {
            tracing::warn!(trial = %key, host, attempt = crashes, "a trial crashed: {cause}");
        } else {
            let reason = format!("{cause} (attempt {crashes}, on {host})");
            tracing::error!(trial = %key, "a trial has failed: {reason}");
            // `Failure` takes the two apart again.
            let reason = if log.is_empty() { reason } else { format!("{reason}\n{log}") };
            self.attempts.remove(&key);
            self.failures.insert(key, reason.clone());
            self.unstored_failures.push((key, reason));
            self.mark(key, SlotStatus::Failed);
        }
    }

    /// Keeps a worker from the campaigns that want this trial, until one of them is submitted again.
    fn refuse(&mut self, key: Key, worker: WorkerId, reason: String) {
        for share in self.campaigns.values_mut().filter(|share| share.demand.open_slot(key).is_some()) {
            if share.refusals.insert(worker, reason.clone()).is_none() {
                tracing::warn!(
                    campaign = share.demand.stored.name,
                    "a worker takes none of its trials: {reason}"
                );
            }
        }
    }

    /// Whether another host could run the trial, or other cards of this one.
    fn has_another_place(&self, host: &str, lease: &Lease) -> bool {
        let cards = self.workers.get(&lease.worker).into_iter().flat_map(|worker| &worker.info.capacity.gpus);
        let cards = cards.filter(|card| card.runs(lease.needs.executor)).count();
        (!lease.gpus.is_empty() && cards >= 2 * lease.gpus.len())
            || self.workers_away_from(host).any(|id| self.workers[&id].info.capacity.can_run(&lease.needs))
    }

    /// Gives a program the longest `timeout` of the campaigns that wait for its trial.
    pub(super) fn lengthen_timeout(&self, key: Key, trial: &mut Trial) {
        let Some(command) = trial.cell.command.as_mut().filter(|command| command.timeout.is_some()) else {
            return;
        };
        let timeouts = self.wanting(key).filter_map(|(demand, slot)| demand.grid.trial(slot).cell.command);
        let longest = timeouts.map(|other| other.timeout).max_by_key(|limit| limit.unwrap_or(Duration::MAX));
        *command = Command { timeout: longest.unwrap_or(command.timeout), ..Command::clone(command) }.into();
    }

    fn could_do_better_elsewhere(&self, key: Key, needs: &Needs) -> bool {
        let host = self.attempts.get(&key).and_then(Attempts::host_to_blame);
        host.is_some_and(|host| {
            self.workers_away_from(host).any(|id| self.workers[&id].info.capacity.can_run(needs))
        })
    }

    pub(super) fn remove_worker(&mut self, id: WorkerId) -> Option<Worker> {
        let worker = self.workers.remove(&id)?;
        self.vacancies.forget(id);
        self.departures.insert(id, Departure { sequence: worker.sequence, at: self.now });
        Some(worker)
    }

    pub(super) fn lose_worker(&mut self, id: WorkerId) {
        let Some(worker) = self.remove_worker(id) else { return };
        let (host, held) = (&worker.info.host, worker.held.len());
        tracing::warn!(worker = %worker.info.label(), host, trials = held, "lost a worker");
        for &key in &worker.held {
            if held == 1 {
                self.crash_lease(
                    host,
                    &Crash::new(key, "its worker died or went silent while it held only this trial"),
                );
            } else {
                self.end_lease(key);
                self.attempts.entry(key).or_default().lost_in_company();
            }
        }
    }

    pub(super) fn workers_away_from(&self, host: &str) -> impl Iterator<Item = WorkerId> {
        self.workers.values().filter(move |worker| worker.info.host != host).map(|worker| worker.info.id)
    }

    /// The trials that a worker holds and has no free thread for. One that has a thread counts as running even
    /// before the worker's next report says so.
    pub(super) fn queued_on(&self, worker: &Worker) -> impl Iterator<Item = Key> {
        let leases = worker.held.iter().filter_map(|&key| Some((key, self.leases.get(&key)?)));
        let (training, mut others): (Vec<_>, Vec<_>) =
            leases.partition(|(_, lease)| lease.progress.is_some());
        let mut room = worker.info.capacity.room();
        training.iter().for_each(|(_, lease)| room.take(&lease.needs, &lease.gpus));
        others.sort_by_key(|(_, lease)| lease.began_at);
        others.into_iter().filter_map(move |(key, lease)| {
            let is_queued = lease.needs.threads_on(&lease.gpus) > room.cpu.slots;
            room.take(&lease.needs, &lease.gpus);
            is_queued.then_some(key)
        })
    }

    pub(super) fn queued(&self) -> HashSet<Key> {
        self.workers.values().flat_map(|worker| self.queued_on(worker)).collect()
    }
}
