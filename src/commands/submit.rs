//! `submit`: hands a campaign to a coordinator.

use std::time::Duration;

use latentsweep_coordinator::{Client, Submission};

use crate::{
    console::notice,
    exit::Result,
    options::{CampaignArgs, ConnectArgs, Target, seconds},
    progress::{Progress, announce},
    signals::Signals,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    connect: ConnectArgs,
    /// Show progress until the campaign ends. Ctrl-C stops the waiting, not the campaign
    #[arg(long)]
    wait: bool,
    /// Compute again the outcomes of releases whose arithmetic differed
    #[arg(long)]
    recompute: bool,
    /// Keep trying for this long to reach a coordinator, such as one that is yet to start [default: 3]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    give_up_after: Option<Duration>,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let connector = args.connect.connector()?;
    let (source, _) =
        signals.interruptible(args.campaign.read(None, &Target::Coordinator(connector.clone()))).await?;
    let mut client = Client::new(connector);
    if let Some(patience) = args.give_up_after {
        client.set_patience(patience);
    }
    let submission = Submission { source, recompute: args.recompute, only_if_new: None };
    let submitted = signals.interruptible(async { Ok(client.submit(submission).await?) }).await?;
    announce(&submitted);
    if !submitted.campaign.is_active() {
        notice("the campaign is paused; `resume` continues it");
    }
    if !args.wait {
        return Ok(());
    }
    let mut progress = Progress::new(submitted.campaign);
    let result = signals.interruptible(progress.follow(&mut client, true)).await;
    progress.conclude(result)
}
