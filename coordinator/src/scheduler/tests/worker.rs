//! A worker that speaks as the real one does, and trains by counting.

use std::collections::BTreeMap;

use latentsweep_common::{Fact, Key, NUMERICS, Outcome, Trial};

use crate::scheduler::{Holding, Instruction, Reply, WorkerInfo, WorkerReport};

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
    Outcome { fact, numerics: NUMERICS }
}

#[derive(Clone)]
pub(super) struct Request {
    pub(super) report: WorkerReport,
    pub(super) outcomes: Vec<(Key, Outcome)>,
}

pub(super) struct Job {
    pub(super) trial: Trial,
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
    pub(super) sequence: u64,
    crashes: Vec<(Key, String)>,
}

impl Worker {
    pub(super) fn new(id: u64, host: &str, threads: u32) -> Self {
        let info = WorkerInfo { id, host: host.into(), threads, memory: 1 << 40, ..WorkerInfo::default() };
        Self { info, ..Self::default() }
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
        });
        let used: u64 = self.jobs.values().map(|job| job.trial.cell.memory_bytes()).sum();
        let report = WorkerReport {
            worker: self.info.clone(),
            sequence: self.sequence,
            holdings: holdings.collect(),
            crashes: std::mem::take(&mut self.crashes),
            wanted: self.info.threads as usize - self.jobs.len(),
            free_memory: self.info.memory - used,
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
        for grant in &reply.grants {
            let samples = checkpoints.get(&grant.key).copied().filter(|_| grant.has_checkpoint).unwrap_or(0);
            self.jobs.insert(grant.key, Job { trial: grant.trial.clone(), samples, order: None });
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
        self.crashes.push((key, "training panicked".into()));
    }
}
