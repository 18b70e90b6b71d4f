//! How much memory a trial takes, and how large its checkpoint is.

use crate::checkpoint::HEADER_BYTES;
use crate::curve::Curve;

/// Covers the small allocations that no learner counts.
const SLACK_BYTES: usize = 4096;

/// Close upper bounds, in bytes. They place work, and never affect a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// All that a running trial holds, with one checkpoint of it. The dataset that it is given is not included.
    pub memory: u64,
    pub checkpoint: u64,
}

impl Footprint {
    /// That of a learner that holds so many `bytes` besides its curve, and saves so many `floats`.
    pub(crate) fn new(bytes: usize, floats: usize) -> Self {
        let checkpoint = HEADER_BYTES + size_of::<f32>() * (Curve::MAX_POINTS + floats);
        let memory = bytes + Curve::BYTES + SLACK_BYTES + checkpoint;
        Self { memory: memory as u64, checkpoint: checkpoint as u64 }
    }

    /// The same with more `bytes` of memory.
    pub(crate) fn and(self, bytes: usize) -> Self {
        Self { memory: self.memory + bytes as u64, ..self }
    }
}
