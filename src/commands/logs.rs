//! `logs`: what the programs of a campaign's trials printed last.

use latentsweep_common::Record;

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    failures,
    options::{SelectionArgs, TargetArgs},
    records::each_record,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(Args { name, selection, target }: Args) -> Result {
    let target = target.target()?;
    let mut findings = target.findings(&name).await?;
    findings.select(selection.selection()).map_err(Exit::bad_input)?;
    let mut has_printed = false;
    let print = async |Record { trial, attachments, .. }: Record| {
        has_printed |= !attachments.log.is_empty();
        match attachments.log.as_str() {
            "" => Ok(()),
            log => console::print(format!("{}{}\n\n", trial.label(), failures::indented(log, usize::MAX))),
        }
    };
    each_record(&target, &findings, print).await?;
    // These come last, where a terminal leaves them in sight.
    let failures = target.status(Some(&name)).await?.failures;
    if failures.is_empty() && !has_printed {
        notice(&format!("no trial of {name:?} has failed or printed anything"));
    }
    failures.iter().try_for_each(|failure| console::print(failures::explained(failure, usize::MAX) + "\n\n"))
}
