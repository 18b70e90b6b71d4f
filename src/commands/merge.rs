//! `merge`: copies all that other stores hold.

use latentsweep_common::counted;
use latentsweep_coordinator::{Error, Merged, merge};
use latentsweep_store::Hold;

use crate::{
    console::notice,
    embedded,
    exit::{Exit, Result},
    options::{TargetArgs, open_store, parse_store},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The stores to copy from, which stay as they are
    #[arg(value_name = "PATH|URL", required = true)]
    sources: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let sources = args.sources.iter().map(|source| parse_store(source)).collect::<Result<Vec<_>>>()?;
    // A mistyped or damaged source stops the command before anything is copied.
    for source in &sources {
        let store = open_store(source).await?;
        let checked = store.check().await;
        store.close().await;
        checked.map_err(|error| Error::from_store(source, error))?;
    }
    embedded::change(Hold::Sole, args.target.target()?, async |mut client| {
        let (mut left_out, mut refused) = (0, 0);
        for source in &sources {
            let store = open_store(source).await?;
            let merged = merge(&store, &mut client).await;
            store.close().await;
            let Merged { imported, added_campaigns, renamed_campaigns, damaged_outcomes, refusals } = merged?;
            notice(&format!(
                "{source}: added {} and {}; {} known already",
                counted(imported.added, "outcome"),
                counted(added_campaigns, "campaign"),
                counted(imported.known, "outcome"),
            ));
            for (name, new_name) in renamed_campaigns {
                notice(&format!(
                    "{source}: a different campaign is named {name:?}, so this one is now {new_name:?}"
                ));
            }
            if let Some(reason) = imported.rejections.first() {
                notice(&format!("{source}: an outcome was rejected: {reason}"));
            }
            if damaged_outcomes > 0 {
                notice(&format!("{source}: it is damaged in {}", counted(damaged_outcomes, "outcome")));
            }
            for refusal in &refusals {
                notice(&format!("{source}: {refusal}"));
            }
            left_out += imported.contradicting + imported.rejections.len() as u64 + damaged_outcomes;
            refused += refusals.len();
        }
        match (left_out, refused) {
            (0, 0) => Ok(()),
            (0, _) => Err(Exit::unfinished("left out what is named above")),
            _ => Err(Exit::Unfinished(format!(
                "left out {} for being damaged, invalid or contradicting a stored one",
                counted(left_out, "outcome")
            ))),
        }
    })
    .await
}
