//! What can go wrong with a store.

use std::io;

use latentsweep_common::{Key, certificate_fault};

pub(crate) const SHARED_SESSIONS: &str = "its pooler shares a session among clients, and a store's lock belongs \
    to a session; set PgBouncer's pool_mode to session, or connect directly";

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
    #[error(
        "the outcome with the key {0} is damaged; `latentsweep verify --repair` drops it, as a running \
         coordinator does by itself, and then its campaign computes it again"
    )]
    DamagedOutcome(Key),
    #[error("campaign {0:?} is damaged; submit it again or delete it, and its outcomes stay")]
    DamagedCampaign(String),
    #[error("it or its log was deleted or replaced while in use, so nothing more can be stored")]
    Removed,
    #[error(
        "a coordinator or a `run` is running on it; go through the coordinator with --coordinator URL, or wait \
         for the `run` to end"
    )]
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
        !matches!(self, Self::Locked | Self::Unclaimed | Self::Io(_) | Self::Database(_))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match &error {
            sqlx::Error::Database(cause) => {
                let (code, message) = (cause.code().unwrap_or_default(), cause.message().to_owned());
                match cause.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
                    Some(_) => from_sqlite(&code, message),
                    None => from_postgres(&code, message),
                }
            }
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => Self::Damaged(error.to_string()),
            sqlx::Error::Configuration(cause) => Self::Location(cause.to_string()),
            _ => match certificate_fault(&error.to_string()) {
                Some(fault) => Self::Location(fault),
                None if matches!(error, sqlx::Error::Tls(_)) => Self::Location(error.to_string()),
                None => Self::Database(error.to_string()),
            },
        }
    }
}

fn from_sqlite(extended_code: &str, message: String) -> StoreError {
    const CORRUPT: u32 = 11;
    const NOT_A_DATABASE: u32 = 26;
    match extended_code.parse::<u32>().map(|code| code & 0xff) {
        Ok(NOT_A_DATABASE) => StoreError::Foreign,
        Ok(CORRUPT) => StoreError::Damaged(message),
        _ => StoreError::Database(message),
    }
}

fn from_postgres(code: &str, message: String) -> StoreError {
    const POOLER_REFUSALS: [&str; 3] =
        ["authentication failed", "no such database", "unsupported startup parameter"];
    match code {
        // A refused login or password, an unknown database or schema, a missing privilege.
        "28000" | "28P01" | "3D000" | "3F000" | "42501" => StoreError::Location(message),
        // PgBouncer gives one code to every fault, whether or not it may pass.
        "08P01" if POOLER_REFUSALS.iter().any(|refusal| message.contains(refusal)) => {
            StoreError::Location(message)
        }
        // A prepared statement is missing or there already, so this session is not ours alone.
        "26000" | "42P05" => StoreError::Location(SHARED_SESSIONS.into()),
        // Another program's table has the name of one of ours.
        "42P07" => StoreError::Foreign,
        // A missing table, text that is not UTF-8, corrupt data or a corrupt index.
        "42P01" | "22021" | "XX001" | "XX002" => StoreError::Damaged(message),
        _ => StoreError::Database(message),
    }
}
