//! The coordinator: it keeps campaigns in a store, and shares their trials among workers.
//!
//! - A [`Coordinator`] holds a store and a scheduler. A [`Listener`] serves it on one port, as gRPC, a dashboard and
//!   metrics.
//! - A [`Client`] calls a coordinator: it sends a [`Submission`] or an [`Action`], and gets back a [`Status`] or
//!   [`Results`].
//! - The `read_` functions, such as [`read_status`] and [`read_results`], give the same answers from a store alone.
//!
//! ```no_run
//! # use latentsweep_coordinator::{Admission, Config, Coordinator, Listener};
//! # async fn serve(config: Config, token: latentsweep_proto::Token) -> Result<(), Box<dyn std::error::Error>> {
//! let coordinator = Coordinator::open(config).await?;
//! let listener = Listener::bind("127.0.0.1:7411".parse()?, token, Admission::Private).await?;
//! let _server = listener.serve(&coordinator)?;
//! Err(coordinator.supervise().await.into())
//! # }
//! ```
//!
//! Start reading at `scheduler`, which makes every decision and does no I/O. `queries` reads a store, `shell` ties the
//! scheduler to a store and a clock, and `server` and `client` are the two ends of the protocol in `wire`.

mod client;
mod error;
mod queries;
mod scheduler;
mod server;
mod shell;
mod wire;

pub use client::{Client, Imported, Merged, merge};
pub use error::Error;
pub use queries::{
    campaigns::{find_submission, read_history, read_status},
    datasets::{describe_stored, find_dataset, read_dataset},
    files::count_from_other_files,
    findings::{read_curves, read_findings, read_report},
    progress::{Extents, StoredProgress, read_extents},
    results::{Results, ResultsChunk, read_results},
};
pub use scheduler::{
    CampaignStatus, Failure, GridChange, Policy, Shard, Status, WorkerInfo, WorkerStatus, distinct_trials,
    duration,
};
pub use server::{Admission, Listener, Server};
pub use shell::{Action, Config, Coordinator, Garbage, Redo, Restoration, Submission, Submitted};

type Result<T, E = Error> = std::result::Result<T, E>;
