//! An empty place for a store of either kind, and things to put in it.

use std::{path::PathBuf, time::Duration};

use latentsweep_common::{
    CampaignState, Cell, CurvePoint, Fact, Key, Metrics, Outcome, Provenance, Record, Source, StoredCampaign,
    Trial,
};
use latentsweep_store::{Checkpoint, Location, Store, StoreError, Writer};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::postgres::Postgres;

/// Longer than PostgreSQL can count in milliseconds, as `--lease` may be.
pub(crate) const SILENCE: Duration = Duration::from_secs(100_000_000);
pub(crate) const ROOMY: u64 = u64::MAX;
pub(crate) const REACHED: Fact = Fact::Reached { samples: 640, loss: 0.1 / 3.0 };

pub(crate) struct Site {
    pub(crate) location: Location,
    folder: tempfile::TempDir,
    server: Option<Postgres>,
}

impl Site {
    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { location: Location::Sqlite(folder.path().join("a ?#%+é.db")), folder, server: None }
    }

    pub(crate) fn postgres() -> Self {
        let server = Postgres::new();
        Self {
            location: server.url().parse().unwrap(),
            folder: tempfile::tempdir().unwrap(),
            server: Some(server),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) async fn try_writer(&self) -> Result<Writer, StoreError> {
        let writer = Writer::new(&self.location).await?;
        writer.claim(SILENCE).await?;
        Ok(writer)
    }

    pub(crate) async fn writer(&self) -> Writer {
        self.try_writer().await.unwrap()
    }

    /// Closes `writer`, and waits for a server to notice.
    pub(crate) async fn release(&self, writer: Writer) {
        writer.close().await;
        if let Some(server) = &self.server {
            server.sql("SET lock_timeout = '120s'; SELECT pg_advisory_xact_lock(7411, hashtext('public'))");
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.server.is_some()
    }

    /// A connection such as another program would make.
    pub(crate) async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        let url = self.server.as_ref().map_or_else(
            || {
                let path = self.location.to_string();
                let path: String = url::form_urlencoded::byte_serialize(path.as_bytes()).collect();
                format!("sqlite:{}?mode=rwc", path.replace('+', "%20"))
            },
            Postgres::url,
        );
        AnyConnection::connect(&url).await.unwrap()
    }

    /// Changes the store behind its writer's back.
    pub(crate) async fn tamper(&self, statement: &str) {
        let mut connection = self.connect().await;
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }
}

pub(crate) fn key(seed: u64) -> Key {
    record(seed, REACHED).trial.key()
}

pub(crate) fn record(seed: u64, fact: Fact) -> Record {
    Record {
        trial: Trial { cell: Cell::default(), seed },
        outcome: Outcome::new(fact),
        attachments: Default::default(),
        curve: (0..seed % 3).map(|samples| CurvePoint { samples, loss: 0.7 }).collect(),
        provenance: Provenance {
            seconds: seed as f64 / 2.0,
            host: "node".into(),
            version: "1".into(),
            device: "cpu".into(),
        },
    }
}

pub(crate) fn completed(seed: u64) -> Record {
    let mut record = record(seed, Fact::Completed { samples: 9 });
    record.outcome.metrics = Metrics::new([("accuracy", 2.0 / 3.0), ("balanced_accuracy", 1.0)]).unwrap();
    record
}

pub(crate) fn campaign(name: &str, state: CampaignState) -> StoredCampaign {
    let source = Source {
        datasets: [("δ \"cells\"".into(), latentsweep_common::DatasetId::new(b"data", 1, &[5, 5]))].into(),
        file_name: "grid.toml".into(),
        default_name: Some(name.into()),
        text: "d = [30, 60]\n".into(),
        overrides: vec!["seeds=2".into()],
    };
    StoredCampaign { name: name.into(), source, state, min_numerics: 0 }
}

/// Uploads ten bytes in two chunks, and does not swap them in.
pub(crate) async fn upload(writer: &Writer, seed: u64, step: u64) -> Checkpoint {
    let upload = writer.begin_upload().await.unwrap();
    for part in 0..2 {
        writer.add_chunk(upload, part, vec![step as u8; 5]).await.unwrap();
    }
    Checkpoint { key: key(seed), upload, step, size: 10, sha256: vec![7; 32] }
}

pub(crate) async fn save(writer: &Writer, seed: u64, step: u64) -> Checkpoint {
    let checkpoint = upload(writer, seed, step).await;
    assert_eq!(writer.swap_checkpoint(&checkpoint, ROOMY).await.unwrap(), Some(vec![]));
    checkpoint
}

pub(crate) async fn data(store: &Store, checkpoint: &Checkpoint) -> Vec<u8> {
    let mut data = Vec::new();
    for part in 0..2 {
        data.extend(store.chunk(checkpoint.upload, part).await.unwrap().unwrap_or_default());
    }
    data
}
