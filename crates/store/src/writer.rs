//! The one connection that may change a store.

use std::{
    fs::File,
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
    time::Duration,
};

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tokio::sync::Mutex;

use crate::{
    Location, Result, Store, StoreError, checkpoints,
    location::Access,
    lock, schema,
    sql::{Dialect, Query},
    uploads,
};

/// Write access, which is held from [`Writer::claim`] until the first write that fails.
///
/// After a failure nobody knows whether the write took effect, so the holder must claim the store again and
/// reload what it keeps in memory. Dropping a write midway counts as a failure.
#[derive(Debug)]
pub struct Writer {
    store: Store,
    claim: Mutex<Option<Claim>>,
    claimed: AtomicBool,
    pub(crate) uploads: AtomicU32,
    _file_lock: Option<File>,
}

#[derive(Debug)]
struct Claim {
    /// On PostgreSQL this also holds the lock, so no write can outlive it.
    connection: AnyConnection,
    epoch: i64,
}

impl Writer {
    /// Refuses a file that another coordinator holds or that must not be written to. Changes nothing in it.
    pub async fn new(location: &Location) -> Result<Self> {
        let mut file_lock = None;
        if let Location::Sqlite(path) = location {
            match Store::open(location).await {
                Ok(store) => {
                    let checked = store.check().await;
                    store.close().await;
                    checked?;
                }
                Err(StoreError::Missing) => std::fs::create_dir_all(path.parent().unwrap_or(path))?,
                Err(error) => return Err(error),
            }
            file_lock = Some(lock::lock_file(path).await?);
        }
        Ok(Self {
            store: Store::unchecked(location, Access::Existing)?,
            claim: Mutex::default(),
            claimed: AtomicBool::new(false),
            uploads: AtomicU32::new(0),
            _file_lock: file_lock,
        })
    }

    /// Takes the store over, creating or migrating it, and returns how often that has happened.
    ///
    /// PostgreSQL frees the lock of a holder that has been silent for `silence`; see [`Writer::keep_alive`].
    pub async fn claim(&self, silence: Duration) -> Result<u64> {
        let mut claim = self.claim.lock().await;
        self.claimed.store(false, Ordering::SeqCst);
        *claim = None;
        let location = self.store.location();
        let mut connection = location.connect(Access::Create).await?;
        location.in_time(prepare(&mut connection, silence)).await?;
        let mut transaction = match location.dialect() {
            // The last claim may still be rolling back, and SQLite waits for that only before the first read.
            Dialect::Sqlite => connection.begin_with("BEGIN IMMEDIATE").await?,
            Dialect::Postgres => connection.begin().await?,
        };
        schema::migrate(&mut transaction).await?;
        checkpoints::drop_other_numerics(&mut transaction).await?;
        uploads::drop_orphans(&mut transaction).await?;
        let raise = "UPDATE latentsweep SET epoch = epoch + 1, running = NULL RETURNING epoch";
        let epoch: i64 = sqlx::query_scalar(raise).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        *claim = Some(Claim { connection, epoch });
        self.claimed.store(true, Ordering::SeqCst);
        Ok(epoch.unsigned_abs())
    }

    pub fn is_claimed(&self) -> bool {
        self.claimed.load(Ordering::SeqCst)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Shows that the holder is alive, and finds out if it has been replaced.
    pub async fn keep_alive(&self) -> Result<()> {
        self.with_claim(async |claim| {
            let read = sqlx::query_scalar("SELECT epoch FROM latentsweep").fetch_one(&mut claim.connection);
            let epoch: i64 = self.store.location().in_time(async { Ok(read.await?) }).await?;
            if epoch == claim.epoch { Ok(()) } else { Err(StoreError::Unclaimed) }
        })
        .await
    }

    /// Gives the space of deleted rows back to the file system. PostgreSQL does that by itself.
    pub async fn compact(&self) -> Result<()> {
        // VACUUM cannot run in the transaction that checks the epoch for other writes.
        self.keep_alive().await?;
        self.with_claim(async |claim| {
            if Dialect::of(&claim.connection) == Dialect::Sqlite {
                claim.connection.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").await?;
            }
            Ok(())
        })
        .await
    }

    /// Ends the claim, leaving a SQLite store as one file.
    pub async fn close(&self) {
        self.store.close().await;
        self.claimed.store(false, Ordering::SeqCst);
        if let Some(claim) = self.claim.lock().await.take() {
            // Everything is committed, so a failure here loses nothing.
            claim.connection.close().await.ok();
        }
    }

    /// Runs `write` in a transaction that is durable on return, unless another coordinator has taken over.
    pub(crate) async fn write<T>(
        &self,
        write: impl AsyncFnOnce(&mut AnyConnection) -> Result<T>,
    ) -> Result<T> {
        self.with_claim(async |claim| {
            let work = async {
                let mut transaction = claim.connection.begin().await?;
                let fence =
                    sqlx::query("UPDATE latentsweep SET epoch = epoch WHERE epoch = $1").bind(claim.epoch);
                if fence.execute(&mut *transaction).await?.rows_affected() != 1 {
                    return Err(StoreError::Unclaimed);
                }
                let value = write(&mut transaction).await?;
                transaction.commit().await?;
                Ok(value)
            };
            self.store.location().in_time(work).await
        })
        .await
    }

    /// A write of one statement.
    pub(crate) async fn execute(&self, query: Query) -> Result<()> {
        self.write(async |connection| Ok(query.execute(connection).await?)).await.map(drop)
    }

    pub(crate) async fn epoch(&self) -> Result<i64> {
        self.claim.lock().await.as_ref().map(|claim| claim.epoch).ok_or(StoreError::Unclaimed)
    }

    async fn with_claim<T>(&self, work: impl AsyncFnOnce(&mut Claim) -> Result<T>) -> Result<T> {
        let mut slot = self.claim.lock().await;
        let loan = Loan { slot: &mut slot, claimed: &self.claimed };
        let mut claim = loan.slot.take().ok_or(StoreError::Unclaimed)?;
        let value = work(&mut claim).await?;
        *loan.slot = Some(claim);
        Ok(value)
    }
}

/// Marks the writer unclaimed unless its claim is put back, also when the work is dropped midway.
struct Loan<'writer> {
    slot: &'writer mut Option<Claim>,
    claimed: &'writer AtomicBool,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.claimed.fetch_and(self.slot.is_some(), Ordering::SeqCst);
    }
}

async fn prepare(connection: &mut AnyConnection, silence: Duration) -> Result<()> {
    match Dialect::of(connection) {
        Dialect::Sqlite => {
            // Copying the log into the file less often lets writes to the same page share one copy.
            let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -32768;
                PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864";
            connection.execute(settings).await?;
            Ok(())
        }
        Dialect::Postgres => {
            // Before the lock, so that it is never held without a limit.
            let millis = i32::try_from(silence.as_millis()).unwrap_or(i32::MAX);
            let settings = format!(
                "SET synchronous_commit = on; SET idle_session_timeout = {millis};
                SET idle_in_transaction_session_timeout = {millis}"
            );
            sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut *connection).await?;
            lock::lock_session(connection).await
        }
    }
}
