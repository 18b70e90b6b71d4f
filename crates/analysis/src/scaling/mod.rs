//! How the samples grow along an axis, and how two settings compare. `docs/fits.md` gives the methods.

mod axes;
mod compare;
mod contrast;
mod costs;
mod fit;
mod growth;
mod rows;
mod scope;
mod words;

pub use self::axes::Unanswerable;
pub use self::compare::{Comparison, ComparisonChoice, comparisons};
pub use self::contrast::{Answer, Reason};
pub use self::costs::Evidence;
pub use self::fit::{Fit, FitChoice, fits};
pub use self::growth::Rejected;
pub use self::rows::{comparison_rows, fit_rows};
