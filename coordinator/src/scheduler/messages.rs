//! What a worker and the scheduler say to each other.

use latentsweep_common::{Key, Trial};

pub(crate) type WorkerId = u64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerInfo {
    pub id: WorkerId,
    pub host: String,
    pub threads: u32,
    pub memory: u64,
    pub simd: String,
    pub version: String,
}

/// A worker's whole state, so that a lost report or reply needs no repair beyond the next report.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorkerReport {
    pub(crate) worker: WorkerInfo,
    pub(crate) sequence: u64,
    pub(crate) holdings: Vec<Holding>,
    pub(crate) crashes: Vec<(Key, String)>,
    pub(crate) wanted: usize,
    pub(crate) free_memory: u64,
    pub(crate) leaving: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Holding {
    pub(crate) key: Key,
    pub(crate) budget: u64,
    /// `None` unless it is training.
    pub(crate) progress: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub(crate) orders: Vec<(Key, Instruction)>,
    pub(crate) grants: Vec<Grant>,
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
    pub(crate) trial: Trial,
    pub(crate) has_checkpoint: bool,
}

impl WorkerInfo {
    /// The id as logs and tables show it.
    pub fn label(&self) -> String {
        format!("{:016x}", self.id)
    }
}
