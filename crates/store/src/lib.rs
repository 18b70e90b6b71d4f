//! The store: campaigns, outcomes, failures, checkpoints and datasets, in SQLite or PostgreSQL.
//!
//! Any number of processes read through a [`Store`]. One at a time changes it, through a [`Writer`].

mod backup;
mod campaigns;
mod checkpoints;
mod datasets;
mod error;
mod location;
mod lock;
#[cfg(target_os = "linux")]
mod network;
mod outcomes;
mod progress;
mod reader;
mod schema;
mod sql;
mod uploads;
mod writer;

pub use campaigns::{CampaignState, StoredCampaign};
pub use checkpoints::Checkpoint;
pub use error::StoreError;
pub use location::Location;
pub use outcomes::Recorded;
pub use reader::Store;
pub use uploads::Upload;
pub use writer::Writer;

type Result<T> = std::result::Result<T, StoreError>;
