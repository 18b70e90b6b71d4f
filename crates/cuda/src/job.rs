//! The kernels, and the structs that they read. `kernels/job.cuh` declares the same structs and explains them.
//! Its `Block` is the engine's `BlockConstants`.

use std::ffi::CStr;

use bytemuck::{Pod, Zeroable};

/// The most units in a tile, features in a block and samples in a group.
pub(crate) const SIDE: usize = 64;
pub(crate) const ROW_BYTES: usize = SIDE * size_of::<f32>();
pub(crate) const FLIPS_BYTES: usize = (2 * SIDE + 1) * size_of::<u64>();
pub(crate) const FLOATS_BYTES: usize = 2 * SIDE * ROW_BYTES;

/// A place in the device's memory.
pub(crate) type Address = u64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kernel {
    Draw,
    Sweep,
    Score,
}

/// For each [`Kernel`]: its name, the threads in a block, and the size of the struct that they share.
pub(crate) const KERNELS: [(&CStr, u32, u32); 3] =
    [(c"draw", 128, 35_336), (c"sweep", 128, 49_920), (c"score", 256, 4_864)];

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
