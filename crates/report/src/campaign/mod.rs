//! A campaign's figures, and the sentences that go with them.
//!
//! A `view` of each sweep decides which of its cells go into one figure. `trend`, `heat`, `curves`, `candidates`,
//! `law` and `boundary_map` each make a kind of chart, and `folder` puts them on a page.

mod axes;
mod boundary_map;
mod candidates;
mod caption;
mod chart;
mod choices;
mod curves;
mod folder;
mod heat;
mod law;
mod methods;
mod reading;
mod section;
mod shortfalls;
mod size_needed;
mod table;
mod thinning;
mod trend;
mod trend_marks;
mod value_axis;
mod view;

pub use self::chart::Chart;
pub use self::choices::Choices;
pub use self::curves::MetricCurves;
pub use self::folder::report_files;
pub use self::section::{CampaignReport, Section};
pub use self::table::Table;
