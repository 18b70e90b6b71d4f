//! Searches choose a sweep's trials as their facts come in. The scheduler and the rows both ask here.
//!
//! Each is a [`pass::Search`] in a file of its own. They nest, in the order that `group` gives them: `boundary` picks
//! the cells of a line, `race` or `halving` picks each one's candidate, and `precision` its seeds.
//!
//! The answer must be the same on every machine and in every store. So a search reads only the trials that it has
//! asked for, only under the budgets that it asked for, and only a cell at a time, once all of its seeds have findings.

mod boundary;
mod conclusion;
mod group;
mod halving;
mod known;
mod pass;
mod precision;
mod race;
mod winner;

pub use self::conclusion::{Boundary, BoundaryStatus, Conclusion, Probe, Tuned};
pub use self::group::Group;
pub(crate) use self::known::loss_within;
pub use self::known::{GroupFacts, Known, ranked_value};
pub use self::pass::{Cost, Decision, Wanted};
