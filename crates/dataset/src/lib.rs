//! Reading and preparing real data.
//!
//! - [`import`] follows a recipe from the user's files to an [`Imported`], or to an [`ImportError`] that names the file
//!   and the cause.
//! - A [`Dataset`] is a sparse table of labelled examples. Stores and keys know it by the hash of its one encoding.
//! - The [`ImportSummary`] tells the user what was read, dropped and decided.
//!
//! ```no_run
//! use latentsweep_dataset::{Dataset, import};
//!
//! let imported = import("wine.csv".as_ref(), &["label=target".into()], &mut |_progress| {})?;
//! println!("{}", imported.summary);
//! let (id, encoded) = imported.dataset.encode(imported.preparation);
//! assert_eq!(Dataset::decode(&encoded, id)?, imported.dataset);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An import runs through `recipe`, `formats`, `join`, `select` and `prepare`, in that order. In this crate an example
//! is a row of the dataset, such as a biological cell, and a feature is a column, such as a gene.

mod annotations;
mod dataset;
mod encoding;
mod error;
mod features;
mod formats;
mod headings;
mod import;
mod join;
mod limits;
mod matrix;
mod prepare;
mod recipe;
mod select;
mod signature;
mod summary;
mod suspicions;
mod table;
mod text;

pub use dataset::{Class, Dataset, DatasetError};
pub use error::ImportError;
pub use import::{Imported, import};
pub use summary::{ImportSummary, Progress};
