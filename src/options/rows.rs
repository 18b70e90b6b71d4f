//! Which rows of results to print, and how.

use latentsweep_analysis::{Format, RowOptions};

#[derive(clap::Args)]
pub(crate) struct RowArgs {
    #[arg(long, value_enum, ignore_case = true, default_value = "table", help = "How to print the rows")]
    format: RowFormat,
    /// Print a row for each trial, not for each cell
    #[arg(long)]
    trials: bool,
    /// Add times, hosts and versions, which differ from run to run
    #[arg(long)]
    timing: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RowFormat {
    Table,
    Csv,
    Json,
}

impl RowArgs {
    pub(crate) fn options(&self) -> RowOptions {
        let format = match self.format {
            RowFormat::Table => Format::Table,
            RowFormat::Csv => Format::Csv,
            RowFormat::Json => Format::Json,
        };
        RowOptions { format, trials: self.trials, timing: self.timing }
    }
}
