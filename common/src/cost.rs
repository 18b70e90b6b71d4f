//! Estimates of what a trial takes. They order and place work, and never affect a result.

use crate::cell::{Cell, Model};
use crate::outcome::CurvePoint;

// The engine's layout. `engine/tests/memory.rs` holds these to what it really allocates.
const TILE: u64 = 64;
const BLOCK: u64 = 64;
const TEST_SLICE: u64 = 64;
const MAX_CURVE_POINTS: u64 = 2700;
const FLOAT_BYTES: u64 = 4;
const LABEL_BYTES: u64 = 8;
const ROW_BYTES: u64 = TILE * FLOAT_BYTES;
const OUTPUT_BYTES: u64 = 17 * FLOAT_BYTES;
const BLOCK_BYTES: u64 = 32;
const MASK_BYTES: u64 = 16;
const TABLE_LEAST_WIDTH: usize = 257;
const TABLE_SAMPLES: u64 = 4;
const TABLE_BYTES: u64 = 8 * FLOAT_BYTES;
const CHECKPOINT_HEADER_BYTES: u64 = 80;
const SLACK_BYTES: u64 = 4096;

/// Roughly the samples that the default network needs on noiseless features.
const NOISELESS_SAMPLES: f64 = 50_000.0;

impl Cell {
    /// The expected work of one trial, in arbitrary units. Always finite and positive.
    pub fn cost(&self) -> f64 {
        let signal = 1.0 - 2.0 * self.delta;
        let samples = (NOISELESS_SAMPLES / (signal * signal)).min(self.max_samples as f64);
        self.weight_count() as f64 * samples.max(1.0)
    }

    /// A close upper bound on the memory that one running trial holds, with one checkpoint of it.
    pub fn memory_bytes(&self) -> u64 {
        let (d, batch) = (self.d as u64, self.batch as u64);
        let test_slice = (self.test_size as u64).min(TEST_SLICE);
        let weights_and_preactivations = (self.width as u64).div_ceil(TILE) * (d + 2 + batch) * ROW_BYTES;
        let batches = 2 * self.batch_bytes(batch) + self.batch_bytes(test_slice);
        let scratch = (batch + test_slice) * (ROW_BYTES + OUTPUT_BYTES);
        let source = self.block_count() * BLOCK_BYTES + (LABEL_BYTES << self.latents);
        let curve = MAX_CURVE_POINTS * size_of::<CurvePoint>() as u64;
        weights_and_preactivations
            + batches
            + self.table_bytes()
            + scratch
            + source
            + curve
            + self.checkpoint_bytes()
            + SLACK_BYTES
    }

    /// A close upper bound on the size of a trial's saved state.
    pub fn checkpoint_bytes(&self) -> u64 {
        CHECKPOINT_HEADER_BYTES + FLOAT_BYTES * (MAX_CURVE_POINTS + self.weight_count())
    }

    fn batch_bytes(&self, samples: u64) -> u64 {
        let d = self.d as u64;
        let features = match self.model {
            Model::Bsc => {
                let masks = self.block_count() * samples + samples.div_ceil(BLOCK) * d;
                masks * MASK_BYTES + samples.div_ceil(BLOCK) * ROW_BYTES
            }
            Model::Gaussian | Model::Uniform | Model::Rademacher => samples * d * FLOAT_BYTES,
        };
        features + samples * (LABEL_BYTES + self.latents as u64 * FLOAT_BYTES)
    }

    /// The partial sums from which a wide network is stepped on features that are floats.
    fn table_bytes(&self) -> u64 {
        if self.model == Model::Bsc || self.width < TABLE_LEAST_WIDTH {
            return 0;
        }
        let groups = (self.batch as u64).div_ceil(TABLE_SAMPLES);
        self.d as u64 * (groups * TABLE_BYTES + FLOAT_BYTES) + groups * 2 * ROW_BYTES
    }

    fn block_count(&self) -> u64 {
        self.d as u64 / BLOCK + self.latents as u64
    }

    fn weight_count(&self) -> u64 {
        (self.d as u64 + 2) * self.width as u64 + 1
    }
}
