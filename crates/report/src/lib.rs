//! Results in the forms that people and programs read. Each part returns bytes, and writes no file itself.
//!
//! - [`RowWriter`] turns a stream of trials into rows, as a table, CSV, JSON or Parquet.
//! - [`CampaignReport`] holds a campaign's sentences and [`Chart`]s, and [`report_files`] puts them on a page.
//! - [`DatasetReport`] maps a dataset's examples, and measures how its features are correlated.
//!
//! ```
//! use latentsweep_common::{Campaign, Source, TrialStatus};
//! use latentsweep_report::{Format, RowOptions, RowWriter};
//!
//! let overrides = ["name=a", "d=60", "seeds=2"].map(String::from).to_vec();
//! let campaign = Campaign::parse(&Source { overrides, ..Source::default() })?;
//! let mut rows = RowWriter::new(&campaign, RowOptions { format: Format::Csv, ..RowOptions::default() });
//! let sweep = &campaign.sweeps()[0];
//! for trial in sweep.trials() {
//!     rows.push(sweep, &trial, TrialStatus::Reached { samples: 640, loss: 0.04 }, &Default::default(), None);
//! }
//! assert!(String::from_utf8(rows.finish())?.contains(",2,2,2,640.0,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod campaign;
mod dataset;
mod rows;
mod spreadsheet;

pub use campaign::{BadChoice, CampaignReport, Chart, Choices, Scale as AxisScale, Section, report_files};
pub use dataset::{DatasetReport, Names, Snr};
pub use rows::{Format, RowOptions, RowWriter, comparison_rows, fit_rows};
