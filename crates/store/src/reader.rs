//! Opening a store to read it.

use std::{path::Path, sync::Arc};

use latentsweep_common::Source;
use tokio::sync::OnceCell;

use crate::{
    Location, Result, StoreError,
    connection::{Connection, Pool},
    damage::Noticed,
    location::{Access, beside},
    lock,
    schema::{self, Depth},
};

/// Read access. Each read is one short statement, so a slow reader never pins SQLite's log.
#[derive(Clone, Debug)]
pub struct Store {
    location: Location,
    pool: Pool,
    pub(crate) format: usize,
    pub(crate) noticed: Noticed,
    outcomes_checked: Arc<OnceCell<()>>,
}

impl Store {
    /// Opens a store that exists, whether or not a coordinator is running on it.
    pub async fn open(location: &Location) -> Result<Self> {
        let Location::Sqlite(path) = location else {
            return Self::open_with(location, Access::Existing).await;
        };
        if !path.try_exists()? {
            return Err(StoreError::Missing);
        }
        // SQLite takes a file of one byte for an empty one.
        if path.is_dir() || path.metadata()?.len() == 1 {
            return Err(StoreError::Foreign);
        }
        // Only where there are side files already, since read-only access would leave new ones behind.
        let access = if has_log(path) { Access::ReadOnly } else { Access::Existing };
        match Self::open_with(location, access).await {
            // A file at rest can be read without side files, which a full or read-only disk has no room for.
            Err(StoreError::Database(_)) if !has_log(path) && !lock::is_file_locked(path) => {
                Self::open_with(location, Access::Immutable).await
            }
            opened => opened,
        }
    }

    async fn open_with(location: &Location, access: Access) -> Result<Self> {
        // Not through the pool, which would retry a refusal and then report only that it timed out.
        let mut connection = location.connect(access).await?;
        let recognised = location.in_time(recognise(&mut connection, location)).await;
        connection.close().await?;
        recognised.and_then(|format| Self::unchecked(location, access, format))
    }

    pub(crate) fn unchecked(location: &Location, access: Access, format: usize) -> Result<Self> {
        let pool = location.options(access)?.pool();
        Ok(Self {
            location: location.clone(),
            pool,
            format,
            noticed: Noticed::default(),
            outcomes_checked: Arc::default(),
        })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Outcomes and campaigns have none until a writer migrates the store from format 1.
    pub fn has_checksums(&self) -> bool {
        self.format > 1
    }

    /// What a stored source means, in today's terms.
    pub(crate) fn updated(&self, source: Source) -> Source {
        if self.format < 3 { source.with_earlier_defaults() } else { source }
    }

    /// Lets SQLite fold its log into the file and remove its side files.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Verifies a file's pages. Other reads notice damage only in the pages that they need.
    pub async fn check(&self) -> Result<()> {
        self.check_to(Depth::Quick).await
    }

    /// Verifies every page and index of a file, however large.
    pub async fn check_thoroughly(&self) -> Result<()> {
        self.check_to(Depth::Thorough).await
    }

    /// Verifies, once, the pages that list the outcomes, since a damaged page can hide sound rows.
    pub(crate) async fn check_outcome_pages(&self) -> Result<()> {
        self.outcomes_checked.get_or_try_init(|| self.check_to(Depth::Outcomes)).await.copied()
    }

    async fn check_to(&self, depth: Depth) -> Result<()> {
        match &self.location {
            Location::Sqlite(path) => {
                self.read(async |connection| schema::check_file(connection, path, depth).await).await
            }
            Location::Postgres(_) => Ok(()),
        }
    }

    pub(crate) async fn connection(&self) -> Result<Connection> {
        self.pool.acquire().await
    }

    /// Runs one read on a pooled connection.
    pub(crate) async fn read<T>(&self, read: impl AsyncFnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.connection().await?;
        self.location.in_time(read(&mut connection)).await
    }
}

/// Returns the store's format.
async fn recognise(connection: &mut Connection, location: &Location) -> Result<usize> {
    let format = schema::format(connection).await?;
    match location {
        _ if format == 0 => return Err(StoreError::Missing),
        // With a log, a partial page is one that a full disk cut short, and the log has it whole.
        Location::Sqlite(path) if !has_log(path) => schema::check_length(connection, path).await?,
        _ => {}
    }
    Ok(format)
}

/// Whether SQLite's log may hold changes that the file does not.
fn has_log(path: &Path) -> bool {
    beside(path, "-wal").metadata().is_ok_and(|log| log.len() > 0)
}
