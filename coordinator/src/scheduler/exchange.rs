//! Answering one report from a worker.

use std::{cell::OnceCell, collections::BTreeSet};

use latentsweep_common::Key;

use super::{
    Holding, Instruction, Reply, Scheduler, Share, Worker, WorkerId, WorkerInfo, WorkerReport,
    attempts::Attempts, messages::Grant,
};

/// A trial with a large truth table is long as text, and a reply must fit in one message.
const TEXT_BYTES_PER_REPLY: usize = 2 << 20;

impl Scheduler {
    /// Call [`Scheduler::settle`] first for each outcome that came with the report.
    pub(crate) fn exchange(&mut self, report: &WorkerReport) -> Reply {
        let mut reply = Reply::default();
        if !self.hear(report) {
            return reply;
        }
        let info = &report.worker;
        for (key, cause) in &report.crashes {
            if self.holder(*key) == Some(info.id) {
                self.crash_lease(*key, &info.host, cause);
            }
        }
        let holdings = if report.leaving { &[] } else { report.holdings.as_slice() };
        self.release_all_but(info.id, holdings);
        reply
            .orders
            .extend(holdings.iter().filter_map(|holding| Some((holding.key, self.review(info, holding)?))));

        if report.leaving {
            tracing::info!(worker = %info.label(), host = info.host, "a worker left");
            self.remove_worker(info.id);
        } else if self.now >= self.grace_ends {
            reply.grants = self.grant(report);
        }
        reply.idle = self.is_idle();
        reply
    }

    /// Notes that the worker is alive. False if the report is late or doubled, and so says nothing current.
    fn hear(&mut self, report: &WorkerReport) -> bool {
        let info = &report.worker;
        let present = self.workers.get(&info.id).map(|worker| worker.sequence);
        let latest = present.or_else(|| self.departures.get(&info.id).map(|departure| departure.sequence));
        if report.sequence <= latest.unwrap_or(0) {
            return false;
        }
        if self.departures.remove(&info.id).is_some() {
            // It was only out of reach, so what it still holds did not kill it.
            for holding in &report.holdings {
                self.attempts.remove(&holding.key);
            }
        }
        let worker = self.workers.entry(info.id).or_insert_with(|| {
            tracing::info!(worker = %info.label(), host = info.host, threads = info.threads, "a worker joined");
            Worker { info: info.clone(), sequence: 0, last_heard: self.now, held: BTreeSet::new(), done: 0 }
        });
        (worker.sequence, worker.last_heard) = (report.sequence, self.now);
        true
    }

    fn holder(&self, key: Key) -> Option<WorkerId> {
        self.leases.get(&key).map(|lease| lease.worker)
    }

    /// What a worker does not list, it has handed back or never received.
    fn release_all_but(&mut self, worker: WorkerId, holdings: &[Holding]) {
        let listed: BTreeSet<_> = holdings.iter().map(|holding| holding.key).collect();
        let held = self.workers.get(&worker).map(|worker| &worker.held - &listed);
        for key in held.unwrap_or_default() {
            self.end_lease(key);
        }
    }

    /// Decides what becomes of one trial that a worker says it holds.
    fn review(&mut self, info: &WorkerInfo, holding: &Holding) -> Option<Instruction> {
        let key = holding.key;
        match self.holder(key) {
            Some(holder) if holder != info.id => return Some(Instruction::Abandon),
            Some(_) => {}
            None => self.begin_lease(key, info.id, holding.budget),
        }
        if self.has_stalled(holding) {
            let cause = format!("it made no progress for {:?}", self.policy.stall);
            self.crash_lease(key, &info.host, &cause);
            return Some(Instruction::Abandon);
        }
        if self.wanted(key).is_none_or(|(demand, slot)| demand.grid.cell(slot).budget < holding.budget) {
            // The lease lasts until the worker lets go, so that nobody restarts the trial before it is saved.
            let may_be_wanted_later = self.unfinished(key).is_some();
            return Some(if may_be_wanted_later { Instruction::Suspend } else { Instruction::Abandon });
        }
        let lease = self.leases.get_mut(&key)?;
        std::mem::take(&mut lease.owes_checkpoint).then_some(Instruction::Checkpoint)
    }

    fn has_stalled(&mut self, holding: &Holding) -> bool {
        let Some(lease) = self.leases.get_mut(&holding.key) else { return false };
        if holding.progress.is_none() || holding.progress != lease.progress {
            (lease.progress, lease.progressed_at) = (holding.progress, self.now);
        }
        self.now - lease.progressed_at > self.policy.stall
    }

    fn grant(&mut self, report: &WorkerReport) -> Vec<Grant> {
        let info = &report.worker;
        let must_run_alone =
            |scheduler: &Self, key| scheduler.attempts.get(&key).is_some_and(Attempts::must_run_alone);
        let mut grants = Vec::new();
        if report.holdings.iter().any(|holding| must_run_alone(self, holding.key)) {
            return grants;
        }
        let mut memory = report.free_memory;
        let memory_elsewhere = OnceCell::new();
        let mut text_bytes = 0;
        while grants.len() < report.wanted && text_bytes < TEXT_BYTES_PER_REPLY {
            let is_empty = report.holdings.is_empty() && grants.is_empty();
            let suits = |scheduler: &Self, key, needed| {
                let fits_elsewhere = || {
                    needed <= *memory_elsewhere.get_or_init(|| scheduler.largest_memory_away_from(&info.host))
                };
                scheduler.attempts.get(&key).is_none_or(|attempts| {
                    (is_empty || !attempts.must_run_alone())
                        && !(attempts.doubts(&info.host) && fits_elsewhere())
                })
            };
            let Some(key) = self.pick(memory, suits) else { break };
            let Some((demand, slot)) = self.wanted(key) else { break };
            let trial = demand.grid.trial(slot);
            memory = memory.saturating_sub(demand.grid.cell(slot).memory);
            self.begin_lease(key, info.id, trial.cell.max_samples);
            text_bytes += trial.to_string().len();
            grants.push(Grant { key, trial, has_checkpoint: self.checkpoints.contains(&key) });
            if must_run_alone(self, key) {
                break;
            }
        }
        grants
    }

    /// The next trial that suits the worker, from the campaign that is furthest behind its share.
    fn pick(&mut self, memory: u64, suits: impl Fn(&Self, Key, u64) -> bool) -> Option<Key> {
        let suits = |key, needed| suits(self, key, needed);
        // The floor keeps a campaign that had nothing to offer from claiming all that it missed.
        let served = |share: &Share| share.served.max(self.served_level - self.typical_trial);
        // Running trials count for the time they are likely to take, or one campaign would fill every thread.
        let claim = |share: &Share| served(share) + share.load() * self.typical_trial;
        let active = self.campaigns.values().filter(|share| share.is_active());
        let offers = active.filter_map(|share| Some((share, share.demand.next(memory, suits)?)));
        let (share, slot) = offers.min_by(|(a, _), (b, _)| claim(a).total_cmp(&claim(b)))?;

        let (name, key, served) =
            (share.demand.stored.name.clone(), share.demand.grid.key(slot), served(share));
        self.served_level = self.served_level.max(served);
        self.campaigns.entry(name).and_modify(|share| share.served = served);
        Some(key)
    }
}
