//! The trainers. Each has one file of facts, and other code asks its [`Description`] and never its name.

pub mod adam;
mod baseline;
pub mod command;
pub mod covariance;
mod description;
pub mod layerwise;
mod learning;
mod settings;
pub mod sgd;
pub mod spectral;

pub use self::description::{Description, Trainer};
pub use self::learning::{Frozen, Loss, Metric, Optimizer};
pub use self::settings::Settings;

pub(crate) const DEFAULT_TRAINER: Trainer = sgd::TRAINER;

const ALL: &[Trainer] = &[
    sgd::TRAINER,
    layerwise::TRAINER,
    spectral::TRAINER,
    covariance::TRAINER,
    adam::TRAINER,
    command::TRAINER,
];
