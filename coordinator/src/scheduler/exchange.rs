//! Answering one report from a worker.

use std::collections::BTreeSet;

use latentsweep_common::{ExecutorKind, Key};

use super::{Crash, Holding, Instruction, Reply, Scheduler, Worker, WorkerId, WorkerReport};

impl Scheduler {
    /// Call [`Scheduler::settle`] first for each outcome that came with the report.
    pub(crate) fn exchange(&mut self, report: &WorkerReport) -> Reply {
        let mut reply = Reply::default();
        if !self.hear(report) {
            return reply;
        }
        let info = &report.worker;
        for crash in &report.crashes {
            if self.holder(crash.key) == Some(info.id) {
                self.crash_lease(&info.host, crash);
            }
        }
        for &key in &report.declined {
            if self.holder(key) == Some(info.id) {
                self.declined.insert(key);
            }
        }
        let holdings = if report.leaving { &[] } else { report.holdings.as_slice() };
        self.release_all_but(info.id, holdings);
        reply
            .orders
            .extend(holdings.iter().filter_map(|holding| Some((holding.key, self.review(report, holding)?))));
        reply.inquiries.extend(holdings.iter().filter_map(|holding| self.inquiry(holding)));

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
            tracing::info!(worker = %info.label(), host = info.host, threads = info.threads(), "a worker joined");
            Worker { info: info.clone(), sequence: 0, last_heard: self.now, held: BTreeSet::new(), done: 0 }
        });
        (worker.sequence, worker.last_heard) = (report.sequence, self.now);
        if worker.info != *info {
            worker.info = info.clone();
        }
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
    fn review(&mut self, report: &WorkerReport, holding: &Holding) -> Option<Instruction> {
        let (info, key) = (&report.worker, holding.key);
        match self.holder(key) {
            Some(holder) if holder != info.id => return Some(Instruction::Abandon),
            Some(_) => {}
            None => self.begin_lease(key, info.id, holding.budget, &holding.gpus),
        }
        if self.has_stalled(holding) {
            let cause = format!("it made no progress for {:?}", self.policy.stall);
            self.crash_lease(&info.host, &Crash::new(key, cause));
            return Some(Instruction::Abandon);
        }
        if self.wanted(key).is_none_or(|(demand, slot)| demand.grid.cell(slot).budget < holding.budget) {
            // The lease lasts until the worker lets go, so that nobody restarts the trial before it is saved.
            let may_be_wanted_later = self.unfinished(key).is_some();
            return Some(if may_be_wanted_later { Instruction::Suspend } else { Instruction::Abandon });
        }
        if let Some(order) = self.order_to_move(report, holding) {
            return Some(order);
        }
        let lease = self.leases.get_mut(&key)?;
        std::mem::take(&mut lease.owes_checkpoint).then_some(Instruction::Checkpoint)
    }

    fn inquiry(&self, holding: &Holding) -> Option<(Key, u64)> {
        holding.progress?;
        let least = self.wanting(holding.key).map(|(demand, slot)| demand.grid.cell(slot).budget).min()?;
        (least < holding.budget).then_some((holding.key, least))
    }

    fn has_stalled(&mut self, holding: &Holding) -> bool {
        let Some(lease) = self.leases.get_mut(&holding.key) else { return false };
        if holding.progress.is_none() || holding.progress != lease.progress {
            (lease.progress, lease.progressed_at) = (holding.progress, self.now);
        }
        // A user's program may rightly be silent for long, and has a timeout of its own.
        lease.needs.executor != ExecutorKind::Command && self.now - lease.progressed_at > self.policy.stall
    }
}
