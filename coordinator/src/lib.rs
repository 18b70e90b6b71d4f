//! The coordinator: a scheduler, the shell that ties it to a store, and its server and client.
//!
//! Start at `scheduler`, which decides everything and touches nothing.

mod admin;
mod dashboard;
mod datasets;
mod demand;
mod error;
mod export;
mod extents;
mod findings;
mod garbage;
mod grid;
mod grpc;
mod load;
mod merge;
mod metrics;
mod recorder;
mod scheduler;
mod seeding;
mod server;
mod shard;
mod shell;
mod status;
mod walk;

pub use admin::{Action, Submission, Submitted};
pub use datasets::{find_dataset, read_dataset};
pub use error::Error;
pub use export::{Results, ResultsChunk, read_results};
pub use extents::{Extent, Extents, read_extents};
pub use findings::{read_curves, read_findings, read_report};
pub use garbage::Garbage;
pub use grid::{GridChange, distinct_trials};
pub use grpc::{Client, Imported};
pub use load::read_status;
pub use merge::{Merged, merge};
pub use scheduler::{Policy, WorkerInfo};
pub use server::{Listener, Server};
pub use shard::Shard;
pub use shell::{Config, Coordinator};
pub use status::{CampaignStatus, Failure, Status, WorkerStatus, duration};

type Result<T, E = Error> = std::result::Result<T, E>;
