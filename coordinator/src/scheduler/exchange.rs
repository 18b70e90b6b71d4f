//! Answering one report from a worker.

use std::{collections::BTreeSet, time::Duration};

use latentsweep_common::Key;

use super::{
    Holding, Instruction, Reply, Report, Scheduler, Share, Worker, WorkerId, WorkerInfo, attempts::Attempts,
    messages::Grant,
};

/// How much unused checkpoint rate may be saved up and spent at once.
const CHECKPOINT_BURST: Duration = Duration::from_secs(1);

impl Scheduler {
    /// Call [`Scheduler::settle`] first for each outcome that came with the report.
    pub(crate) fn exchange(&mut self, report: &Report) -> Reply {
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
            self.workers.remove(&info.id);
        } else if self.now >= self.grace_ends {
            reply.grants = self.grant(report);
        }
        reply.idle = self.is_idle();
        reply
    }

    /// Notes that the worker is alive. False if the report is late or doubled, and so says nothing current.
    fn hear(&mut self, report: &Report) -> bool {
        let info = &report.worker;
        let worker = self.workers.entry(info.id).or_insert_with(|| {
            tracing::info!(worker = %info.label(), host = info.host, threads = info.threads, "a worker joined");
            Worker { info: info.clone(), sequence: 0, last_heard: self.now, held: BTreeSet::new(), done: 0 }
        });
        let is_current = report.sequence > worker.sequence;
        worker.sequence = worker.sequence.max(report.sequence);
        worker.last_heard = self.now;
        is_current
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
        let holder = self.holder(key);
        if holder.is_some_and(|holder| holder != info.id) {
            return Some(Instruction::Abandon);
        }
        let Some(wanted) = self.wanted(key).filter(|wanted| wanted.trial.cell.max_samples >= holding.budget)
        else {
            // The lease lasts until the worker lets go, so that nobody restarts the trial before it is saved.
            let may_be_wanted_later =
                self.campaigns.values().any(|share| share.demand.open_slot(key).is_some());
            return Some(if may_be_wanted_later { Instruction::Suspend } else { Instruction::Abandon });
        };
        if holder.is_none() {
            self.begin_lease(key, info.id, &wanted, holding.budget);
        }
        if self.has_stalled(holding) {
            let cause = format!("it made no progress for {:?}", self.policy.stall);
            self.crash_lease(key, &info.host, &cause);
            return Some(Instruction::Abandon);
        }
        (holding.progress.is_some() && self.order_checkpoint(key)).then_some(Instruction::Checkpoint)
    }

    fn has_stalled(&mut self, holding: &Holding) -> bool {
        let Some(lease) = self.leases.get_mut(&holding.key) else { return false };
        if holding.progress.is_none() || holding.progress != lease.progress {
            (lease.progress, lease.progressed_at) = (holding.progress, self.now);
        }
        self.now - lease.progressed_at > self.policy.stall
    }

    /// Whether this trial's turn has come. When the byte rate is too low for the interval, all trials wait
    /// longer alike, and turns are spread out so that trials which began together do not save together.
    fn order_checkpoint(&mut self, key: Key) -> bool {
        let Some(lease) = self.leases.get_mut(&key) else { return false };
        let time_for =
            |bytes: u64| Duration::from_secs_f64(bytes as f64 / self.policy.checkpoint_rate as f64);
        let interval = self.policy.checkpoint_interval.max(time_for(self.leased_checkpoint_bytes));
        let is_due = self.now - lease.checkpointed_at >= interval && self.now >= self.checkpoints_paid_at;
        if is_due {
            lease.checkpointed_at = self.now;
            let start = self.checkpoints_paid_at.max(self.now.saturating_sub(CHECKPOINT_BURST));
            self.checkpoints_paid_at = start + time_for(lease.checkpoint_bytes);
        }
        is_due
    }

    fn grant(&mut self, report: &Report) -> Vec<Grant> {
        let info = &report.worker;
        let must_run_alone =
            |scheduler: &Self, key| scheduler.attempts.get(&key).is_some_and(Attempts::must_run_alone);
        let mut grants = Vec::new();
        if report.holdings.iter().any(|holding| must_run_alone(self, holding.key)) {
            return grants;
        }
        let mut memory = report.free_memory;
        while grants.len() < report.wanted {
            let is_empty = report.holdings.is_empty() && grants.is_empty();
            let Some(key) = self.pick(info, memory, is_empty) else { break };
            let Some(wanted) = self.wanted(key) else { break };
            memory = memory.saturating_sub(wanted.memory);
            self.begin_lease(key, info.id, &wanted, wanted.trial.cell.max_samples);
            grants.push(Grant { key, trial: wanted.trial, has_checkpoint: self.checkpoints.contains(&key) });
            if must_run_alone(self, key) {
                break;
            }
        }
        grants
    }

    /// The next trial that suits the worker, from the campaign that is furthest behind its share.
    fn pick(&mut self, info: &WorkerInfo, memory: u64, is_empty: bool) -> Option<Key> {
        let suits = |key, needed| {
            self.attempts.get(&key).is_none_or(|attempts| {
                let is_doubted =
                    attempts.doubted_host() == Some(&info.host) && self.has_other_host(&info.host, needed);
                !is_doubted && (is_empty || !attempts.must_run_alone())
            })
        };
        // The floor keeps a campaign that was new, paused or blocked from claiming all that it missed.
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
