//! Results in the forms that people and programs read. Each part returns bytes, and writes no file itself.
//!
//! - [`RowWriter`] turns a stream of trials into rows, as a table, CSV, JSON or Parquet.
//! - [`CampaignReport`] holds a campaign's sentences and [`Chart`]s, and [`report_files`] puts them on a page.
//! - [`DatasetReport`] maps a dataset's examples, and measures how its features are correlated.
//!
//! ```
//! use latentsweep_common::{Campaign, Metrics, Source, TrialStatus};
//! use latentsweep_report::{Format, RowRequest, RowWriter, TrialRow};
//!
//! let overrides = ["name=a", "d=60", "seeds=2"].map(String::from).to_vec();
//! let campaign = Campaign::parse(&Source { overrides, ..Source::default() })?;
//! let options = RowRequest { format: Format::Csv, ..RowRequest::default() };
//! let mut rows = RowWriter::new(&campaign, options, &Default::default())?;
//! let (sweep, metrics) = (&campaign.sweeps()[0], &Metrics::default());
//! let status = TrialStatus::Reached { samples: 640, before: None, loss: 0.04 };
//! for seed in 0..2 {
//!     let (place, cell) = ((0, 0), &sweep.cell(0));
//!     rows.push(TrialRow { sweep, place, cell, seed, status, metrics, tuned: None, last_loss: None, record: None });
//! }
//! assert!(String::from_utf8(rows.finish())?.contains(",2,2,2,640.0,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod campaign;
mod dataset;
mod rows;

pub use campaign::{CampaignReport, Chart, Choices, MetricCurves, Section, Table, report_files};
pub use dataset::{DatasetReport, Names, Snr};
pub use rows::{Format, RowRequest, RowWriter, TrialRow, boundary_rows, comparison_rows, fit_rows, law_rows};
