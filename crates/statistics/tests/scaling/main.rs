//! Fits and comparisons, on trials whose true costs are known.

#![allow(clippy::unwrap_used)]

mod answers;
mod coverage;
mod support;
