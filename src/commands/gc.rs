//! `gc`: drops what no campaign uses.

use crate::{console::notice, embedded, exit::Result, options::TargetArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Count, and drop nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let target = args.target.existing_target().await?;
    let garbage =
        embedded::change(target, async |mut client| Ok(client.collect_garbage(args.dry_run).await?)).await?;
    let verb = if args.dry_run { "would drop" } else { "dropped" };
    notice(&format!("{verb} {garbage}"));
    Ok(())
}
