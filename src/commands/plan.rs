//! `plan`: checks a campaign, counts its trials, and estimates what those that are left will take.

mod estimate;
mod sample;
mod wording;

use latentsweep_common::{Sweep, with_separators};
use latentsweep_coordinator::distinct_trials;
use serde_json::json;

use self::{estimate::estimate, sample::MAX_COMPARED};
use crate::{
    console::{self, SummaryFormat, counted},
    exit::Result,
    options::{CampaignArgs, TargetArgs},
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
    let (_, campaign) = args.campaign.read(Some("adhoc"), &target).await?;
    let estimate = estimate(&campaign, &target, !args.no_calibration).await?;
    let (cells, trials) = (campaign.sweeps().iter().map(Sweep::cell_count).sum(), campaign.trial_count());
    let distinct = (trials <= MAX_COMPARED).then(|| distinct_trials(&campaign));
    let sweeps = campaign.sweeps().iter().map(|sweep| (sweep.name(), sweep.cell_count(), sweep.seed_count()));
    if args.format == SummaryFormat::Json {
        let sweeps: Vec<_> = sweeps
            .map(|(name, cells, seeds)| json!({ "name": name, "cells": cells, "seeds": seeds, "trials": cells * seeds }))
            .collect();
        let name = campaign.name();
        return console::print_json(
            &json!({ "name": name, "cells": cells, "trials": trials, "distinct": distinct, "sweeps": sweeps, "estimate": wording::json(&estimate) }),
        );
    }
    let rows = sweeps.map(|(name, cells, seeds)| {
        format!("{name}\t{}", [cells, seeds, cells * seeds].map(with_separators).join("\t"))
    });
    console::print_table(std::iter::once("sweep\tcells\tseeds\ttrials".to_owned()).chain(rows))?;
    console::print_table(std::iter::once(String::new()).chain(wording::lines(&estimate)))?;
    let shared = distinct.filter(|&distinct| distinct < trials);
    let shared = shared
        .map(|distinct| format!(", of which {} are distinct", with_separators(distinct)))
        .unwrap_or_default();
    console::print(format!(
        "\n{}: {}, {}{shared}\n",
        campaign.name(),
        counted(cells, "cell"),
        counted(trials, "trial")
    ))
}
