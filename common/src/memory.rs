//! Estimates of what a trial takes. They order and place work, and never affect a result.

use crate::activation::Activation;
use crate::cell::{Cell, Model};
use crate::dataset::DatasetId;
use crate::features::Sizes;
use crate::outcome::CurvePoint;

// The engine's layout. `engine/tests/` holds these to what it really allocates.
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
const ODDS_BYTES: u64 = 67 * 8;
const MOMENT_BYTES: u64 = 12;
const TABLE_LEAST_WIDTH: usize = 257;
const TABLE_SAMPLES: u64 = 4;
const TABLE_BYTES: u64 = 8 * FLOAT_BYTES;
const FIRST_BATCH_SLICE: u64 = 64;
/// What a baseline's check holds for each feature, and for each feature and cluster.
const GROUPING_BYTES: [u64; 2] = [64, 32];
const BAND: u64 = 128;
const BAND_BYTES: u64 = BAND * FLOAT_BYTES;
const ENTRY_BYTES: u64 = 8;
/// What `adam` holds for each cell besides its values, at most, which is while it draws the split.
const CELL_BYTES: u64 = 56;
const PACKED_LINE_BYTES: u64 = 12;
/// A kept test sample's label, error and rank.
const RANKED_BYTES: u64 = 28;
const MAX_KEPT_TEST_BYTES: u64 = 48 << 20;
/// A kept test set is scored without a pause, so it may take only a fraction of a second.
const MAX_KEPT_TEST_PRODUCTS: u64 = 1 << 34;
const CHECKPOINT_HEADER_BYTES: u64 = 80;
const SLACK_BYTES: u64 = 4096;

impl Cell {
    /// A close upper bound on the memory that one running trial holds, with one checkpoint of it.
    pub fn memory_bytes(&self) -> u64 {
        let trainer = match self.trainer.name {
            "sgd" => self.sgd_bytes() + self.checkpoint_bytes(),
            "layerwise" => self.layerwise_bytes(),
            "spectral" | "covariance" => self.baseline_bytes(),
            "adam" => self.adam_bytes() + self.checkpoint_bytes(),
            _ => 0,
        };
        let source =
            self.block_count() * BLOCK_BYTES + self.d as u64 * MOMENT_BYTES + (LABEL_BYTES << self.latents);
        let curve = MAX_CURVE_POINTS * size_of::<CurvePoint>() as u64;
        trainer + source + curve + SLACK_BYTES
    }

    /// A close upper bound on the size of a trial's saved state.
    pub fn checkpoint_bytes(&self) -> u64 {
        CHECKPOINT_HEADER_BYTES + FLOAT_BYTES * (MAX_CURVE_POINTS + self.saved_floats())
    }

    /// Whether the test set is small enough to hold in memory, and large enough to gain by that.
    pub fn keeps_test_set(&self) -> bool {
        let (size, d) = (self.test_size as u64, self.d as u64);
        let products = size.saturating_mul((d + BLOCK) * self.width as u64);
        size > 2 * TEST_SLICE
            && self.whole_test_bytes() <= MAX_KEPT_TEST_BYTES
            && products <= MAX_KEPT_TEST_PRODUCTS
    }

    fn whole_test_bytes(&self) -> u64 {
        let features = match self.model {
            Model::Bsc => self.block_count() * PACKED_LINE_BYTES,
            _ => self.d as u64 * FLOAT_BYTES,
        };
        self.test_size as u64 * (features + RANKED_BYTES)
    }

    fn kept_test_bytes(&self) -> u64 {
        if self.keeps_test_set() { self.whole_test_bytes() } else { 0 }
    }

    fn sgd_bytes(&self) -> u64 {
        let (d, batch) = (self.d as u64, self.batch as u64);
        let test_slice = (self.test_size as u64).min(TEST_SLICE);
        let weights_and_preactivations = (self.width as u64).div_ceil(TILE) * (d + 2 + batch) * ROW_BYTES;
        let batches = 2 * self.batch_bytes(batch) + self.batch_bytes(test_slice);
        let scratch = (batch + test_slice) * (ROW_BYTES + OUTPUT_BYTES);
        weights_and_preactivations + batches + self.table_bytes() + scratch + self.kept_test_bytes()
    }

    /// The first step's gradient is gone before there is anything to put in a checkpoint.
    fn layerwise_bytes(&self) -> u64 {
        let tiles = (self.width as u64).div_ceil(TILE);
        let network = tiles * (self.d as u64 + 2) * ROW_BYTES;
        let pass = |samples, tiles| self.batch_bytes(samples) + samples * (tiles * ROW_BYTES + OUTPUT_BYTES);
        let first_step = network + pass(FIRST_BATCH_SLICE, tiles) + self.width as u64 * LABEL_BYTES;
        let test = pass((self.test_size as u64).min(TEST_SLICE), 1) + self.kept_test_bytes();
        network + pass(self.batch as u64, tiles) + test + first_step.max(self.checkpoint_bytes())
    }

    fn baseline_bytes(&self) -> u64 {
        let (d, batch) = (self.d as u64, self.batch as u64);
        let products = (d.div_ceil(TILE) * d + batch) * ROW_BYTES;
        let grouping = d * (GROUPING_BYTES[0] + GROUPING_BYTES[1] * self.latents as u64);
        products + self.batch_bytes(batch) + batch * d * FLOAT_BYTES + grouping + self.checkpoint_bytes()
    }

    /// The dataset as it arrives and as it is decoded, the trial's own copy of some of it, and the network.
    fn adam_bytes(&self) -> u64 {
        let DatasetId { bytes, cells, train_cells, classes, .. } = self.dataset_id();
        let (d, bands) = (self.d as u64, (self.width as u64).div_ceil(BAND));
        let used_cells = self.train_cells() as u64 + cells - train_cells;
        let copy = bytes.min(used_cells.saturating_mul(d * ENTRY_BYTES)) + cells * CELL_BYTES;
        let network = 3 * (bands * (d + 1 + classes) + classes.div_ceil(BAND)) * BAND_BYTES;
        let batch = used_cells.min(self.batch as u64) * (bands * BAND_BYTES + (classes + 2) * FLOAT_BYTES);
        let gradient = BLOCK.max(1 + classes) * BAND_BYTES;
        2 * bytes + copy + network + batch + gradient
    }

    fn dataset_id(&self) -> DatasetId {
        let empty = DatasetId::new(&[], 0, &[]);
        self.dataset.as_ref().map_or(empty, |dataset| dataset.id)
    }

    fn batch_bytes(&self, samples: u64) -> u64 {
        let d = self.d as u64;
        let features = match self.model {
            Model::Bsc => {
                let masks = self.block_count() * samples + samples.div_ceil(BLOCK) * d;
                masks * MASK_BYTES + self.block_count() * ODDS_BYTES + samples.div_ceil(BLOCK) * ROW_BYTES
            }
            // With a line of means and one of deviations.
            _ => (samples + 2) * d * FLOAT_BYTES,
        };
        features + samples * (LABEL_BYTES + self.latents as u64 * FLOAT_BYTES)
    }

    /// The partial sums from which a wide network is stepped on features that are floats.
    fn table_bytes(&self) -> u64 {
        if self.model == Model::Bsc || self.activation != Activation::Relu || self.width < TABLE_LEAST_WIDTH {
            return 0;
        }
        let groups = (self.batch as u64).div_ceil(TABLE_SAMPLES);
        self.d as u64 * (groups * TABLE_BYTES + FLOAT_BYTES) + groups * 2 * ROW_BYTES
    }

    fn block_count(&self) -> u64 {
        let (d, clusters) = (self.d as u64, self.latents as u64);
        let if_equal = (self.sizes == Sizes::Equal).then(|| clusters * d.div_ceil(clusters).div_ceil(BLOCK));
        if_equal.unwrap_or(u64::MAX).min(d / BLOCK + clusters)
    }

    /// What a trainer keeps, and visits for each sample: its weights, or a sum for each pair of features.
    fn saved_floats(&self) -> u64 {
        let d = self.d as u64;
        let weights = (d + 2) * self.width as u64 + 1;
        match self.trainer.name {
            "sgd" => weights,
            "layerwise" => weights + 1,
            // Each parameter has two moments, and each class a count.
            "adam" => {
                let (width, classes) = (self.width as u64, self.dataset_id().classes);
                3 * ((d + 1) * width + (width + 1) * classes) + 2 * classes
            }
            "spectral" | "covariance" => d * (d - 1) / 2 + 1,
            _ => 0,
        }
    }
}
