//! Whether a built-in trial is better off on a GPU or on a CPU's thread, by the speeds that workers measure.
//!
//! A GPU's trials share its speed. One that has not been measured gets a single trial, which shows its speed.

use std::{collections::BTreeMap, time::Duration};

use latentsweep_common::{Capacity, Device, ExecutorKind, Needs, Room, Space};

use super::{Holding, Instruction, Scheduler, WorkerId, WorkerInfo, WorkerReport, leases::Lease};

/// Work that has lasted less than this may well end sooner than it could be moved, or a GPU be opened for it.
const MOVE_AFTER: Duration = Duration::from_millis(500);
/// A trial leaves a thread only for this many times its speed, so that it does not move to and fro.
const WORTH_MOVING: f64 = 1.5;
/// While every thread is busy, a GPU takes trials until each has only this much of a thread's speed.
const LEAST_SHARE: f64 = 0.25;
/// A GPU may take a trial this many steps further before it can save it.
const TURN_STEPS: f64 = 64.0;
/// The speed of a thread that has not been measured yet: that of a server's core on the default network.
const USUAL_THREAD_SPEED: u64 = 50_000_000_000;

/// The room that workers had left when they last found nothing more to take.
#[derive(Default)]
pub(super) struct Vacancies {
    /// Every worker whose GPUs run built-in trials is here, even if it has no room.
    pub(super) gpus: BTreeMap<WorkerId, Vacancy>,
    pub(super) threads: BTreeMap<WorkerId, Vacancy>,
    /// When there was last no work at all.
    pub(super) idle_at: Duration,
}

pub(super) struct Vacancy {
    /// A trial that has been stopped to move here waits for this room, though it has been promised away.
    room: Room,
    /// What is left for further moves.
    unpromised: Room,
}

impl From<Room> for Vacancy {
    fn from(room: Room) -> Self {
        Self { unpromised: room.clone(), room }
    }
}

/// The trials that a GPU is offered.
#[derive(Clone, Copy)]
pub(super) enum Offer {
    /// Those that it runs faster than a thread would.
    Gainful,
    /// Those for which no thread is free.
    LeftOver,
}

impl Vacancies {
    pub(super) fn forget(&mut self, worker: WorkerId) {
        self.gpus.remove(&worker);
        self.threads.remove(&worker);
    }
}

impl Scheduler {
    /// Takes the `room` of a worker whose GPUs have found nothing more to take, and else `None`.
    pub(super) fn note_idle_gpus(&mut self, worker: &WorkerInfo, room: Option<&Room>) {
        if worker.capacity.gpus.iter().any(|gpu| gpu.runs(ExecutorKind::Cuda)) {
            // The room may be meant for those trials.
            let has_movers = self.leases_of(worker.id).any(|lease| lease.is_moving && lease.gpus.is_empty());
            self.vacancies
                .gpus
                .insert(worker.id, room.filter(|_| !has_movers).cloned().unwrap_or_default().into());
        }
    }

    /// A worker also asks for trials that will queue for a thread, so its `room` does not say which are idle.
    pub(super) fn note_idle_threads(&mut self, worker: &WorkerInfo, room: &Room) {
        let threads = |lease: &Lease| if lease.is_moving { 1 } else { lease.needs.threads_on(&lease.gpus) };
        let mut idle = room.clone();
        idle.cpu.slots = worker.threads().saturating_sub(self.leases_of(worker.id).map(threads).sum());
        self.vacancies.threads.insert(worker.id, idle.into());
    }

    pub(super) fn leases_of(&self, worker: WorkerId) -> impl Iterator<Item = &Lease> {
        let held = self.workers.get(&worker).into_iter().flat_map(|worker| &worker.held);
        held.filter_map(|key| self.leases.get(key))
    }

    /// Which of a worker's GPUs should take such a trial, if any should.
    pub(super) fn gpu_for(
        &self,
        offer: Offer,
        needs: &Needs,
        capacity: &Capacity,
        room: &Room,
    ) -> Option<u32> {
        let (position, speed, is_empty) = self.fastest_gpu(needs, capacity, room)?;
        let suits = match offer {
            Offer::Gainful => speed > WORTH_MOVING * thread_speed(capacity),
            Offer::LeftOver => {
                (is_empty || speed > LEAST_SHARE * thread_speed(capacity))
                    && self.faster_thread(needs, speed, |vacancy| &vacancy.room).is_none()
            }
        };
        suits.then_some(position)
    }

    /// Whether `rival`'s threads should leave such a trial to an idle GPU.
    pub(super) fn awaits_gpu(&self, needs: &Needs, rival: &Capacity) -> bool {
        self.faster_gpu(needs, rival, |vacancy| &vacancy.room).is_some()
    }

    /// An idle GPU that would take such a trial, and run it well above the speed of one of `rival`'s threads.
    fn faster_gpu(
        &self,
        needs: &Needs,
        rival: &Capacity,
        room: fn(&Vacancy) -> &Room,
    ) -> Option<(WorkerId, u32)> {
        self.vacancies.gpus.iter().find_map(|(id, vacancy)| {
            let capacity = &self.workers.get(id)?.info.capacity;
            let (position, speed, _) = self.fastest_gpu(needs, capacity, room(vacancy))?;
            (speed > WORTH_MOVING * thread_speed(capacity).max(thread_speed(rival)))
                .then_some((*id, position))
        })
    }

    /// Whether any GPU is known to outrun one of `rival`'s threads. The costly trials are then for the GPUs.
    pub(super) fn has_fast_gpu(&self, rival: &Capacity) -> bool {
        let workers = self.vacancies.gpus.keys().filter_map(|id| self.workers.get(id));
        let gpus = workers.flat_map(|worker| &worker.info.capacity.gpus).chain(&rival.gpus);
        let mut speeds = gpus.filter_map(|gpu| gpu.speed);
        speeds.any(|speed| speed as f64 > WORTH_MOVING * thread_speed(rival))
    }

    /// How to stop a trial, if an idle device of the other kind would run it faster.
    pub(super) fn order_to_move(&mut self, report: &WorkerReport, holding: &Holding) -> Option<Instruction> {
        let (key, capacity) = (holding.key, &report.worker.capacity);
        let lease = self.leases.get(&key).filter(|lease| lease.needs.executor == ExecutorKind::Cuda)?;
        // A trial that is moving gets its order again, since the reply may have been lost.
        let (needs, is_moving) = (lease.needs, lease.is_moving);
        let order = if let Some(&position) = lease.gpus.first() {
            let (gpu, free) = capacity.gpus.iter().zip(&report.room.gpus).nth(position as usize)?;
            let speed = gpu.speed? as f64 / trials_on(gpu, free).max(1.0);
            if !is_moving {
                let worker = self.faster_thread(&needs, speed, |vacancy| &vacancy.unpromised)?;
                self.vacancies.threads.get_mut(&worker)?.unpromised.take(&needs, &[]);
            }
            // A thread may repeat what the GPU has done sooner than the GPU could save it.
            let steps = holding.progress.unwrap_or(0) as f64;
            if steps * speed < TURN_STEPS * thread_speed(capacity) {
                Instruction::Abandon
            } else {
                Instruction::Suspend
            }
        } else {
            if !is_moving {
                let has_lasted = holding.progress.is_some() && self.now - lease.began_at >= MOVE_AFTER;
                let may_move = has_lasted && !self.is_left_to_cpus(key);
                let (worker, position) =
                    may_move.then(|| self.faster_gpu(&needs, capacity, |vacancy| &vacancy.unpromised))??;
                self.vacancies.gpus.get_mut(&worker)?.unpromised.take(&needs, &[position]);
            }
            Instruction::Suspend
        };
        self.leases.get_mut(&key)?.is_moving = true;
        Some(order)
    }

    /// Of the GPUs with room for such a trial, the first that would give it the most speed, that speed, and
    /// whether it is empty.
    fn fastest_gpu(&self, needs: &Needs, capacity: &Capacity, room: &Room) -> Option<(u32, f64, bool)> {
        let may_open = self.now - self.vacancies.idle_at >= MOVE_AFTER;
        let gpus = capacity.gpus.iter().zip(&room.gpus).enumerate();
        let offers = gpus.filter_map(|(position, (gpu, free))| {
            let (trials, fits) = (trials_on(gpu, free), free.slots > 0 && free.memory >= needs.memory);
            let speed = match gpu.speed {
                Some(speed) => speed as f64 / (trials + 1.0),
                None if trials == 0.0 => f64::INFINITY,
                None => 0.0,
            };
            let is_ready = gpu.runs(ExecutorKind::Cuda) && (may_open || trials > 0.0);
            (fits && is_ready).then_some((position as u32, speed, trials == 0.0))
        });
        offers.rev().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| room.has_memory_for(needs))
    }

    /// A worker with an idle thread that would run such a trial at more than `speed`.
    fn faster_thread(&self, needs: &Needs, speed: f64, room: fn(&Vacancy) -> &Room) -> Option<WorkerId> {
        let mut idle = self.vacancies.threads.iter().map(|(id, vacancy)| (id, room(vacancy)));
        let (id, _) = idle.find(|(id, room)| {
            let capacity = self.workers.get(id).map(|worker| &worker.info.capacity);
            let is_faster = |capacity: &Capacity| thread_speed(capacity) > speed && capacity.can_run(needs);
            room.cpu.slots > 0 && room.has_memory_for(needs) && capacity.is_some_and(is_faster)
        })?;
        Some(*id)
    }
}

fn thread_speed(capacity: &Capacity) -> f64 {
    capacity.cpu.speed.unwrap_or(USUAL_THREAD_SPEED) as f64
}

fn trials_on(gpu: &Device, free: &Space) -> f64 {
    gpu.size.slots.saturating_sub(free.slots).into()
}
