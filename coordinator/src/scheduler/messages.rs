//! What a worker and the scheduler say to each other.

use latentsweep_common::{Capacity, Key, Retry, Room};

pub(crate) type WorkerId = u64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerInfo {
    pub id: WorkerId,
    pub host: String,
    pub version: String,
    pub capacity: Capacity,
}

/// A worker's whole state, so that a lost report or reply needs no repair beyond the next report.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkerReport {
    pub(crate) worker: WorkerInfo,
    pub(crate) sequence: u64,
    pub(crate) holdings: Vec<Holding>,
    pub(crate) crashes: Vec<Crash>,
    /// Trials that a GPU has handed back for a CPU to run.
    pub(crate) declined: Vec<Key>,
    /// What it would have filled. The CPU's slots include those of trials that it fetches ahead.
    pub(crate) room: Room,
    /// How many more trials it can hold beyond `room`, as the later thresholds of its leases.
    pub(crate) spare_holdings: usize,
    pub(crate) leaving: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Holding {
    pub(crate) key: Key,
    pub(crate) budget: u64,
    /// `None` unless it is training.
    pub(crate) progress: Option<u64>,
    pub(crate) gpus: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Crash {
    pub(crate) key: Key,
    /// One line.
    pub(crate) reason: String,
    /// The end of what the trial's program printed.
    pub(crate) log: String,
    pub(crate) retry: Retry,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub(crate) orders: Vec<(Key, Instruction)>,
    pub(crate) grants: Vec<Grant>,
    /// Trials in training, each with a smaller budget under which some campaign waits for its outcome.
    pub(crate) inquiries: Vec<(Key, u64)>,
    pub(crate) idle: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instruction {
    Checkpoint,
    Suspend,
    Abandon,
}

#[derive(Clone, Debug)]
pub(crate) struct Grant {
    pub(crate) key: Key,
    /// As text, in which it travels.
    pub(crate) trial: String,
    /// Positions in the worker's capacity.
    pub(crate) gpus: Vec<u32>,
    pub(crate) has_checkpoint: bool,
    /// The next round of a race may train it further.
    pub(crate) may_continue: bool,
    /// The same trial under each of these is leased too.
    pub(crate) later_thresholds: Vec<f64>,
}

impl Crash {
    pub(crate) fn new(key: Key, reason: impl Into<String>) -> Self {
        Self { key, reason: reason.into(), log: String::new(), retry: Retry::Anywhere }
    }
}

impl WorkerInfo {
    /// The id as logs and tables show it.
    pub fn label(&self) -> String {
        format!("{:016x}", self.id)
    }

    pub fn threads(&self) -> u32 {
        self.capacity.cpu.size.slots
    }

    pub fn memory(&self) -> u64 {
        self.capacity.cpu.size.memory
    }

    pub fn simd(&self) -> &str {
        &self.capacity.cpu.model
    }
}
