//! A worker that speaks as the real one does, and trains by counting.

use std::collections::BTreeMap;

use latentsweep_common::{Capacity, Device, ExecutorKind, Fact, Key, Outcome, Space, Trial};

use crate::scheduler::{Crash, Holding, Instruction, Reply, WorkerInfo, WorkerReport};

pub(super) const THREAD_SPEED: u64 = 1 << 30;

/// The samples after which a trial reaches its threshold: from 1,000 to 4,900.
pub(super) fn samples_needed(key: Key) -> u64 {
    1000 + 100 * u64::from(key.0[0] % 40)
}

pub(super) fn true_outcome(key: Key, budget: u64) -> Outcome {
    let samples = samples_needed(key);
    let fact = if samples <= budget {
        Fact::Reached { samples, loss: 0.01 }
    } else {
        Fact::Survived { samples: budget }
    };
    Outcome::new(fact)
}

fn device(executor: ExecutorKind, slots: u32) -> Device {
    Device {
        executors: vec![executor],
        size: Space { slots, memory: 1 << 40 },
        speed: Some(THREAD_SPEED),
        ..Device::default()
    }
}

#[derive(Clone)]
pub(super) struct Request {
    pub(super) report: WorkerReport,
    pub(super) outcomes: Vec<(Key, Outcome)>,
}

pub(super) struct Job {
    pub(super) trial: Trial,
    pub(super) gpus: Vec<u32>,
    samples: u64,
    order: Option<Instruction>,
}

#[derive(Default)]
pub(super) struct Worker {
    pub(super) info: WorkerInfo,
    pub(super) jobs: BTreeMap<Key, Job>,
    pub(super) outcomes: Vec<(Key, Outcome)>,
    /// Checkpoints to upload, with their samples.
    pub(super) saves: Vec<(Key, u64)>,
    pub(super) leaving: bool,
    /// It asks for nothing for its CPU.
    pub(super) is_busy: bool,
    pub(super) sequence: u64,
    pub(super) crashes: Vec<Crash>,
    pub(super) declined: Vec<Key>,
}

impl Worker {
    /// With no `threads`, it has one and is busy.
    pub(super) fn new(id: u64, host: &str, threads: u32) -> Self {
        let capacity = Capacity { cpu: device(ExecutorKind::Cpu, threads.max(1)), gpus: Vec::new() };
        Self {
            info: WorkerInfo { id, host: host.into(), capacity, ..WorkerInfo::default() },
            is_busy: threads == 0,
            ..Self::default()
        }
    }

    /// Adds a GPU that is as fast as that many `threads`, if it has been measured.
    pub(super) fn with_gpu(mut self, slots: u32, threads: Option<f64>) -> Self {
        let speed = threads.map(|threads| (threads * THREAD_SPEED as f64) as u64);
        self.info.capacity.gpus.push(Device { speed, ..device(ExecutorKind::Cuda, slots) });
        self
    }

    pub(super) fn cpu(&mut self) -> &mut Space {
        &mut self.info.capacity.cpu.size
    }

    pub(super) fn keys(&self) -> Vec<Key> {
        self.jobs.keys().copied().collect()
    }

    pub(super) fn request(&mut self) -> Request {
        self.sequence += 1;
        let holdings = self.jobs.iter().map(|(&key, job)| Holding {
            key,
            budget: job.trial.cell.max_samples,
            progress: Some(job.samples),
            gpus: job.gpus.clone(),
        });
        let mut room = self.info.capacity.room();
        self.jobs.values().for_each(|job| room.take(&job.trial.cell.needs(), &job.gpus));
        if self.is_busy {
            room.cpu.slots = 0;
        }
        let report = WorkerReport {
            spare_holdings: 0,
            worker: self.info.clone(),
            sequence: self.sequence,
            holdings: holdings.collect(),
            crashes: std::mem::take(&mut self.crashes),
            declined: std::mem::take(&mut self.declined),
            room,
            leaving: self.leaving,
        };
        Request { report, outcomes: self.outcomes.clone() }
    }

    /// Takes in the reply to its latest request.
    pub(super) fn accept(&mut self, reply: &Reply, checkpoints: &BTreeMap<Key, u64>) {
        self.outcomes.clear();
        for &(key, order) in &reply.orders {
            if order == Instruction::Abandon {
                self.jobs.remove(&key);
            } else {
                self.jobs.entry(key).and_modify(|job| job.order = Some(order));
            }
        }
        for &(key, budget) in &reply.inquiries {
            let has_survived = self.jobs.get(&key).is_some_and(|job| job.samples > budget);
            self.outcomes.extend(has_survived.then(|| (key, true_outcome(key, budget))));
        }
        for grant in &reply.grants {
            let samples = checkpoints.get(&grant.key).copied().filter(|_| grant.has_checkpoint).unwrap_or(0);
            self.jobs.insert(
                grant.key,
                Job { trial: grant.trial(), gpus: grant.gpus.clone(), samples, order: None },
            );
        }
    }

    /// Takes each trial up to `samples` further, and returns the samples that it used in all.
    pub(super) fn train(&mut self, samples: u64) -> u64 {
        let mut used = 0;
        self.jobs.retain(|&key, job| {
            let outcome = true_outcome(key, job.trial.cell.max_samples);
            let left = outcome.fact.samples().saturating_sub(job.samples);
            used += samples.min(left);
            if left <= samples {
                self.outcomes.push((key, outcome));
                return false;
            }
            job.samples += samples;
            let order = job.order.take();
            self.saves.extend(order.map(|_| (key, job.samples)));
            order != Some(Instruction::Suspend)
        });
        used
    }

    pub(super) fn finish_all(&mut self) {
        self.train(u64::MAX);
    }

    pub(super) fn finish(&mut self, key: Key) {
        let job = self.jobs.remove(&key).unwrap();
        self.outcomes.push((key, true_outcome(key, job.trial.cell.max_samples)));
    }

    pub(super) fn crash(&mut self, key: Key) {
        self.jobs.remove(&key).unwrap();
        self.crashes.push(Crash::new(key, "training panicked"));
    }
}

impl crate::scheduler::messages::Grant {
    pub(super) fn trial(&self) -> Trial {
        self.trial.parse().unwrap()
    }
}
