//! Fits, comparisons and laws, on trials whose true costs are known.

#![allow(clippy::unwrap_used)]

mod answers;
mod coverage;
mod laws;
mod reports;
mod support;
