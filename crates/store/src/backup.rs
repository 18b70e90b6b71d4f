//! Copying a live store of either kind into a new SQLite file.

use std::{fs::File, io, path::Path};

use sqlx::{AssertSqlSafe, Row, any::AnyRow};
use tokio_stream::StreamExt;

use crate::{
    Location, Result, Store, StoreError,
    connection::Connection,
    location::{Access, beside},
    permissions, schema,
    sql::{Dialect, Query, ROWS_PER_STATEMENT},
};

/// Each table with the rows to hold in memory at once.
const TABLES: [(&str, usize); 8] = [
    ("campaigns", 1),
    ("outcomes", ROWS_PER_STATEMENT),
    ("details", ROWS_PER_STATEMENT),
    ("failures", ROWS_PER_STATEMENT),
    ("checkpoints", ROWS_PER_STATEMENT),
    ("datasets", ROWS_PER_STATEMENT),
    ("dataset_names", ROWS_PER_STATEMENT),
    ("chunks", 1),
];

impl Store {
    /// Writes the store as it is at one instant to `destination`, which appears only when it is whole.
    /// The copy has the format and the mode of the original.
    pub async fn backup(&self, destination: &Path) -> Result<()> {
        // SQLite would apply a log that an earlier store of this name left behind to the copy.
        for taken in [destination.to_owned(), beside(destination, "-wal"), beside(destination, "-journal")] {
            if taken.try_exists()? {
                let message = format!("{} is in the way", taken.display());
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, message).into());
            }
        }
        let destination = std::path::absolute(destination)?;
        let parent = destination.parent().unwrap_or(&destination);
        let folder = tempfile::Builder::new().prefix(".backup").tempdir_in(parent)?;
        let partial = folder.path().join("store");
        permissions::create_private(&partial)?;
        let mut copy = Location::Sqlite(partial.clone()).connect(Access::Private).await?;
        let mut source = self.connection().await?;
        let mut snapshot = match Dialect::of(&source) {
            Dialect::Sqlite => source.begin().await?,
            Dialect::Postgres => source.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ").await?,
        };
        let mut transaction = copy.begin().await?;
        let format = schema::format(&mut snapshot).await?;
        schema::migrate(&mut transaction, format).await?;
        // Upload numbers start with the epoch, so the copy must not use one twice.
        let epoch: i64 =
            sqlx::query_scalar("SELECT epoch FROM latentsweep").fetch_one(&mut *snapshot).await?;
        sqlx::query("UPDATE latentsweep SET epoch = $1").bind(epoch).execute(&mut *transaction).await?;
        for (table, batch) in TABLES.into_iter().chain((format > 1).then_some(("submissions", 1))) {
            copy_table(&mut snapshot, &mut transaction, table, batch).await?;
        }
        transaction.commit().await?;
        copy.close().await?;
        // On macOS this reaches the disk itself, which SQLite's own syncs do not by default.
        File::options().write(true).open(&partial)?.sync_all()?;
        if let Location::Sqlite(original) = self.location() {
            permissions::share_like(original, &partial);
        }
        std::fs::rename(partial, &destination)?;
        if cfg!(unix) {
            // The new name survives a power cut only once its folder is on disk.
            File::open(parent)?.sync_all()?;
        }
        Ok(())
    }
}

async fn copy_table(source: &mut Connection, copy: &mut Connection, table: &str, batch: usize) -> Result<()> {
    let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(source);
    loop {
        let page: Vec<AnyRow> = (&mut rows).take(batch).collect::<sqlx::Result<_>>().await?;
        let Some(first) = page.first() else { return Ok(()) };
        let mut query =
            Dialect::Sqlite.with_rows(&format!("INSERT INTO {table} VALUES {{}}"), page.len(), first.len());
        for row in &page {
            query = (0..row.len()).try_fold(query, |query, column| bind_column(query, row, column))?;
        }
        query.execute(&mut *copy).await?;
        if page.len() < batch {
            return Ok(());
        }
    }
}

fn bind_column(query: Query, row: &AnyRow, column: usize) -> Result<Query> {
    if let Ok(integer) = row.try_get::<i64, _>(column) {
        Ok(query.bind(integer))
    } else if let Ok(real) = row.try_get::<f64, _>(column) {
        Ok(query.bind(real))
    } else if let Ok(text) = row.try_get::<String, _>(column) {
        Ok(query.bind(text))
    } else {
        row.try_get::<Vec<u8>, _>(column).map(|bytes| query.bind(bytes)).map_err(StoreError::from)
    }
}
