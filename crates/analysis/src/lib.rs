//! Statistics of trials, what theory predicts of them, and the rows that report both.
//!
//! Everything here uses basic arithmetic and `libm` alone, so rows have the same bytes on every platform.

mod accuracy;
mod digits;
pub mod figure;
mod findings;
mod mean;
mod median;
mod report;
mod rows;
mod scaling;
mod spreadsheet;
mod stopping;
mod structure;
mod summary;
mod theory;

pub use digits::four_digits;
pub use findings::{CellFindings, Curves, Findings, SweepFindings};
pub use report::{BadChoice, Chart, Choices, Report, Scale as AxisScale, Section, report_files};
pub use rows::{Format, RowOptions, RowWriter};
pub use scaling::{
    Answer, Comparison, ComparisonChoice, Evidence, Fit, FitChoice, Reason, Rejected, Unanswerable,
    comparison_rows, comparisons, fit_rows, fits,
};
pub use stopping::{SeedPlan, Stop, plan_seeds};
pub use structure::{Names, Snr, Structure};
pub use theory::{Bound, Explanation, Scale, Signal, Smoothing, Term, threshold_warning};
