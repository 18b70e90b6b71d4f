//! Which trials a worker is given, and on which of its devices.
//!
//! A fast GPU is filled first, from the costly end of the queue. CPUs then take what only they can run, and the
//! cheap end. `balance.rs` says what is fast.

use std::{cell::OnceCell, iter::once};

use latentsweep_common::{Capacity, ExecutorKind, Key, Needs, Room};

use super::{
    Scheduler, Share, WorkerId, WorkerReport, attempts::Attempts, balance::Offer, demand::End,
    messages::Grant,
};

/// A trial with a large truth table is long as text, and a reply must fit in one message.
const TEXT_BYTES_PER_REPLY: usize = 2 << 20;

/// The grants of one reply, as they are being chosen.
struct Allotment<'a> {
    report: &'a WorkerReport,
    room: Room,
    grants: Vec<Grant>,
    text_bytes: usize,
    spare_holdings: usize,
    /// It holds a trial that must run alone.
    is_isolated: bool,
    other_hosts: OnceCell<Vec<WorkerId>>,
}

impl Allotment<'_> {
    fn is_open(&self) -> bool {
        !self.is_isolated && self.text_bytes < TEXT_BYTES_PER_REPLY
    }

    fn admits(&self, needs: &Needs) -> bool {
        self.room.has_memory_for(needs) && self.report.worker.capacity.can_run(needs)
    }
}

impl Scheduler {
    pub(super) fn grant(&mut self, report: &WorkerReport) -> Vec<Grant> {
        let mut allotment = Allotment {
            report,
            room: report.room.clone(),
            grants: Vec::new(),
            text_bytes: 0,
            spare_holdings: report.spare_holdings,
            is_isolated: report.holdings.iter().any(|holding| self.must_run_alone(holding.key)),
            other_hosts: OnceCell::new(),
        };
        let (id, capacity) = (report.worker.id, &report.worker.capacity);
        allotment.room.datasets.extend(self.leases_of(id).filter_map(|lease| lease.needs.dataset));

        if self.is_idle() {
            self.vacancies.idle_at = self.now;
        }

        let gpus_are_free = !capacity.gpus.is_empty() && self.fill_gpus(&mut allotment, Offer::Gainful);
        self.vacancies.forget(id);
        self.note_idle_gpus(&report.worker, gpus_are_free.then_some(&allotment.room));
        if self.fill_cpu(&mut allotment) {
            self.note_idle_threads(&report.worker, &allotment.room);
        }
        let gpus_are_free = gpus_are_free && self.fill_gpus(&mut allotment, Offer::LeftOver);
        self.note_idle_gpus(&report.worker, gpus_are_free.then_some(&allotment.room));
        allotment.grants
    }

    /// Returns whether it stopped because no trial is left that the worker's GPUs should take.
    fn fill_gpus(&mut self, allotment: &mut Allotment, offer: Offer) -> bool {
        let capacity = &allotment.report.worker.capacity;
        // A GPU that may be slow must not hold up the longest trials.
        let end = if self.has_fast_gpu(capacity) { End::Costly } else { End::Cheap };
        while allotment.is_open() {
            let gpu_for = |needs: &Needs| self.gpu_for(offer, needs, capacity, &allotment.room);
            let admits = |needs: &Needs| {
                let uses_gpus = match needs.executor {
                    ExecutorKind::Cuda => gpu_for(needs).is_some(),
                    _ => needs.gpus > 0,
                };
                uses_gpus && allotment.admits(needs)
            };
            let next = self.pick(allotment, end, admits, |key, _| !self.declined.contains(&key));
            let Some((campaign, key, needs)) = next else { return true };
            let gpus: Vec<_> = match needs.executor {
                ExecutorKind::Cuda => gpu_for(&needs).into_iter().collect(),
                _ => {
                    let shunned = self.shunned_gpus(allotment.report, key, &needs);
                    let empty = empty_gpus(&allotment.room, capacity, needs.executor);
                    empty.filter(|gpu| !shunned.contains(gpu)).take(needs.gpus as usize).collect()
                }
            };
            // The trial whose turn it is needs whole GPUs, so they get nothing more until enough have emptied.
            if gpus.len() < needs.gpus as usize || !self.assign(allotment, campaign, key, gpus) {
                break;
            }
        }
        false
    }

    /// The worker's GPUs on which a program has crashed in this trial, unless that would leave it too few.
    fn shunned_gpus(&self, report: &WorkerReport, key: Key, needs: &Needs) -> Vec<u32> {
        let Some(attempts) = self.attempts.get(&key) else { return Vec::new() };
        let usable = (0..).zip(&report.worker.capacity.gpus).filter(|(_, gpu)| gpu.runs(needs.executor));
        let (shunned, others): (Vec<_>, Vec<_>) =
            usable.map(|(gpu, _)| gpu).partition(|&gpu| attempts.crashed_on_card(&report.worker.host, gpu));
        if others.len() < needs.gpus as usize { Vec::new() } else { shunned }
    }

    /// Returns whether it stopped because no trial is left that the worker's CPU should take.
    fn fill_cpu(&mut self, allotment: &mut Allotment) -> bool {
        while allotment.is_open() && allotment.room.cpu.slots > 0 {
            let Some((campaign, key, needs)) = self.pick_for_cpu(allotment) else { return true };
            // Smaller trials would take each thread as it came free, so the CPU gets nothing until this one fits.
            if needs.threads > allotment.room.cpu.slots || !self.assign(allotment, campaign, key, Vec::new())
            {
                break;
            }
        }
        false
    }

    fn pick_for_cpu(&self, allotment: &Allotment) -> Option<(String, Key, Needs)> {
        let admits = |needs: &Needs| needs.gpus == 0 && allotment.admits(needs);
        if self.vacancies.gpus.is_empty() {
            return self.pick(allotment, End::Costly, admits, |_, _| true);
        }
        let has_exceptions = !self.declined.is_empty() || !self.attempts.is_empty();
        let suits_gpus = |needs: &Needs| needs.executor == ExecutorKind::Cuda;
        let capacity = &allotment.report.worker.capacity;
        let end = if self.has_fast_gpu(capacity) { End::Cheap } else { End::Costly };
        let only_for_cpus = self.pick(
            allotment,
            End::Costly,
            |needs| admits(needs) && (has_exceptions || !suits_gpus(needs)),
            |key, needs| !suits_gpus(needs) || self.is_left_to_cpus(key),
        );
        only_for_cpus.or_else(|| {
            self.pick(allotment, end, |needs| admits(needs) && !self.awaits_gpu(needs, capacity), |_, _| true)
        })
    }

    /// A trial that has crashed may be barred from the host that has the GPU, so it does not wait for one either.
    pub(super) fn is_left_to_cpus(&self, key: Key) -> bool {
        self.declined.contains(&key) || self.attempts.contains_key(&key)
    }

    fn must_run_alone(&self, key: Key) -> bool {
        self.attempts.get(&key).is_some_and(Attempts::must_run_alone)
    }

    /// Whether a trial's earlier crashes allow this worker to have it.
    fn may_attempt(&self, allotment: &Allotment, key: Key, needs: &Needs) -> bool {
        let Some(attempts) = self.attempts.get(&key) else { return true };
        let host = &allotment.report.worker.host;
        let would_be_alone = allotment.report.holdings.is_empty() && allotment.grants.is_empty();
        let fits_elsewhere = || {
            let others = allotment.other_hosts.get_or_init(|| self.workers_away_from(host).collect());
            others.iter().any(|id| self.workers[id].info.capacity.can_run(needs))
        };
        (would_be_alone || !attempts.must_run_alone()) && !(attempts.doubts(host) && fits_elsewhere())
    }

    /// The next trial that passes both tests, from the campaign that is furthest behind its share.
    fn pick(
        &self,
        allotment: &Allotment,
        end: End,
        admits: impl Fn(&Needs) -> bool,
        suits: impl Fn(Key, &Needs) -> bool,
    ) -> Option<(String, Key, Needs)> {
        let suits = |key, needs: &Needs| suits(key, needs) && self.may_attempt(allotment, key, needs);
        // Running trials count for the time they are likely to take, or one campaign would fill every slot.
        let claim = |share: &Share| self.served(share) + share.load() * self.typical_trial;
        let is_offered =
            |share: &&Share| share.is_active() && !share.refusals.contains_key(&allotment.report.worker.id);
        let active = self.campaigns.values().filter(is_offered);
        let offers = active.filter_map(|share| Some((share, share.demand.next(end, &admits, suits)?)));
        let (Share { demand, .. }, slot) = offers.min_by(|(a, _), (b, _)| claim(a).total_cmp(&claim(b)))?;
        Some((demand.stored.name.clone(), demand.grid.key(slot), *demand.grid.cell(slot).needs))
    }

    /// The floor keeps a campaign that had nothing to offer from claiming all that it missed.
    fn served(&self, share: &Share) -> f64 {
        share.served.max(self.served_level - self.typical_trial)
    }

    /// Leases a trial that `campaign` offered. Returns whether it could.
    fn assign(&mut self, allotment: &mut Allotment, campaign: String, key: Key, gpus: Vec<u32>) -> bool {
        let Some((demand, slot)) = self.wanted(key) else { return false };
        let (mut later, may_continue) = (self.run_of(demand, slot), demand.may_continue(slot));
        let (key, mut trial) = later.remove(0);
        self.lengthen_timeout(key, &mut trial);
        later.truncate(allotment.spare_holdings);
        allotment.spare_holdings -= later.len();
        allotment.room.take(&demand.grid.cell(slot).needs, &gpus);
        let text = trial.to_string();
        allotment.text_bytes += text.len();
        allotment.is_isolated = self.must_run_alone(key);

        let served = self.served(&self.campaigns[&campaign]);
        self.served_level = self.served_level.max(served);
        self.campaigns.entry(campaign).and_modify(|share| share.served = served);
        for key in once(key).chain(later.iter().map(|(key, _)| *key)) {
            self.begin_lease(key, allotment.report.worker.id, trial.cell.max_samples, &gpus);
        }
        let later_thresholds = later.iter().map(|(_, trial)| trial.cell.threshold).collect();
        let has_checkpoint = self.checkpoints.contains(&key);
        allotment.grants.push(Grant {
            key,
            trial: text,
            gpus,
            has_checkpoint,
            may_continue,
            later_thresholds,
        });
        true
    }
}

fn empty_gpus(room: &Room, capacity: &Capacity, executor: ExecutorKind) -> impl Iterator<Item = u32> {
    let gpus = (0..).zip(room.gpus.iter().zip(&capacity.gpus));
    gpus.filter(move |(_, (free, gpu))| gpu.runs(executor) && free.slots >= gpu.size.slots.max(1))
        .map(|(position, _)| position)
}
