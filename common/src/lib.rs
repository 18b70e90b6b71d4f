//! The vocabulary of latentsweep. It does no I/O.
//!
//! - A [`Campaign`] is parsed from a [`Source`], and holds [`Sweep`]s. Each of those is a grid of [`Cell`]s.
//! - A [`Trial`] is a cell with a seed. Its [`Key`] is a hash of all that decides its [`Outcome`].
//! - An outcome is a [`Fact`] with [`Metrics`]. Under a budget, a fact reads as a [`TrialStatus`].
//! - A cell's [`Trainer`] says which [`Parameter`]s apply to it. Each trainer has one file in [`trainers`].
//!
//! The folders are layers, and each imports only those before it: `text`, `values`, `cell`, `models`, `trainers`,
//! `trial`, `campaign`.
//!
//! ```
//! use latentsweep_common::{Campaign, Source};
//!
//! let text = "name = 'demo'\nd = [60, 120]\nseeds = 3".to_owned();
//! let campaign = Campaign::parse(&Source { text, ..Source::default() }).expect("it is valid");
//! let trials: Vec<_> = campaign.sweeps()[0].trials().map(|trial| trial.to_string()).collect();
//! assert_eq!((trials.len(), trials[0].as_str()), (6, "seed=0 d=60"));
//! ```

mod campaign;
mod cell;
mod models;
mod text;
pub mod trainers;
mod trial;
mod values;

pub use campaign::*;
pub use cell::activation::Activation;
pub use cell::choices::*;
pub use cell::latent_law::LatentLaw;
pub use cell::parameter::Parameter;
pub use cell::profile::{Profile, Sizes};
pub use cell::target::Target;
pub use cell::{Cell, MAX_SAMPLES};
pub use models::*;
pub use text::certificate::certificate_fault;
pub use text::decoding::*;
pub use text::number::{counted, parse_duration, with_separators};
pub use text::wording::*;
pub use trainers::{Coordinates, ExecutorKind, Footprint, Support};
pub use trial::capacity::*;
pub use trial::key::{Key, keys_of};
pub use trial::metrics::*;
pub use trial::outcome::*;
pub use trial::record::*;
pub use trial::{ParseTrialError, Trial};
pub use values::command::*;
pub use values::custom_target::{CustomTarget, Powers};
pub use values::dataset::*;
pub use values::formula::Formula;
pub use values::names::{RESULT_COLUMNS, is_column};
pub use values::preparation::*;
pub use values::value::{List, Value, listed_values};
