//! The vocabulary of latentsweep: parameters, campaigns, keys and outcomes. It does no I/O.

mod campaign;
mod cell;
mod constraint;
mod cost;
mod help;
mod key;
mod number;
mod outcome;
mod parameter;
mod target;
mod trial;
mod value;
mod wording;

pub use campaign::{
    Campaign, CampaignError, DecodeError, MAX_FILE_BYTES, MAX_TRIALS, Source, Sweep, campaign_schema,
    decode_campaign_file,
};
pub use cell::{Activation, Cell, Model, Trainer};
pub use help::parameter_help;
pub use key::Key;
pub use number::with_separators;
pub use outcome::{CurvePoint, Fact, NUMERICS, Outcome, Provenance, Record, TrialStatus, Verdict};
pub use parameter::Parameter;
pub use target::Target;
pub use trial::{ParseTrialError, Trial};
pub use value::Value;
pub use wording::printable;
