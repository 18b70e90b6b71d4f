//! Which rows of results to print, and how.

use std::io::{self, IsTerminal};

use latentsweep_report::{Format, RowRequest};

use crate::exit::{Exit, Result};

#[derive(clap::Args)]
pub(crate) struct FormatArgs {
    #[arg(long, value_enum, ignore_case = true, help = "How to print the rows [default: table]")]
    format: Option<RowFormat>,
}

#[derive(clap::Args)]
pub(crate) struct RowArgs {
    #[command(flatten)]
    format: FormatArgs,
    /// Print a row for each trial, not for each cell
    #[arg(long)]
    trials: bool,
    /// Print a row for each point of each trial's learning curve
    #[arg(long, conflicts_with_all = ["trials", "timing"])]
    curves: bool,
    /// Add times, hosts and versions, which differ from run to run
    #[arg(long)]
    timing: bool,
    /// Add the parameters that the campaign leaves at their defaults
    #[arg(long)]
    all_parameters: bool,
    /// Print only these columns, in this order
    #[arg(long, value_name = "NAME,NAME…", value_delimiter = ',')]
    columns: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RowFormat {
    Table,
    Csv,
    Json,
    Parquet,
}

impl FormatArgs {
    pub(crate) fn format(&self) -> Result<Format> {
        Ok(match (self.format.unwrap_or(RowFormat::Table), io::stdout().is_terminal()) {
            (RowFormat::Table, true) => Format::Terminal,
            (RowFormat::Table, false) => Format::Table,
            (RowFormat::Csv, _) => Format::Csv,
            (RowFormat::Json, _) => Format::Json,
            (RowFormat::Parquet, true) => {
                return Err(Exit::bad_input("Parquet is not for a terminal; add > FILE.parquet"));
            }
            (RowFormat::Parquet, false) => Format::Parquet,
        })
    }
}

impl RowArgs {
    pub(crate) fn are_given(&self) -> bool {
        let has_flag = self.trials || self.curves || self.timing || self.all_parameters;
        has_flag || self.format.format.is_some() || !self.columns.is_empty()
    }

    /// For the rows of a whole campaign.
    pub(crate) fn request(&self) -> Result<RowRequest> {
        let Self { trials, curves, timing, all_parameters, .. } = *self;
        let (format, columns) = (self.format.format()?, self.columns.clone());
        Ok(RowRequest { format, trials, curves, timing, all_parameters, columns, ..RowRequest::default() })
    }
}
