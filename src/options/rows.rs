//! Which rows of results to print, and how.

use std::io::{self, IsTerminal};

use latentsweep_report::{Format, RowOptions};

use crate::exit::{Exit, Result};

#[derive(clap::Args)]
pub(crate) struct RowArgs {
    #[arg(long, value_enum, ignore_case = true, help = "How to print the rows [default: table]")]
    format: Option<RowFormat>,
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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RowFormat {
    Table,
    Csv,
    Json,
    Parquet,
}

impl RowArgs {
    pub(crate) fn are_given(&self) -> bool {
        self.format.is_some() || self.trials || self.curves || self.timing || self.all_parameters
    }

    pub(crate) fn options(&self) -> Result<RowOptions> {
        let format = match self.format.unwrap_or(RowFormat::Table) {
            RowFormat::Table => Format::Table,
            RowFormat::Csv => Format::Csv,
            RowFormat::Json => Format::Json,
            RowFormat::Parquet if io::stdout().is_terminal() => {
                return Err(Exit::bad_input("Parquet is not for a terminal; add > FILE.parquet"));
            }
            RowFormat::Parquet => Format::Parquet,
        };
        let Self { trials, curves, timing, all_parameters, .. } = *self;
        Ok(RowOptions { format, trials, curves, timing, all_parameters })
    }
}
