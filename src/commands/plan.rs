//! `plan`: checks a campaign, counts its trials, and estimates what those that are left will take.

mod estimate;
mod sample;
mod wording;

use std::iter::once;

use latentsweep_common::{Sweep, counted, printable, with_separators};
use latentsweep_coordinator::distinct_trials;
use latentsweep_statistics::{Cost, Group};
use serde_json::{Value, json};

use self::{estimate::estimates, sample::MAX_COMPARED};
use crate::{
    console::{self, SummaryFormat},
    exit::Result,
    options::{CampaignArgs, ReadCampaign, TargetArgs},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// Do not time any steps, and so give no core-hours
    #[arg(long)]
    no_calibration: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print the counts")]
    format: SummaryFormat,
}

pub(crate) async fn execute(args: Args) -> Result {
    let target = args.target.target()?;
    let ReadCampaign { campaign, files, .. } = args.campaign.read(Some("adhoc"), &target).await?;
    let changes = files.changes(&campaign, &target).await?;
    let estimates = estimates(&campaign, &target, !args.no_calibration).await?;
    let cells: u64 = campaign.sweeps().iter().map(Sweep::cell_count).sum();
    let (trials, most_trials) = (campaign.trial_count(), campaign.most_trials());
    let distinct = (trials <= MAX_COMPARED).then(|| distinct_trials(&campaign));
    let search = campaign.sweeps().iter().any(Sweep::trains_a_part).then(|| search_cost(campaign.sweeps()));
    if args.format == SummaryFormat::Json {
        return console::print_json(&json!({
            "name": campaign.name(),
            "cells": cells,
            "trials": trials,
            "most_trials": most_trials,
            "distinct": distinct,
            "search": search.map(|Cost { trials, work }| json!({ "most_trials": trials, "full_trials": work })),
            "sweeps": campaign.sweeps().iter().map(sweep_json).collect::<Vec<_>>(),
            "estimate": estimates.first().map(wording::json),
            "estimate_at_max_seeds": estimates.get(1).map(wording::json),
            "changed_files": changes,
        }));
    }
    let rows = campaign.sweeps().iter().map(|sweep| {
        let seeds = between(sweep.seed_count(), sweep.most_seeds());
        let trials = between(sweep.trial_count(), sweep.most_trials());
        format!("{}\t{}\t{seeds}\t{trials}", sweep.name(), with_separators(sweep.cell_count()))
    });
    console::print_table(once("sweep\tcells\tseeds\ttrials".to_owned()).chain(rows))?;
    for (estimate, heading) in estimates.iter().zip([
        "\nWith the fewest seeds:",
        if campaign.has_precision() { "\nWith max_seeds in every cell:" } else { "\nWith the most seeds:" },
    ]) {
        let heading = if estimates.len() > 1 { heading } else { "" };
        console::print_table(once(heading.to_owned()).chain(wording::lines(estimate)))?;
    }
    if !changes.is_empty() {
        let lines = changes.iter().map(|(path, change)| format!("{change}\t{}", printable(path)));
        console::print_table(once("\nSince the campaign was last submitted:".to_owned()).chain(lines))?;
    }
    let shared = distinct.filter(|&distinct| distinct < trials);
    let shared = shared
        .map(|distinct| format!(", of which {} are distinct", with_separators(distinct)))
        .unwrap_or_default();
    let most = match most_trials > trials && search.is_none() {
        true => format!(", and up to {} to meet the precision", with_separators(most_trials)),
        false => String::new(),
    };
    if let Some(search) = search {
        console::print(wording::search(search, &campaign, estimates.first()))?;
    }
    let (cells, trials) = (counted(cells, "cell"), counted(trials, "trial"));
    console::print(format!("\n{}: {cells}, {trials}{shared}{most}\n", campaign.name()))
}

/// The most that the sweeps ask for. All the groups of a sweep are taken to cost what its first does.
fn search_cost(sweeps: &[Sweep]) -> Cost {
    let mut sum = Cost { trials: 0, work: 0.0 };
    for sweep in sweeps {
        let group = Group::of(sweep, sweep.positions().next().unwrap_or_default());
        let cells = group.positions().filter(|&position| !sweep.is_tuning_position(position)).count();
        let (groups, each) = (sweep.cell_count().div_ceil(cells as u64), group.cost(sweep));
        sum = Cost { trials: sum.trials + groups * each.trials, work: sum.work + groups as f64 * each.work };
    }
    sum
}

fn sweep_json(sweep: &Sweep) -> Value {
    json!({
        "name": sweep.name(),
        "cells": sweep.cell_count(),
        "seeds": sweep.seed_count(),
        "trials": sweep.trial_count(),
        "most_seeds": sweep.most_seeds(),
        "most_trials": sweep.most_trials(),
    })
}

fn between(fewest: u64, most: u64) -> String {
    let [from, to] = [fewest, most].map(with_separators);
    if fewest == most { from } else { format!("{from} to {to}") }
}
