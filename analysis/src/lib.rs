//! Statistics of trials, and the rows that report them.
//!
//! Everything here uses basic arithmetic and `libm` alone, so rows have the same bytes on every platform.

mod mean;
mod median;
mod rows;
mod summary;

pub use rows::{Format, RowOptions, RowWriter};
