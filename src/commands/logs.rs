//! `logs`: what the programs of a campaign's failed trials printed last.

use crate::{
    console::{self, notice},
    exit::Result,
    failures,
    options::TargetArgs,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let failures = args.target.target()?.status(Some(&args.name)).await?.failures;
    if failures.is_empty() {
        notice(&format!("no trial of {:?} has failed, and only failed trials keep a log", args.name));
    }
    failures.iter().try_for_each(|failure| console::print(failures::explained(failure, usize::MAX) + "\n\n"))
}
