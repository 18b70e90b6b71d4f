//! `backup`: copies a store, even one in use.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    path::Path,
};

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
    /// The SQLite file to create, or - for standard output
    #[arg(value_name = "FILE")]
    destination: String,
    #[command(flatten)]
    store: StoreArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let signals = Signals::listen()?;
    let location = args.store.location()?;
    if args.destination == "-" {
        return print(&location, &signals).await;
    }
    let Location::Sqlite(path) = parse_store(&args.destination)? else {
        return Err(Exit::bad_input("a backup is a SQLite file; `merge` copies a store into PostgreSQL"));
    };
    let destination = path.display();
    if path.exists() {
        return Err(Exit::BadInput(format!("{destination} exists, and a backup never replaces a file")));
    }
    copy(&location, &path, &signals).await?;
    notice(&format!("copied {location} to {destination}"));
    Ok(())
}

/// SQLite cannot write to a pipe, so the copy passes through a temporary file.
async fn print(location: &Location, signals: &Signals) -> Result {
    if io::stdout().is_terminal() {
        return Err(Exit::bad_input("a backup is not text; redirect it to a file, with no terminal between"));
    }
    let unusable = |error| Exit::Unfinished(format!("cannot stage the backup in TMPDIR: {error}"));
    let folder = tempfile::tempdir().map_err(unusable)?;
    let path = folder.path().join("backup.db");
    copy(location, &path, signals).await?;
    let mut file = File::open(path).map_err(unusable)?;
    let send = tokio::task::spawn_blocking(move || {
        io::copy(&mut file, &mut io::stdout()).and_then(|_| io::stdout().flush())
    });
    // Unlike rows, half a backup is no use, so a closed pipe is a failure.
    let cut_short = |error| Exit::Unfinished(format!("cannot write the whole backup: {error}"));
    signals.interruptible(async { send.await.map_err(Exit::unfinished)?.map_err(cut_short) }).await
}

async fn copy(location: &Location, path: &Path, signals: &Signals) -> Result {
    let store = open_store(location).await?;
    let copy = async {
        store.check().await.map_err(|error| Error::from_store(location, error))?;
        let failed =
            |error| Exit::Unfinished(format!("cannot copy {location} to {}: {error}", path.display()));
        store.backup(path).await.map_err(failed)
    };
    let copied = signals.interruptible(copy).await;
    store.close().await;
    copied
}
