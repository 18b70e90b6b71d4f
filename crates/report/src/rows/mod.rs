//! Result rows, streamed: trials go in and bytes come out.
//!
//! `writer` makes rows of results and `answers` those of fits. A row is a list of named `field`s, which an `encoder`
//! spells in one format.

mod answers;
mod columns;
mod csv;
mod encoder;
mod field;
mod formats;
mod json;
mod kind;
mod metrics;
mod parquet;
mod size_curve;
mod table;
mod terminal;
mod writer;

pub use self::answers::{boundary_rows, comparison_rows, fit_rows, law_rows};
pub(crate) use self::csv::csv;
pub use self::encoder::Format;
pub(crate) use self::field::{Field, interned};
pub(crate) use self::metrics::{ACCURACY, unused_name};
pub use self::writer::{RowRequest, RowWriter, TrialRow};
