//! The trainers. Each has one file of facts, and other code asks its [`Description`] and never its name.

mod adam;
mod baseline;
mod command;
pub(crate) mod constraint;
mod description;
mod footprint;
mod layerwise;
mod parameters;
mod reduction;
mod settings;
mod sgd;
mod support;

use std::ops::Deref;

pub use self::description::{Description, ExecutorKind};
pub use self::footprint::Footprint;
pub use self::reduction::Coordinates;
pub use self::settings::Settings;
pub use self::support::Support;
use crate::cell::choices::Trainer;

impl Trainer {
    fn description(self) -> &'static Description {
        match self {
            Self::Sgd => &sgd::DESCRIPTION,
            Self::Layerwise => &layerwise::DESCRIPTION,
            Self::Spectral => &baseline::SPECTRAL,
            Self::Covariance => &baseline::COVARIANCE,
            Self::Adam => &adam::DESCRIPTION,
            Self::Command => &command::DESCRIPTION,
        }
    }
}

impl Deref for Trainer {
    type Target = Description;

    fn deref(&self) -> &Description {
        self.description()
    }
}
