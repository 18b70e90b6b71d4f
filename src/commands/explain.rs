//! `explain`: what theory says of one cell.

mod json;
mod text;

use latentsweep_common::{Campaign, Sweep, Trial, counted};
use latentsweep_statistics::Explanation;

use crate::{
    console::{self, SummaryFormat},
    exit::{Exit, Result},
    options::CampaignArgs,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    cell: CampaignArgs,
    #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print it")]
    format: SummaryFormat,
}

pub(crate) fn execute(args: &Args) -> Result {
    let trial = only_cell(&args.cell.parse()?)?;
    let facts = Explanation::of(&trial);
    match args.format {
        SummaryFormat::Table => console::print_table(text::lines(&trial.cell, &facts)),
        SummaryFormat::Json => console::print_json(&json::object(&trial.cell, &facts)),
    }
}

/// The first trial of the one cell that the campaign must have.
fn only_cell(campaign: &Campaign) -> Result<Trial> {
    let cells: u64 = campaign.sweeps().iter().map(Sweep::cell_count).sum();
    let first = campaign.sweeps().iter().find_map(|sweep| sweep.trials().next());
    first.filter(|_| cells == 1).ok_or_else(|| {
        let cells = counted(cells, "cell");
        Exit::BadInput(format!(
            "`explain` takes one cell, and this campaign has {cells}; give each key one value"
        ))
    })
}
