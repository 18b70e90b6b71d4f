//! How much of a card's memory a replica takes, and how far ahead that lets it work.

use latentsweep_common::{Cell, Model};
use latentsweep_engine::BlockConstants;

use crate::job::{FLIPS_BYTES, FLOATS_BYTES, ROW_BYTES, SIDE};

/// The most steps or slices in one job.
pub(crate) const MAX_BATCHES: usize = 64;

/// The most blocks of features that a job draws, unless one batch has more. A tile takes its blocks one after
/// another, so this bounds both a job's memory and the time for which it keeps the other replicas waiting.
const MAX_DRAWN_BLOCKS: usize = 768;

/// The tiles of a test that are enough to fill a large card.
const MAX_TESTED_TILES: usize = 512;

/// An activation's coefficients, and what the allocator adds to each buffer.
const SLACK_BYTES: usize = 8192;

/// A close upper bound on the device memory that one trial of `cell` holds.
pub fn device_bytes(cell: &Cell) -> u64 {
    let Layout { latents, features, preactivations, pulls, open_sums, .. } = Layout::of(cell);
    let network = (cell.width.div_ceil(SIDE) * (cell.d + 2) + 1) * ROW_BYTES;
    let constants = cell.most_blocks() * (size_of::<BlockConstants>() + SIDE * size_of::<u64>())
        + cell.d * size_of::<[f32; 2]>()
        + (size_of::<f64>() << cell.latents);
    (network + constants + latents + features + preactivations + pulls + open_sums + SLACK_BYTES) as u64
}

/// The most batches in a replica's jobs, and the bytes of the buffers that training and tests use in turn.
pub(crate) struct Layout {
    pub(crate) steps: usize,
    pub(crate) slices: usize,
    pub(crate) latents: usize,
    pub(crate) features: usize,
    pub(crate) preactivations: usize,
    pub(crate) pulls: usize,
    pub(crate) open_sums: usize,
}

impl Layout {
    pub(crate) fn of(cell: &Cell) -> Self {
        let (tiles, groups, blocks) =
            (cell.width.div_ceil(SIDE), cell.batch.div_ceil(SIDE), cell.most_blocks());
        let steps = (MAX_DRAWN_BLOCKS / (groups * blocks)).clamp(1, MAX_BATCHES);
        let slices = (MAX_DRAWN_BLOCKS / blocks).min(MAX_TESTED_TILES / tiles).clamp(1, MAX_BATCHES);
        let slices = slices.min(cell.test_size.div_ceil(SIDE));
        let (drawn_groups, has_floats) = (slices.max(steps * groups), cell.model != Model::Bsc);
        Self {
            steps,
            slices,
            latents: drawn_groups * SIDE * size_of::<u32>(),
            features: drawn_groups * blocks * if has_floats { FLOATS_BYTES } else { FLIPS_BYTES },
            preactivations: slices.max(groups) * tiles * SIDE * ROW_BYTES,
            pulls: cell.batch * size_of::<f32>(),
            open_sums: if has_floats && groups > 1 { tiles * (cell.d + blocks) * ROW_BYTES } else { 0 },
        }
    }
}
