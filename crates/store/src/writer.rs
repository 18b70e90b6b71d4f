//! The one connection by which a process changes a store.

use std::{
    collections::HashSet,
    fs::File,
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
    time::Duration,
};

use latentsweep_common::{Key, counted};
use sqlx::{AssertSqlSafe, Executor};
use tokio::sync::Mutex;

use crate::{
    Location, Result, Store, StoreError, checkpoints,
    connection::Connection,
    files::OpenFiles,
    location::{Access, beside},
    lock::{self, Hold},
    permissions, schema,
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
    /// Set for good, since the readers' connections stay with the files that are gone.
    removed: AtomicBool,
    pub(crate) uploads: AtomicU32,
    pub(crate) hold: Hold,
    /// The trials that this writer last said were running.
    pub(crate) published: Mutex<HashSet<Key>>,
    /// Whether a SQLite store had no other writer when it was locked, and has not been claimed since.
    was_unused: AtomicBool,
    _file_lock: Option<File>,
}

#[derive(Debug)]
struct Claim {
    /// On PostgreSQL this also holds the lock, so no write can outlive it.
    connection: Connection,
    epoch: i64,
    files: Option<OpenFiles>,
}

impl Writer {
    /// The store's sole writer.
    pub async fn new(location: &Location) -> Result<Self> {
        Self::with_hold(location, Hold::Sole).await
    }

    /// Refuses a file that cannot be held in this way, or that must not be written to. Changes nothing in it.
    pub async fn with_hold(location: &Location, hold: Hold) -> Result<Self> {
        let (mut file_lock, mut was_unused) = (None, false);
        if let Location::Sqlite(path) = location {
            match Store::open(location).await {
                Ok(store) => {
                    let checked = store.check().await;
                    store.close().await;
                    checked?;
                }
                Err(StoreError::Missing) => {
                    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
                    permissions::create_private(&beside(path, ""))?;
                }
                Err(error) => return Err(error),
            }
            was_unused = !lock::is_file_locked(path);
            file_lock = Some(lock::lock_file(path, hold).await?);
        }
        Ok(Self {
            store: Store::unchecked(location, Access::Existing, schema::CURRENT)?,
            claim: Mutex::default(),
            claimed: AtomicBool::new(false),
            removed: AtomicBool::new(false),
            uploads: AtomicU32::new(0),
            hold,
            published: Mutex::default(),
            was_unused: AtomicBool::new(was_unused),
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
        if self.removed.load(Ordering::SeqCst) {
            return Err(StoreError::Removed);
        }
        let location = self.store.location();
        let mut connection = location.connect(Access::Create).await?;
        let is_unused = location.in_time(self.prepare(&mut connection, silence)).await?;
        let mut transaction = match location.dialect() {
            // The last claim may still be rolling back, and SQLite waits for that only before the first read.
            Dialect::Sqlite => connection.begin_with("BEGIN IMMEDIATE").await?,
            Dialect::Postgres => {
                // Writers that start together must not both create the tables.
                let mut transaction = connection.begin().await?;
                transaction.execute("SELECT pg_advisory_xact_lock(7412, 0)").await?;
                transaction
            }
        };
        if let Location::Sqlite(path) = location
            && (1..=2).contains(&schema::format(&mut transaction).await?)
        {
            permissions::narrow_earlier_default(path);
        }
        schema::migrate(&mut transaction, schema::CURRENT).await?;
        checkpoints::drop_other_numerics(&mut transaction).await?;
        if is_unused || self.hold == Hold::Sole {
            uploads::drop_orphans(&mut transaction).await?;
            transaction.execute("UPDATE latentsweep SET running = NULL").await?;
        }
        let raise = "UPDATE latentsweep SET epoch = epoch + 1 RETURNING epoch";
        let epoch: i64 = sqlx::query_scalar(raise).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        let files = match location {
            Location::Sqlite(path) => Some(OpenFiles::of(path)?),
            Location::Postgres(_) => None,
        };
        *claim = Some(Claim { connection, epoch, files });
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
    ///
    /// It also drops the damaged outcomes that reads have met. That ends the claim, since the holder
    /// believes those trials to be done.
    pub async fn keep_alive(&self) -> Result<()> {
        let dropped = self.drop_noticed().await?;
        self.with_claim(async |claim| {
            self.check_epoch(claim).await?;
            if dropped == 0 { Ok(()) } else { Err(StoreError::Unclaimed) }
        })
        .await
    }

    /// Copies SQLite's log into the file and empties it, so that a long run of writes needs little room.
    pub async fn empty_log(&self) -> Result<()> {
        self.tidy("PRAGMA wal_checkpoint(TRUNCATE)").await
    }

    /// Gives the space of deleted rows back to the file system. PostgreSQL does that by itself.
    ///
    /// SQLite needs room for a copy of what stays. Without it this fails, and the claim holds.
    pub async fn compact(&self) -> Result<()> {
        let compacted = self.tidy("VACUUM").await;
        compacted.and(self.empty_log().await)
    }

    /// Ends the claim, leaving a SQLite store as one file.
    pub async fn close(&self) {
        // Damage that is not dropped now is met again later.
        self.drop_noticed().await.ok();
        if self.hold == Hold::Shared && !self.published.lock().await.is_empty() {
            self.publish_running(&[]).await.ok();
        }
        self.store.close().await;
        self.claimed.store(false, Ordering::SeqCst);
        if let Some(claim) = self.claim.lock().await.take() {
            // Everything is committed, so a failure here loses nothing.
            claim.connection.close().await.ok();
        }
    }

    async fn drop_noticed(&self) -> Result<usize> {
        let noticed = self.store.noticed.take();
        let dropped = if noticed.is_empty() { 0 } else { self.drop_damaged(&noticed).await? };
        if dropped > 0 {
            tracing::warn!("dropped {}, to be computed again", counted(dropped as u64, "damaged outcome"));
        }
        Ok(dropped)
    }

    /// Runs a statement on SQLite that changes no row, so that its failure need not end the claim.
    async fn tidy(&self, statement: &'static str) -> Result<()> {
        self.with_claim(async |claim| {
            self.check_epoch(claim).await?;
            Ok(match Dialect::of(&claim.connection) {
                Dialect::Sqlite => claim.connection.execute(statement).await.map(drop),
                Dialect::Postgres => Ok(()),
            })
        })
        .await?
        .map_err(StoreError::from)
    }

    async fn check_epoch(&self, claim: &mut Claim) -> Result<()> {
        let read = sqlx::query_scalar("SELECT epoch FROM latentsweep").fetch_one(&mut claim.connection);
        let epoch: i64 = self.store.location().in_time(async { Ok(read.await?) }).await?;
        if epoch == claim.epoch || self.hold == Hold::Shared { Ok(()) } else { Err(StoreError::Unclaimed) }
    }

    /// Returns whether the store is known to have no other writer.
    async fn prepare(&self, connection: &mut Connection, silence: Duration) -> Result<bool> {
        if Dialect::of(connection) == Dialect::Sqlite {
            prepare_sqlite(connection, self.hold).await?;
            return Ok(self.was_unused.swap(false, Ordering::SeqCst));
        }
        // Before the lock, so that it is never held without a limit.
        let millis = i32::try_from(silence.as_millis()).unwrap_or(i32::MAX);
        let settings = format!(
            "SET synchronous_commit = on; SET idle_session_timeout = {millis};
            SET idle_in_transaction_session_timeout = {millis}"
        );
        sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut *connection).await?;
        lock::lock_session(connection, self.hold).await?;
        Ok(!lock::is_session_locked(connection).await?)
    }

    /// Runs `write` in a transaction that is durable on return, unless another coordinator has taken over.
    pub(crate) async fn write<T>(&self, write: impl AsyncFnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.with_claim(async |claim| {
            let work = async {
                let mut transaction = claim.connection.begin().await?;
                // Writing to this row also makes the writers that share a store take turns.
                let fence = match self.hold {
                    Hold::Sole => "UPDATE latentsweep SET epoch = epoch WHERE epoch = $1",
                    Hold::Shared => "UPDATE latentsweep SET epoch = epoch WHERE epoch >= $1",
                };
                let fence = sqlx::query(fence).bind(claim.epoch);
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
        let value = work(&mut claim).await;
        // Checked after the commit, so that nothing is acknowledged that went to a deleted file.
        if claim.files.as_ref().is_some_and(|files| !files.are_in_place()) {
            self.removed.store(true, Ordering::SeqCst);
            // If only the log is gone, this saves what it holds.
            claim.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").await.ok();
            return Err(StoreError::Removed);
        }
        let value = value?;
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

async fn prepare_sqlite(connection: &mut Connection, hold: Hold) -> Result<()> {
    // Copying the log into the file less often lets writes to the same page share one copy.
    // Without `fullfsync`, macOS leaves a commit in the drive's cache.
    let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
        PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864";
    if hold == Hold::Shared {
        connection.execute("PRAGMA busy_timeout = 120000").await?;
        // When two writers give a new file its log at once, SQLite fails one of them without waiting.
        connection.execute("PRAGMA journal_mode = WAL").await.ok();
    }
    connection.execute(settings).await?;
    Ok(())
}
