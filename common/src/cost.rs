//! Estimates of what a trial takes. They order and place work, and never affect a result.

use crate::cell::Cell;

const FLOAT_BYTES: u64 = 4;

/// Roughly the samples that the default network needs on noiseless features.
const NOISELESS_SAMPLES: f64 = 50_000.0;

impl Cell {
    /// The expected work of one trial, in arbitrary units. Always finite and positive.
    pub fn cost(&self) -> f64 {
        let signal = 1.0 - 2.0 * self.delta;
        let samples = (NOISELESS_SAMPLES / (signal * signal)).min(self.max_samples as f64);
        self.weight_count() as f64 * samples.max(1.0)
    }

    /// The memory that one running trial holds, with a copy of its weights for a checkpoint.
    pub fn memory_bytes(&self) -> u64 {
        let per_sample = (self.d + self.width) as u64;
        2 * self.checkpoint_bytes() + FLOAT_BYTES * self.batch as u64 * per_sample
    }

    /// The size of a trial's saved state.
    pub fn checkpoint_bytes(&self) -> u64 {
        FLOAT_BYTES * self.weight_count()
    }

    fn weight_count(&self) -> u64 {
        (self.d as u64 + 2) * self.width as u64 + 1
    }
}
