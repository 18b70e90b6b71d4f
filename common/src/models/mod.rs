//! What a cell says of its synthetic data: its model, the features, and the labels.

mod description;
mod features;
mod labels;

pub use self::description::{BLOCK_FEATURES, DataModel};
pub use self::features::FeatureRun;
