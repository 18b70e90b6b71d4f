//! Reading and preparing real data. [`import`] follows a recipe from the user's files to a [`Dataset`].

mod annotations;
mod dataset;
mod encoding;
mod error;
mod formats;
mod identity;
mod import;
mod join;
mod limits;
mod matrix;
mod prepare;
mod recipe;
mod report;
mod select;
mod text;

pub use dataset::{Class, Dataset, DatasetError};
pub use error::ImportError;
pub use import::{Imported, import};
pub use report::{Progress, Report, Stage};
