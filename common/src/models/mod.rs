//! What a cell says of its synthetic data: the features, and the labels.

mod features;
mod labels;

pub use self::features::FeatureRun;
