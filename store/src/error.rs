//! What can go wrong with a store.

use std::io;

/// Messages read on from the store's name, as in "latentsweep.db: …".
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("no store is there; `run` or `coordinator` creates one, and --store names another")]
    Missing,
    #[error("it is not a latentsweep store, and was left as it is")]
    Foreign,
    #[error("its format is {found} and this release reads up to {known}; upgrade latentsweep to open it")]
    Newer { found: i64, known: usize },
    #[error("it is damaged ({0}), and was left as it is; restore a backup or use another --store")]
    Damaged(String),
    #[error("a coordinator is running on it; to change it, go through that one with --coordinator URL")]
    Locked,
    #[error("this coordinator has lost its hold on it")]
    Unclaimed,
    #[error("{0}")]
    Location(String),
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Database(String),
}

impl StoreError {
    /// Whether the store is the wrong one, so that waiting cannot help.
    pub fn is_permanent(&self) -> bool {
        matches!(
            self,
            Self::Missing | Self::Foreign | Self::Newer { .. } | Self::Damaged(_) | Self::Location(_)
        )
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        const SQLITE_CORRUPT: u32 = 11;
        const SQLITE_NOTADB: u32 = 26;
        match &error {
            sqlx::Error::Database(cause) => {
                let is_sqlite = cause.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some();
                let (code, message) = (cause.code().unwrap_or_default(), cause.message().to_owned());
                match (is_sqlite, code.parse::<u32>().map(|extended| extended & 0xff)) {
                    (true, Ok(SQLITE_NOTADB)) => Self::Foreign,
                    (true, Ok(SQLITE_CORRUPT)) => Self::Damaged(message),
                    // PostgreSQL's classes for a refused login and an unknown database.
                    (false, _) if code.starts_with("28") || code.starts_with("3D") => Self::Location(message),
                    _ => Self::Database(message),
                }
            }
            sqlx::Error::ColumnDecode { .. } => Self::Damaged(error.to_string()),
            sqlx::Error::Configuration(cause) => Self::Location(cause.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}
