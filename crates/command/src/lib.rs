//! Runs the user's own trainer, which is a program that speaks a protocol of JSON lines.
//!
//! - An [`Archive`] holds the program's files. It is stored under its hash, and each child gets its own copy.
//! - A [`Child`] is one running copy of the program, which serves trial after trial. It runs under a keeper
//!   ([`keep`]), so that nothing that it starts outlives it or us.
//! - A [`Dialogue`] takes a child through one trial, to an [`Ending`] or a [`Failure`].
//!
//! ```no_run
//! use latentsweep_command::{Archive, Child, Dialogue, Failure};
//! use latentsweep_common::{Command, Trial};
//!
//! # async fn train(command: &Command, archive: Archive, trial: &Trial) -> Result<(), Failure> {
//! let mut child = Child::start(command, archive.into(), None).await?;
//! let ending = Dialogue::begin(&mut child, trial, None).await?.finish().await?;
//! println!("{:?}", ending.fact);
//! # Ok(())
//! # }
//! ```

mod archive;
mod child;
mod dialogue;
mod environment;
mod keeper;
mod message;
mod output;
mod progress;
mod selection;

pub use archive::{Archive, ArchiveError, Change};
pub use child::{Cause, Child, Failure};
pub use dialogue::{Dialogue, Paused};
pub use keeper::{KEEPER_ARGUMENT, keep};
pub use progress::{Ending, SavedState};
