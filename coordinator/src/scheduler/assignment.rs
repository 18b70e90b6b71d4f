//! Which trials a worker is given, and on which of its devices.
//!
//! GPUs are filled first, from the costly end of the queue. CPUs take what only they can run, and then the cheap end.

use std::{cell::OnceCell, iter::once, time::Duration};

use latentsweep_common::{Capacity, ExecutorKind, Key, Needs, Room, Space};

use super::{Scheduler, Share, WorkerId, WorkerReport, attempts::Attempts, demand::End, messages::Grant};

/// A trial with a large truth table is long as text, and a reply must fit in one message.
const TEXT_BYTES_PER_REPLY: usize = 2 << 20;
/// A trial that has been on a CPU for less than this may well end sooner than it could be moved.
const MOVE_AFTER: Duration = Duration::from_millis(500);
/// A GPU counts as idle while under this fraction of its slots is taken. Its trials share its speed, so on a
/// fuller one each is no faster than on a CPU.
const IDLE_BELOW: f64 = 0.25;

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
        let held = self.workers.get(&id).into_iter().flat_map(|worker| &worker.held);
        allotment.room.datasets.extend(held.filter_map(|key| self.leases.get(key)?.needs.dataset));

        let has_nothing_for_gpus = !capacity.gpus.is_empty() && self.fill_gpus(&mut allotment);
        if capacity.gpus.iter().any(|gpu| gpu.runs(ExecutorKind::Cuda)) {
            let idle = has_nothing_for_gpus.then(|| idle_part(&allotment.room, capacity));
            self.idle_gpus.insert(id, idle.unwrap_or_default());
        } else {
            self.idle_gpus.remove(&id);
        }
        self.fill_cpu(&mut allotment);
        allotment.grants
    }

    /// Whether a trial should be saved and stopped, so that an idle GPU can continue it.
    pub(super) fn should_move(&mut self, key: Key) -> bool {
        let stays = self.idle_gpus.is_empty() || self.is_left_to_cpus(key);
        let Some(lease) = self.leases.get_mut(&key).filter(|_| !stays) else { return false };
        let could_move = lease.needs.executor == ExecutorKind::Cuda && lease.gpus.is_empty();
        if could_move && !lease.is_moving && self.now - lease.began_at >= MOVE_AFTER {
            let mut rooms = self.idle_gpus.values_mut();
            if let Some((gpu, room)) = rooms.find_map(|room| Some((emptiest_gpu(room, &lease.needs)?, room)))
            {
                room.take(&lease.needs, &[gpu]);
                lease.is_moving = true;
            }
        }
        lease.is_moving
    }

    /// Returns whether it stopped because no trial is left that the worker's GPUs could take.
    fn fill_gpus(&mut self, allotment: &mut Allotment) -> bool {
        let capacity = &allotment.report.worker.capacity;
        while allotment.is_open() {
            let shareable = shareable_part(&allotment.room, capacity);
            let admits = |needs: &Needs| {
                let uses_gpus = match needs.executor {
                    ExecutorKind::Cuda => emptiest_gpu(&shareable, needs).is_some(),
                    _ => needs.gpus > 0,
                };
                uses_gpus && allotment.admits(needs)
            };
            let next = self.pick(allotment, End::Costly, admits, |key, _| !self.declined.contains(&key));
            let Some((campaign, key, needs)) = next else { return true };
            let gpus: Vec<_> = match needs.executor {
                ExecutorKind::Cuda => emptiest_gpu(&shareable, &needs).into_iter().collect(),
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

    fn fill_cpu(&mut self, allotment: &mut Allotment) {
        while allotment.is_open() && allotment.room.cpu.slots > 0 {
            let Some((campaign, key, needs)) = self.pick_for_cpu(allotment) else { break };
            // Smaller trials would take each thread as it came free, so the CPU gets nothing until this one fits.
            if needs.threads > allotment.room.cpu.slots || !self.assign(allotment, campaign, key, Vec::new())
            {
                break;
            }
        }
    }

    fn pick_for_cpu(&self, allotment: &Allotment) -> Option<(String, Key, Needs)> {
        let admits = |needs: &Needs| needs.gpus == 0 && allotment.admits(needs);
        if self.idle_gpus.is_empty() {
            return self.pick(allotment, End::Costly, admits, |_, _| true);
        }
        let has_exceptions = !self.declined.is_empty() || !self.attempts.is_empty();
        let suits_gpus = |needs: &Needs| needs.executor == ExecutorKind::Cuda;
        let awaits_gpu =
            |needs: &Needs| self.idle_gpus.values().any(|room| emptiest_gpu(room, needs).is_some());
        let only_for_cpus = self.pick(
            allotment,
            End::Costly,
            |needs| admits(needs) && (has_exceptions || !suits_gpus(needs)),
            |key, needs| !suits_gpus(needs) || self.is_left_to_cpus(key),
        );
        only_for_cpus.or_else(|| {
            self.pick(allotment, End::Cheap, |needs| admits(needs) && !awaits_gpu(needs), |_, _| true)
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
        let mut later = self.run_of(demand, slot);
        let (key, mut trial) = later.remove(0);
        self.lengthen_timeout(key, &mut trial);
        later.truncate(allotment.spare_holdings);
        allotment.spare_holdings -= later.len();
        allotment.room.take(&demand.grid.cell(slot).needs, &gpus);
        allotment.text_bytes += trial.to_string().len();
        allotment.is_isolated = self.must_run_alone(key);

        let served = self.served(&self.campaigns[&campaign]);
        self.served_level = self.served_level.max(served);
        self.campaigns.entry(campaign).and_modify(|share| share.served = served);
        for key in once(key).chain(later.iter().map(|(key, _)| *key)) {
            self.begin_lease(key, allotment.report.worker.id, trial.cell.max_samples, &gpus);
        }
        let later_thresholds = later.iter().map(|(_, trial)| trial.cell.threshold).collect();
        let has_checkpoint = self.checkpoints.contains(&key);
        allotment.grants.push(Grant { key, trial, gpus, has_checkpoint, later_thresholds });
        true
    }
}

/// `room`, without the GPUs that do not run the built-in trials.
fn shareable_part(room: &Room, capacity: &Capacity) -> Room {
    let gpus = room.gpus.iter().zip(&capacity.gpus);
    let gpus = gpus.map(|(&free, gpu)| if gpu.runs(ExecutorKind::Cuda) { free } else { Space::default() });
    Room { cpu: room.cpu, gpus: gpus.collect(), ..Room::default() }
}

/// The part of `room` that GPUs can fill and still count as idle.
fn idle_part(room: &Room, capacity: &Capacity) -> Room {
    let mut idle = shareable_part(room, capacity);
    for (free, gpu) in idle.gpus.iter_mut().zip(&capacity.gpus) {
        free.slots = free.slots.saturating_sub((f64::from(gpu.size.slots) * (1.0 - IDLE_BELOW)) as u32);
    }
    idle
}

/// Of the GPUs that have room to share with such a trial, the first with the most free slots.
fn emptiest_gpu(room: &Room, needs: &Needs) -> Option<u32> {
    let fitting =
        room.gpus.iter().enumerate().filter(|(_, free)| free.slots > 0 && free.memory >= needs.memory);
    let (position, _) = fitting.rev().max_by_key(|(_, free)| free.slots)?;
    room.has_memory_for(needs).then_some(position as u32)
}

fn empty_gpus(room: &Room, capacity: &Capacity, executor: ExecutorKind) -> impl Iterator<Item = u32> {
    let gpus = (0..).zip(room.gpus.iter().zip(&capacity.gpus));
    gpus.filter(move |(_, (free, gpu))| gpu.runs(executor) && free.slots >= gpu.size.slots.max(1))
        .map(|(position, _)| position)
}
