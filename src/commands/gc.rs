//! `gc`: drops what no submission uses.

use latentsweep_coordinator::Client;
use latentsweep_store::{Hold, PastSubmission};

use crate::{console::notice, embedded, exit::Result, options::TargetArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Count, and drop nothing
    #[arg(long)]
    dry_run: bool,
    /// First drop the submissions from before this date in UTC, such as 2026-03-01 or 2026-03-01T09:30:00Z, or `now`.
    /// Each campaign keeps its latest
    #[arg(long, value_name = "DATE", value_parser = seconds_since_1970)]
    before: Option<u64>,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let target = args.target.existing_target().await?;
    let collect = async |mut client: Client| Ok(client.collect_garbage(args.dry_run, args.before).await?);
    let garbage = embedded::change(Hold::Sole, target, collect).await?;
    let verb = if args.dry_run { "would drop" } else { "dropped" };
    notice(&format!("{verb} {garbage}"));
    Ok(())
}

fn seconds_since_1970(text: &str) -> std::result::Result<u64, String> {
    if text == "now" {
        return Ok(u64::MAX);
    }
    PastSubmission::parse_date(text).ok_or("write it as 2026-03-01, 2026-03-01T09:30:00Z or now".into())
}
