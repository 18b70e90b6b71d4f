//! How the samples grow along an axis, and how two settings compare. `docs/reference/fits.md` gives the methods.

mod axes;
mod boundaries;
mod compare;
mod contrast;
mod costs;
mod fit;
mod growth;
mod scope;
mod turn;
mod words;

pub use self::axes::measured;
pub use self::boundaries::{BoundaryAnswer, boundaries};
pub use self::compare::{Comparison, ComparisonChoice};
pub use self::contrast::{Answer, Reason};
pub use self::costs::Evidence;
pub use self::fit::{Fit, FitChoice};
pub use self::growth::Rejected;
pub use self::scope::Scope;
pub(crate) use self::scope::setting;
pub(crate) use self::words::failure_note;
