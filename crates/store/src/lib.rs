//! The store: campaigns, outcomes, failures, checkpoints and datasets, in SQLite or PostgreSQL.
//!
//! - A [`Location`] says where a store is: a path, or a `postgres://` URL.
//! - A [`Store`] reads it. Any number of processes may, and none of them changes or migrates it.
//! - A [`Writer`] changes it. Its [`Hold`] says whether others may too, and every write is durable on return.
//! - A [`StoreError`] says whether waiting can help. Outcomes, curves and campaigns have checksums, so that
//!   damage is an error and never a wrong value.
//!
//! ```
//! use std::time::Duration;
//!
//! use latentsweep_common::Trial;
//! use latentsweep_store::{Location, Store, Writer};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let location = Location::Sqlite(folder.path().join("latentsweep.db"));
//! let key = "seed=3 d=90".parse::<Trial>()?.key();
//!
//! let writer = Writer::new(&location).await?;
//! writer.claim(Duration::from_secs(30)).await?;
//! writer.publish_running(&[key]).await?;
//!
//! let store = Store::open(&location).await?;
//! assert!(store.running().await?.contains(&key));
//! assert!(store.outcomes(&[key]).await?.is_empty());
//! # Ok(())
//! # }
//! ```

mod backup;
mod campaigns;
mod checkpoint_swap;
mod checkpoints;
mod connection;
mod damage;
mod datasets;
mod error;
mod files;
mod format_1;
mod format_2;
mod location;
mod lock;
#[cfg(target_os = "linux")]
mod network;
mod outcomes;
mod permissions;
mod postgres;
mod progress;
mod reader;
mod schema;
mod sql;
mod submissions;
mod uploads;
mod writer;

pub use campaigns::ListedCampaign;
pub use checkpoints::Checkpoint;
pub use damage::Sifted;
pub use error::StoreError;
pub use location::Location;
pub use lock::Hold;
pub use outcomes::Recorded;
pub use reader::Store;
pub use submissions::{Entry, PastSubmission, Place};
pub use uploads::Upload;
pub use writer::Writer;

/// The kind of network file system that a SQLite store is on. Only on Linux can we tell.
pub fn network_file_system(location: &Location) -> Option<&'static str> {
    match location {
        #[cfg(target_os = "linux")]
        Location::Sqlite(path) => network::file_system(path),
        _ => None,
    }
}

type Result<T> = std::result::Result<T, StoreError>;
