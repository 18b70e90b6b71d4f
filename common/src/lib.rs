//! The vocabulary of latentsweep. It does no I/O.
//!
//! - A [`Campaign`] is parsed from a [`Source`], and holds [`Sweep`]s. Each of those is a grid of [`Cell`]s.
//! - A [`Trial`] is a cell with a seed. Its [`Key`] is a hash of all that decides its [`Outcome`].
//! - An outcome is a [`Fact`] with [`Metrics`]. Under a budget, a fact reads as a [`TrialStatus`].
//! - A cell's [`Trainer`] says which [`Parameter`]s apply to it. Each trainer has one file in [`trainers`].
//!
//! ```
//! use latentsweep_common::{Campaign, Source};
//!
//! let text = "name = 'demo'\nd = [60, 120]\nseeds = 3".to_owned();
//! let campaign = Campaign::parse(&Source { text, ..Source::default() }).expect("it is valid");
//! let trials: Vec<_> = campaign.sweeps()[0].trials().map(|trial| trial.to_string()).collect();
//! assert_eq!((trials.len(), trials[0].as_str()), (6, "seed=0 d=60"));
//! ```

mod activation;
mod campaign;
mod capacity;
mod cell;
mod certificate;
mod command;
mod constraint;
mod dataset;
mod domain;
mod expression;
mod features;
mod formula;
mod help;
mod key;
mod metrics;
mod names;
mod number;
mod outcome;
mod parameter;
mod preparation;
mod random;
mod target;
mod text;
pub mod trainers;
mod trial;
mod value;
mod wording;

pub use activation::Activation;
pub use campaign::{
    Campaign, CampaignError, CampaignState, MAX_FILE_BYTES, MAX_TRIALS, Precision, Source, StoredCampaign,
    Sweep, SweepAxis, Tuning, Written, campaign_schema,
};
pub use capacity::{Capacity, CpuOnly, Device, ExecutorKind, Needs, Room, Space};
pub use cell::{Cell, Init, MAX_SAMPLES, Model};
pub use certificate::certificate_fault;
pub use command::{Command, WantedFiles};
pub use dataset::{
    Catalog, DatasetId, DatasetRef, LabelledRows, MAX_ARCHIVE_BYTES, NamedDataset, ParseDatasetIdError,
    test_cells,
};
pub use features::{FeatureRun, Profile, Sizes};
pub use formula::Formula;
pub use help::parameter_help;
pub use key::Key;
pub use metrics::{MAX_METRICS, Metrics};
pub use names::RESULT_COLUMNS;
pub use number::{counted, parse_duration, with_separators};
pub use outcome::{CurvePoint, Fact, NUMERICS, Outcome, Provenance, Record, TrialStatus, Verdict};
pub use parameter::Parameter;
pub use preparation::{Content, Nouns, Preparation};
pub use target::{CustomTarget, Target};
pub use text::{decode_text, pasting_help, text_encoding, tidy_typing};
pub use trainers::Trainer;
pub use trial::{ParseTrialError, Trial};
pub use value::{List, Value};
pub use wording::{listed_values, nearest, printable, shortened_to};
