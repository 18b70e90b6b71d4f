//! `backup`: copies a store, even one in use.

use std::path::PathBuf;

use crate::{
    console::notice,
    exit::{Exit, Result},
    options::{StoreArgs, open_store},
    signals::Signals,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The SQLite file to create
    #[arg(value_name = "FILE")]
    destination: PathBuf,
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let (location, destination) = (args.store.location()?, args.destination.display());
    if args.destination.exists() {
        return Err(Exit::BadInput(format!("{destination} exists, and a backup never replaces a file")));
    }
    let store = open_store(&location).await?;
    let failed = |error| Exit::Unfinished(format!("cannot copy {location} to {destination}: {error}"));
    let copied = signals.interruptible(async { store.backup(&args.destination).await.map_err(failed) }).await;
    store.close().await;
    copied.inspect(|()| notice(&format!("copied {location} to {destination}")))
}
