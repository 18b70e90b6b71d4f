//! What the rest of the program may ask about a data model.

use std::ops::Deref;

use crate::cell::choices::Model;
use crate::cell::latent_law::LatentLaw;
use crate::cell::parameter::ParameterSet;
use crate::cell::{Cell, DATA_MODEL};
use crate::values::field::Field;

/// The facts about one data model. How to draw from it is the engine's business.
pub struct DataModel {
    /// The keys of the data that it takes. The others must keep their defaults.
    pub(crate) parameters: ParameterSet,
    /// Whether its noise is ±1, so that the mean fixes the variance and a bit holds a value.
    pub is_flips: bool,
    /// Whether its latents are projections of normal features, and not hidden factors of them.
    pub is_projected: bool,
}

/// A feature is its latent times noise that has the cell's mean and variance.
const PRODUCT: DataModel = DataModel { parameters: DATA_MODEL, is_flips: false, is_projected: false };

impl Deref for Model {
    type Target = DataModel;

    fn deref(&self) -> &DataModel {
        match self {
            Self::Bsc => &DataModel { is_flips: true, ..PRODUCT },
            Self::Gaussian | Self::Uniform | Self::Rademacher => &PRODUCT,
            Self::Spiked => &SPIKED,
        }
    }
}

const SPIKED: DataModel = DataModel {
    parameters: ParameterSet::of(&["model", "d", "delta", "v_sum", "sizes", "latents"]),
    is_flips: false,
    is_projected: true,
};

impl Cell {
    /// The law that its latents have, which its model may fix.
    pub fn law(&self) -> LatentLaw {
        if self.model.is_projected { LatentLaw::Gaussian } else { self.latent_law }
    }

    pub(crate) fn law_identity(&self) -> Option<String> {
        let is_implied =
            self.latent_law == LatentLaw::Sign || (self.model.is_projected && self.latent_law == self.law());
        (!is_implied).then(|| self.latent_law.to_value().to_string())
    }

    /// Whether a batch is held as masks of its flips, and not as floats.
    pub fn has_flip_masks(&self) -> bool {
        self.model.is_flips && self.reassign == 0.0
    }
}
