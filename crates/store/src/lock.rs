//! The lock that a store's writers hold, which dies with them.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{Result, StoreError, connection::Connection, location::beside, permissions};

/// A reader that asks whether the lock is held takes it for an instant, so one refusal proves nothing.
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(20);

/// How a writer holds a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Nobody else writes meanwhile.
    Sole,
    /// Other such writers may add to the store meanwhile. None of them drops what another needs.
    Shared,
}

/// A file of its own, since closing any handle to the database would drop SQLite's locks on it.
fn lock_path(store: &Path) -> PathBuf {
    beside(store, ".lock")
}

pub(crate) async fn lock_file(store: &Path, hold: Hold) -> Result<File> {
    let path = lock_path(store);
    // Whoever can read the lock can take it.
    permissions::create_private(&path)?;
    permissions::share_like(store, &path);
    let file = File::options().read(true).write(true).open(path)?;
    for _ in 0..ATTEMPTS {
        match if hold == Hold::Sole { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(PAUSE).await,
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
    Err(StoreError::Locked)
}

pub(crate) fn is_file_locked(store: &Path) -> bool {
    File::open(lock_path(store)).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Takes the lock for as long as `connection` lives. `concat` turns a missing schema's NULL into text.
pub(crate) async fn lock_session(connection: &mut Connection, hold: Hold) -> Result<()> {
    let take = match hold {
        Hold::Sole => "SELECT pg_try_advisory_lock(7411, hashtext(concat(current_schema())))",
        Hold::Shared => "SELECT pg_try_advisory_lock_shared(7411, hashtext(concat(current_schema())))",
    };
    for _ in 0..ATTEMPTS {
        if sqlx::query_scalar(take).fetch_one(&mut *connection).await? {
            return Ok(());
        }
        tokio::time::sleep(PAUSE).await;
    }
    Err(StoreError::Locked)
}

/// Whether any other session holds the lock.
pub(crate) async fn is_session_locked(connection: &mut Connection) -> Result<bool> {
    let probe = "SELECT NOT pg_try_advisory_xact_lock(7411, hashtext(concat(current_schema())))";
    Ok(sqlx::query_scalar(probe).fetch_one(connection).await?)
}
