//! A formula of the user's, fitted to a metric. `docs/reference/fits.md` gives the method.
//!
//! `data` gathers the cells of each law, `solver` fits a `model` to them, `residuals` tests its form, and `resample`
//! refits it for the intervals.

mod choice;
mod data;
mod fitted;
mod model;
mod resample;
mod residuals;
mod solver;
mod words;

pub use self::choice::LawChoice;
pub use self::fitted::{Law, LawStatus, LawValue};
