//! Runs the user's own trainer, which is a program that speaks a protocol of JSON lines.
//!
//! - A [`Project`] is the user's folder. It packs a [`Bundle`]: the program's code, and the hashes of its data.
//! - A [`Child`] is one running copy of the program, which serves trial after trial. It runs in a private folder,
//!   under a keeper ([`keep`]), so that nothing that it starts outlives it or us.
//! - A [`Dialogue`] takes a child through one trial, to an [`Ending`] or a [`Failure`].
//! - [`Strays`] are what a trial touched outside its bundle. Its outcome is then void, and the project learns them.
//!
//! ```no_run
//! use latentsweep_command::{Bundle, Child, Dialogue, Failure};
//! use latentsweep_common::{Command, Trial};
//!
//! # async fn train(command: &Command, bundle: Bundle, trial: &Trial) -> Result<(), Failure> {
//! let mut child = Child::start(command, bundle.into(), None).await?;
//! let ending = Dialogue::begin(&mut child, trial, None).await?.finish().await?;
//! println!("{:?}", ending.fact);
//! # Ok(())
//! # }
//! ```

mod bundle;
mod child;
mod dialogue;
mod environment;
mod failure;
mod folder;
mod keeper;
mod message;
mod output;
mod progress;
mod watch;

pub use bundle::{Archive, Bundle, BundleError, Changes, Project, Strays, stays_inside};
pub use child::Child;
pub use dialogue::{Dialogue, Standing};
pub use failure::{Cause, Failure};
pub use folder::Outputs;
pub use keeper::{KEEPER_ARGUMENT, keep};
pub use progress::{Ending, SavedState};
