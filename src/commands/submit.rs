//! `submit`: hands a campaign to a coordinator.

use std::time::Duration;

use latentsweep_coordinator::{Client, Submission};

use super::results;
use crate::{
    console::notice,
    exit::{Exit, Result},
    options::{CampaignArgs, ConnectArgs, RowArgs, Target, seconds},
    probe::RedoArgs,
    progress::{Progress, announce},
    signals::Signals,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    connect: ConnectArgs,
    /// Show progress until the campaign ends, then print rows if a flag asks for them. Ctrl-C stops the waiting, not the campaign
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    redo: RedoArgs,
    /// Keep trying for this long to reach a coordinator, such as one that is yet to start [default: 3]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    give_up_after: Option<Duration>,
}

pub(crate) async fn execute(args: Args) -> Result {
    let rows = args.rows.are_given().then(|| args.rows.request()).transpose()?;
    if rows.is_some() && !args.wait {
        return Err(Exit::bad_input(
            "`submit` prints rows only with --wait; `results` prints them at any time",
        ));
    }
    let signals = Signals::listen()?;
    let connector = args.connect.connector()?;
    let target = Target::Coordinator(connector.clone());
    let mut read = signals.interruptible(args.campaign.read(None, &target)).await?;
    let mut client = Client::new(connector);
    if let Some(patience) = args.give_up_after {
        client.set_patience(patience);
    }
    let redo = signals.interruptible(args.redo.prepare(&mut read, &target)).await?;
    signals.interruptible(read.files.upload(&mut client)).await?;
    let submission =
        Submission { source: read.source, recompute: args.redo.recompute, redo, ..Submission::default() };
    let submitted = signals.interruptible(async { Ok(client.submit(submission).await?) }).await?;
    announce(&submitted);
    if !submitted.campaign.is_active() {
        notice("the campaign is paused; `resume` continues it");
    }
    if !args.wait {
        return Ok(());
    }
    let name = submitted.label();
    let mut progress = Progress::new(submitted.campaign);
    let mut result = signals.interruptible(progress.follow(&mut client, true)).await;
    if let (Ok(()), Some(options)) = (&result, rows) {
        progress.hide();
        let print = async { results::print(client.results(&name, options).await?).await };
        result = signals.interruptible(print).await;
    }
    progress.conclude(result)
}
