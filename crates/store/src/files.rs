//! Noticing that a SQLite store has been deleted or replaced while it is open.
//!
//! Writes to such a file go on succeeding, and are lost when it is closed.

use std::path::{Path, PathBuf};

use crate::{Result, location::beside};

/// The database and its log, each with its identity at the time when they were opened.
#[derive(Debug)]
pub(crate) struct OpenFiles([(PathBuf, Identity); 2]);

type Identity = (u64, u64);

impl OpenFiles {
    pub(crate) fn of(store: &Path) -> Result<Self> {
        let [database, log] = [store.to_owned(), beside(store, "-wal")];
        let identities = [identity(&database)?, identity(&log)?];
        Ok(Self([(database, identities[0]), (log, identities[1])]))
    }

    pub(crate) fn are_in_place(&self) -> bool {
        self.0.iter().all(|(path, opened)| identity(path).is_ok_and(|present| present == *opened))
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> std::io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Windows lets nobody delete or replace a file that SQLite has open.
#[cfg(not(unix))]
fn identity(path: &Path) -> std::io::Result<Identity> {
    path.metadata().map(|_| Identity::default())
}
