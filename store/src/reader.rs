//! Opening a store to read it.

use std::time::Duration;

use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, any::AnyPoolOptions, pool::PoolConnection};

use crate::{
    Location, Result, StoreError,
    location::{Access, beside},
    schema,
    sql::Dialect,
};

/// Read access. Each read is one short statement, so a slow reader never pins SQLite's log.
#[derive(Clone, Debug)]
pub struct Store {
    location: Location,
    pool: AnyPool,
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
        if path.is_dir() {
            return Err(StoreError::Foreign);
        }
        match Self::open_with(location, Access::Existing).await {
            // With no log beside it the file is whole, and can be read from a read-only folder.
            Err(StoreError::Database(_)) if !beside(path, "-wal").exists() => {
                Self::open_with(location, Access::Immutable).await
            }
            opened => opened,
        }
    }

    async fn open_with(location: &Location, access: Access) -> Result<Self> {
        // Not through the pool, which would retry a refusal and then report only that it timed out.
        let mut connection = location.connect(access).await?;
        let format = schema::format(&mut connection).await;
        connection.close().await?;
        if format? == 0 { Err(StoreError::Missing) } else { Self::unchecked(location, access) }
    }

    pub(crate) fn unchecked(location: &Location, access: Access) -> Result<Self> {
        let setup = match location.dialect() {
            Dialect::Sqlite => "PRAGMA query_only = ON",
            Dialect::Postgres => "SET default_transaction_read_only = on",
        };
        let pool = AnyPoolOptions::new()
            .max_connections(4)
            .acquire_timeout(Duration::from_secs(10))
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(setup).await.map(drop) })
            })
            .connect_lazy_with(location.options(access)?);
        Ok(Self { location: location.clone(), pool })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Lets SQLite fold its log into the file and remove its side files.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Verifies a file's pages, and closes it.
    pub(crate) async fn check(self) -> Result<()> {
        let checked = match &self.location {
            Location::Sqlite(path) => {
                self.read(async |connection| schema::check_file(connection, path).await).await
            }
            Location::Postgres(_) => Ok(()),
        };
        self.close().await;
        checked
    }

    pub(crate) async fn connection(&self) -> Result<PoolConnection<Any>> {
        Ok(self.pool.acquire().await?)
    }

    /// Runs one read on a pooled connection.
    pub(crate) async fn read<T>(&self, read: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>) -> Result<T> {
        let mut connection = self.connection().await?;
        self.location.in_time(read(&mut connection)).await
    }
}
