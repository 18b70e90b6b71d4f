//! What a campaign's trials say, and what theory predicts of them. Nothing here draws or does I/O.
//!
//! - [`Summary`] holds a cell's mean and median samples, each as an [`Estimate`] with its interval.
//! - A [`Group`] of cells under `precision`, `tune` or `boundary` decides which trials are wanted, for the scheduler and the rows alike.
//! - [`Findings`] holds the status of every trial of a campaign. [`Fit`], [`Comparison`] and [`Law`] are made from it.
//! - A [`Selection`] picks some of its sweeps and cells.
//! - [`Explanation`] and [`BayesLosses`] give what theory says of a cell before any training.
//!
//! ```
//! use latentsweep_common::TrialStatus;
//! use latentsweep_statistics::Summary;
//!
//! let trials = [900, 1000, 1400].map(|samples| TrialStatus::Reached { samples, before: None, loss: 0.04 });
//! let median = Summary::of(&trials, None, 10_000).median.expect("the trials have finished");
//! assert_eq!((median.value, median.interval), (1000.0, Some([900.0, 1400.0])));
//! ```
//!
//! All of it uses basic arithmetic and `libm` alone, so results have the same bits on every platform.

mod bad_choice;
mod digits;
mod findings;
mod law;
mod mean;
mod median;
mod scaling;
mod search;
mod selection;
mod shortfall;
mod size_needed;
mod stopping;
mod summary;
mod theory;

pub use bad_choice::BadChoice;
pub use digits::{four_digits, percent, three_digits, with_point};
pub use findings::{CellFindings, Curves, Findings, MetricSummary, SweepFindings, lines};
pub use law::{Law, LawChoice, LawStatus, LawValue};
pub use mean::Estimate;
pub use median::range;
pub use scaling::{
    Answer, BoundaryAnswer, Comparison, ComparisonChoice, Evidence, Fit, FitChoice, Reason, Rejected, Scope,
    boundaries, measured,
};
pub use search::{
    Boundary, BoundaryStatus, Conclusion, Cost, Decision, Group, GroupFacts, Known, Probe, Tuned, Wanted,
    ranked_value,
};
pub use selection::{Filter, Quantity, SEED, Selection, Selector, key_name};
pub use shortfall::{Shortfall, ended_at};
pub use size_needed::{Crossing, SizeNeeded};
pub use stopping::{SeedPlan, Stop, plan_seeds};
pub use summary::Summary;
pub use theory::{BayesLosses, Bound, Explanation, Scale, Signal, Smoothing, Term, threshold_warning};
