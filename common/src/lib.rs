//! The vocabulary of latentsweep: parameters, campaigns, keys and outcomes. It does no I/O.

mod outcome;

pub use outcome::{CurvePoint, Fact, NUMERICS, Outcome, Provenance, TrialStatus, Verdict};
