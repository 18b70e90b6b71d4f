//! Which store or coordinator a command works on.
//!
//! These are parsed here and not by clap, whose errors and help would repeat a password.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use latentsweep_common::{Catalog, DatasetId, Key, Record, Source};
use latentsweep_coordinator::{
    Client, Error, Extents, Status, find_submission, read_curves, read_dataset, read_extents, read_findings,
    read_history, read_status,
};
use latentsweep_proto::Connector;
use latentsweep_statistics::{Curves, Findings};
use latentsweep_store::{Location, PastSubmission, Store, StoreError};

use super::{
    read_small,
    token::{TokenArgs, own_token},
    variable,
};
use crate::exit::{Exit, Result};

const DEFAULT_STORE: &str = "latentsweep.db";
const DEFAULT_COORDINATOR: &str = "http://127.0.0.1:7411";

#[derive(clap::Args)]
pub(crate) struct StoreArgs {
    /// A SQLite file or a postgres:// URL [env: LATENTSWEEP_STORE] [default: latentsweep.db]
    #[arg(long, value_name = "PATH|URL")]
    store: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct ConnectArgs {
    /// A running coordinator, with any standbys after commas [env: LATENTSWEEP_COORDINATOR]
    #[arg(long, value_name = "URL")]
    coordinator: Option<String>,
    #[command(flatten)]
    token: TokenArgs,
    /// Trust this PEM certificate for https://, in place of the system's authorities
    #[arg(long, value_name = "FILE", env = "LATENTSWEEP_TLS_CA", help_heading = "Access")]
    tls_ca: Option<PathBuf>,
    /// Trust whatever answers, and send all in the clear to an http:// URL, with any token that is given
    #[arg(long, env = "LATENTSWEEP_INSECURE", value_parser = BoolishValueParser::new(), help_heading = "Access")]
    insecure: bool,
}

#[derive(clap::Args)]
pub(crate) struct TargetArgs {
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    connect: ConnectArgs,
}

#[derive(Clone)]
pub(crate) enum Target {
    Store(Location),
    Coordinator(Connector),
}

type Answer<T> = std::result::Result<T, Error>;

impl Target {
    pub(crate) async fn findings(&self, name: &str) -> Result<Findings> {
        let stored = async |store: &Store| read_findings(store, name).await;
        self.ask(async |mut client| client.findings(name).await, stored, None).await
    }

    pub(crate) async fn status(&self, name: Option<&str>) -> Result<Status> {
        let stored = async |store: &Store| read_status(store, name).await;
        self.ask(async |mut client| client.status(name, false).await, stored, None).await
    }

    pub(crate) async fn history(&self, name: Option<&str>) -> Result<Vec<PastSubmission>> {
        let stored = async |store: &Store| read_history(store, name).await;
        self.ask(async |mut client| client.history(name).await, stored, None).await
    }

    /// `reference` is `NAME` for a campaign's latest submission, or `NAME@N`.
    pub(crate) async fn submission(&self, reference: &str) -> Result<Source> {
        let (name, number) = PastSubmission::parse_label(reference).unzip();
        Ok(find_submission(self.history(Some(name.unwrap_or(reference))).await?, reference, number)?)
    }

    pub(crate) async fn curves(&self, keys: &[Key], metric: Option<&str>) -> Result<Curves> {
        let stored = async |store: &Store| read_curves(store, keys, metric).await;
        self.ask(async |mut client| client.curves(keys, metric).await, stored, None).await
    }

    /// For those of at most `MAX_CURVES` keys that have an outcome.
    pub(crate) async fn records(&self, keys: &[Key]) -> Result<Vec<Record>> {
        let stored = async |store: &Store| Ok(store.sift_records(keys).await?.sound);
        self.ask(async |mut client| client.records(keys).await, stored, Some(Vec::new())).await
    }

    pub(crate) async fn extents(&self, keys: &[Key]) -> Result<Extents> {
        let stored = async |store: &Store| read_extents(store, keys).await;
        self.ask(async |mut client| client.extents(keys).await, stored, Some(Extents::default())).await
    }

    /// The stored bytes of a dataset, or of a command's files.
    pub(crate) async fn dataset(&self, id: DatasetId) -> Result<Vec<u8>> {
        let stored = async |store: &Store| read_dataset(store, id).await;
        self.ask(async |mut client| client.dataset(id).await, stored, None).await
    }

    pub(crate) async fn catalog(&self) -> Result<Catalog> {
        let stored = async |store: &Store| match (store.catalog().await, self) {
            (Err(error), Self::Store(location)) => Err(Error::from_store(location, error)),
            (read, _) => Ok(read?),
        };
        self.ask(async |mut client| client.catalog().await, stored, Some(Catalog::new())).await
    }

    /// Without `if_missing`, a store that does not exist is an error.
    async fn ask<T>(
        &self,
        served: impl AsyncFnOnce(Client) -> Answer<T>,
        stored: impl AsyncFnOnce(&Store) -> Answer<T>,
        if_missing: Option<T>,
    ) -> Result<T> {
        let location = match self {
            Self::Coordinator(connector) => return Ok(served(Client::new(connector.clone())).await?),
            Self::Store(location) => location,
        };
        let store = match (Store::open(location).await, if_missing) {
            (Err(StoreError::Missing), Some(nothing)) => return Ok(nothing),
            (opened, _) => opened.map_err(|error| Error::from_store(location, error))?,
        };
        let answer = stored(&store).await;
        store.close().await;
        Ok(answer?)
    }
}

impl StoreArgs {
    pub(crate) fn location(&self) -> Result<Location> {
        parse_store(&self.store.clone().or(variable("LATENTSWEEP_STORE")?).unwrap_or(DEFAULT_STORE.into()))
    }
}

impl ConnectArgs {
    pub(crate) fn connector(&self) -> Result<Connector> {
        let urls = self.urls()?.unwrap_or(DEFAULT_COORDINATOR.into());
        let authority = self.tls_ca.as_deref().map(read_small).transpose()?.map(Vec::from);
        let token = match self.token.given()? {
            None if !self.insecure => Some(own_token()?.0),
            given => given,
        };
        let connector = Connector::new(&urls, token, authority).map_err(Exit::bad_input)?;
        Ok(if self.insecure { connector.insecure() } else { connector })
    }

    fn urls(&self) -> Result<Option<String>> {
        Ok(self.coordinator.clone().or(variable("LATENTSWEEP_COORDINATOR")?))
    }
}

impl TargetArgs {
    /// A flag wins over the environment, and within the environment a coordinator wins over a store.
    pub(crate) fn target(&self) -> Result<Target> {
        match (&self.store.store, &self.connect.coordinator) {
            (Some(_), Some(_)) => Err(Exit::bad_input("give --store or --coordinator, not both")),
            (None, _) if self.connect.urls()?.is_some() => self.connect.connector().map(Target::Coordinator),
            _ => self.store.location().map(Target::Store),
        }
    }

    /// For a change that makes no sense on a new store.
    pub(crate) async fn existing_target(&self) -> Result<Target> {
        let target = self.target()?;
        if let Target::Store(location) = &target {
            open_store(location).await?.close().await;
        }
        Ok(target)
    }
}

pub(crate) fn parse_store(text: &str) -> Result<Location> {
    text.parse().map_err(Exit::bad_input)
}

pub(crate) async fn open_store(location: &Location) -> Result<Store> {
    Ok(Store::open(location).await.map_err(|error| Error::from_store(location, error))?)
}
