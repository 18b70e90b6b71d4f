//! The lock that makes one coordinator the active one, and dies with it.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{Result, StoreError, connection::Connection, location::beside};

/// A reader that asks whether the lock is held takes it for an instant, so one refusal proves nothing.
const ATTEMPTS: u32 = 5;
const PAUSE: Duration = Duration::from_millis(40);

/// A file of its own, since closing any handle to the database would drop SQLite's locks on it.
fn lock_path(store: &Path) -> PathBuf {
    beside(store, ".lock")
}

pub(crate) async fn lock_file(store: &Path) -> Result<File> {
    // Windows cannot lock a file that is open only for appending.
    let file = File::options().create(true).write(true).truncate(false).open(lock_path(store))?;
    for _ in 0..ATTEMPTS {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(PAUSE).await,
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
    Err(StoreError::Locked)
}

pub(crate) fn is_file_locked(store: &Path) -> bool {
    File::open(lock_path(store))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Takes the lock for as long as `connection` lives. `concat` turns a missing schema's NULL into text.
pub(crate) async fn lock_session(connection: &mut Connection) -> Result<()> {
    for _ in 0..ATTEMPTS {
        let query =
            sqlx::query_scalar("SELECT pg_try_advisory_lock(7411, hashtext(concat(current_schema())))");
        if query.fetch_one(&mut *connection).await? {
            return Ok(());
        }
        tokio::time::sleep(PAUSE).await;
    }
    Err(StoreError::Locked)
}

pub(crate) async fn is_session_locked(connection: &mut Connection) -> Result<bool> {
    let query = sqlx::query_scalar(
        "SELECT NOT pg_try_advisory_xact_lock_shared(7411, hashtext(concat(current_schema())))",
    );
    Ok(query.fetch_one(connection).await?)
}
