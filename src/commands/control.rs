//! `pause`, `resume`, `cancel`, `retry` and `delete`.

use latentsweep_common::{counted, with_separators};
use latentsweep_coordinator::{Action, Client};
use latentsweep_store::Hold;

use crate::{console::notice, embedded, exit::Result, options::TargetArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args, action: Action) -> Result {
    let target = args.target.existing_target().await?;
    let control = async |mut client: Client| Ok(client.control(&args.name, action).await?);
    let status = embedded::change(Hold::Sole, target, control).await?;
    let outcome = match action {
        Action::Pause => "paused",
        Action::Resume => "resumed",
        Action::Cancel => "cancelled",
        Action::Retry => "any failed trials are queued again",
        Action::Delete => "deleted with its history, and its outcomes stay until `gc`",
    };
    let (done, total) = (with_separators(status.done), counted(status.total, "trial"));
    notice(&format!("{}: {outcome}; {done} of {total} done", status.name));
    Ok(())
}
