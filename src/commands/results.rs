//! `results`: prints a campaign's rows.

use latentsweep_common::printable;
use latentsweep_coordinator::{Client, Results, read_results};
use latentsweep_report::RowRequest;

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{RowArgs, SelectionArgs, Target, TargetArgs, open_store},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let options = RowRequest { selection: args.selection.selection(), ..args.rows.request()? };
    read(&args.target.target()?, &args.name, options, print).await
}

pub(crate) async fn read(
    target: &Target,
    name: &str,
    options: RowRequest,
    take: impl AsyncFnOnce(Results) -> Result,
) -> Result {
    match target {
        Target::Coordinator(connector) => {
            take(Client::new(connector.clone()).results(name, options).await?).await
        }
        Target::Store(location) => {
            let store = open_store(location).await?;
            let taken = take(read_results(&store, name, options)).await;
            store.close().await;
            taken
        }
    }
}

pub(crate) async fn print(mut results: Results) -> Result {
    while let Some(chunk) = results.recv().await {
        let chunk = chunk?;
        // A pager may hold the pipe for hours, while a coordinator in this process must go on.
        tokio::task::spawn_blocking(move || console::print(chunk.data)).await.map_err(Exit::unfinished)??;
        chunk.remarks.iter().for_each(|remark| notice(&format!("warning: {}", printable(remark))));
        if chunk.numerics.len() > 1 {
            notice(&format!(
                "note: these rows mix numerics {:?}; --recompute brings all to the latest",
                chunk.numerics
            ));
        }
    }
    Ok(())
}
