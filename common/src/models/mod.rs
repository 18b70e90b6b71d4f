//! What a cell says of its synthetic data: its model, the features, and the labels.

mod description;
mod features;
mod labels;
mod real_labels;

pub use self::description::DataModel;
pub use self::features::FeatureRun;
pub use self::real_labels::RealTarget;
