//! What the rest of the program may ask about a data model.

use std::ops::Deref;

use crate::cell::Cell;
use crate::cell::choices::Model;
use crate::cell::profile::Sizes;

/// The most features in a block, which is the part of a cluster that the kernels take at a time.
pub const BLOCK_FEATURES: usize = 64;

/// The facts about one data model. How to draw from it is the engine's business.
pub struct DataModel {
    /// Whether its noise is ±1, so that the mean fixes the variance and a bit holds a value.
    pub is_flips: bool,
}

/// A feature is its latent times noise that has the cell's mean and variance.
const PRODUCT: DataModel = DataModel { is_flips: false };

impl Deref for Model {
    type Target = DataModel;

    fn deref(&self) -> &DataModel {
        match self {
            Self::Bsc => &DataModel { is_flips: true },
            Self::Gaussian | Self::Uniform | Self::Rademacher => &PRODUCT,
        }
    }
}

impl Cell {
    /// Whether a batch is held as masks of its flips, and not as floats.
    pub fn has_flip_masks(&self) -> bool {
        self.model.is_flips
    }

    /// A close upper bound on the blocks of features. Each cluster may end in a short one.
    pub fn most_blocks(&self) -> usize {
        let always = self.d.saturating_sub(self.latents) / BLOCK_FEATURES + self.latents;
        let if_equal = self.latents * self.d.div_ceil(self.latents).div_ceil(BLOCK_FEATURES);
        if self.sizes == Sizes::Equal { always.min(if_equal) } else { always }
    }
}
