//! The kernels, and the structs that they read. `kernels/job.cuh` declares the same structs and explains them.

use bytemuck::{Pod, Zeroable};

/// The most units in a tile, features in a block and samples in a group.
pub(crate) const SIDE: usize = 64;
pub(crate) const ROW_BYTES: usize = SIDE * size_of::<f32>();
pub(crate) const FLIPS_BYTES: usize = (2 * SIDE + 1) * size_of::<u64>();
pub(crate) const FLOATS_BYTES: usize = 2 * SIDE * ROW_BYTES;

/// Of memory on the device.
pub(crate) type Address = u64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Draw,
    Sweep,
    Score,
}

impl Kernel {
    pub(crate) const ALL: [Self; 3] = [Self::Draw, Self::Sweep, Self::Score];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Draw => "draw",
            Self::Sweep => "sweep",
            Self::Score => "score",
        }
    }

    /// In each block.
    pub(crate) fn threads(self) -> u32 {
        match self {
            Self::Draw | Self::Sweep => 128,
            Self::Score => 256,
        }
    }

    /// The size of the struct that a block's threads share.
    pub(crate) fn shared_bytes(self) -> u32 {
        match self {
            Self::Draw => 35_336,
            Self::Sweep => 49_920,
            Self::Score => 4_864,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Training = 1,
    Test = 2,
}

pub(crate) enum Model {
    Bsc,
    Gaussian,
    Uniform,
    Rademacher,
}

pub(crate) enum Activation {
    Relu,
    Tanh,
    Polynomial,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) first: u32,
    pub(crate) count: u32,
    pub(crate) cluster: u32,
    pub(crate) first_digit: u32,
    pub(crate) digit_count: u32,
    pub(crate) polarity: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Job {
    pub(crate) blocks: Address,
    pub(crate) digits: Address,
    pub(crate) moments: Address,
    pub(crate) labels: Address,
    pub(crate) polynomial: Address,
    pub(crate) network: Address,
    pub(crate) latents: Address,
    pub(crate) features: Address,
    pub(crate) preactivations: Address,
    pub(crate) pulls: Address,
    pub(crate) open_sums: Address,
    pub(crate) errors: Address,

    pub(crate) seed: u64,
    pub(crate) first_batch: u64,
    pub(crate) pull_per_error: f64,
    pub(crate) purpose: u32,
    pub(crate) batches: u32,
    pub(crate) samples: u32,
    pub(crate) last_samples: u32,
    pub(crate) d: u32,
    pub(crate) width: u32,
    pub(crate) block_count: u32,
    pub(crate) label_count: u32,
    pub(crate) model: u32,
    pub(crate) activation: u32,
    pub(crate) terms: u32,
    pub(crate) is_tabled: u32,
}

impl Job {
    pub(crate) fn tile_count(&self) -> u32 {
        self.width.div_ceil(SIDE as u32)
    }

    /// The values that it writes to `errors`.
    pub(crate) fn error_count(&self) -> usize {
        let (batches, is_test) = (self.batches as usize, self.purpose == Purpose::Test as u32);
        if is_test { (batches - 1) * SIDE + self.last_samples as usize } else { batches }
    }

    /// The products of a weight and a feature that one tile takes for one batch.
    pub(crate) fn tile_work(&self) -> u64 {
        u64::from(self.samples.next_multiple_of(SIDE as u32)) * u64::from(self.d) * SIDE as u64
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct JobTile {
    pub(crate) job: u32,
    pub(crate) index: u32,
}
