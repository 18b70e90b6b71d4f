//! The vocabulary of latentsweep: parameters, campaigns, keys and outcomes. It does no I/O.

mod activation;
mod campaign;
mod capacity;
mod cell;
mod constraint;
mod cost;
mod dataset;
mod domain;
mod features;
mod help;
mod key;
mod number;
mod outcome;
mod parameter;
mod random;
mod target;
mod trial;
mod value;
mod wording;

pub use activation::Activation;
pub use campaign::{
    Campaign, CampaignError, DecodeError, MAX_FILE_BYTES, MAX_TRIALS, Precision, Source, Sweep, SweepAxis,
    campaign_schema, decode_campaign_file,
};
pub use capacity::{Capacity, CpuOnly, Device, ExecutorKind, Needs, Room, Space};
pub use cell::{Cell, Init, Model, Trainer};
pub use dataset::{
    Catalog, DatasetId, DatasetRef, LabelledRows, NamedDataset, ParseDatasetIdError, test_cells,
};
pub use features::{FeatureRun, Profile, Sizes};
pub use help::parameter_help;
pub use key::Key;
pub use number::{counted, with_separators};
pub use outcome::{CurvePoint, Fact, NUMERICS, Outcome, Provenance, Record, TrialStatus, Verdict};
pub use parameter::Parameter;
pub use target::{CustomTarget, Target};
pub use trial::{ParseTrialError, Trial};
pub use value::{List, Value};
pub use wording::printable;
