//! `backup`: copies a store, even one in use.

use latentsweep_coordinator::Error;
use latentsweep_store::Location;

use crate::{
    console::notice,
    exit::{Exit, Result},
    options::{StoreArgs, open_store, parse_store},
    signals::Signals,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The SQLite file to create
    #[arg(value_name = "FILE")]
    destination: String,
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let location = args.store.location()?;
    let Location::Sqlite(path) = parse_store(&args.destination)? else {
        return Err(Exit::bad_input("a backup is a SQLite file; `merge` copies a store into PostgreSQL"));
    };
    let destination = path.display();
    if path.exists() {
        return Err(Exit::BadInput(format!("{destination} exists, and a backup never replaces a file")));
    }
    let store = open_store(&location).await?;
    let copy = async {
        store.check().await.map_err(|error| Error::from_store(&location, error))?;
        let failed = |error| Exit::Unfinished(format!("cannot copy {location} to {destination}: {error}"));
        store.backup(&path).await.map_err(failed)
    };
    let copied = signals.interruptible(copy).await;
    store.close().await;
    copied.inspect(|()| notice(&format!("copied {location} to {destination}")))
}
