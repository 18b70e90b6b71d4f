//! Where a store is, and how a connection to it is opened.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use sqlx::{AnyConnection, ConnectOptions, any::AnyConnectOptions};
use url::Url;

use crate::{Result, StoreError, sql::Dialect};

/// Its `Display` and `Debug` leave out the password.
#[derive(Clone, PartialEq)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Url),
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Existing,
    Create,
    /// For a file in a folder where SQLite cannot put its shared-memory file.
    Immutable,
}

impl Location {
    pub(crate) fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }

    pub(crate) fn options(&self, access: Access) -> Result<AnyConnectOptions> {
        sqlx::any::install_default_drivers();
        let url = match self {
            Self::Postgres(url) => url.clone(),
            Self::Sqlite(path) => sqlite_url(path, access)?,
        };
        // Statements would show their arguments and drown the log.
        Ok(AnyConnectOptions::from_url(&url)?.disable_statement_logging())
    }

    pub(crate) async fn connect(&self, access: Access) -> Result<AnyConnection> {
        let options = self.options(access)?;
        self.in_time(async { Ok(options.connect().await?) }).await
    }

    /// Gives up on a server that has gone silent. SQLite has no network to lose, so it takes what it needs.
    pub(crate) async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        const DEADLINE: Duration = Duration::from_secs(30);
        match self {
            Self::Sqlite(_) => work.await,
            Self::Postgres(_) => tokio::time::timeout(DEADLINE, work)
                .await
                .unwrap_or_else(|_| Err(StoreError::Database(format!("no answer within {DEADLINE:?}")))),
        }
    }
}

fn sqlite_url(path: &Path, access: Access) -> Result<Url> {
    let unusable = || StoreError::Location("the path is not valid UTF-8".into());
    let absolute = std::path::absolute(path)?;
    let encoded: String =
        url::form_urlencoded::byte_serialize(absolute.to_str().ok_or_else(unusable)?.as_bytes()).collect();
    let mode = match access {
        // Not `ro`, which would leave SQLite's side files behind.
        Access::Existing => "mode=rw",
        Access::Create => "mode=rwc",
        Access::Immutable => "mode=ro&immutable=1",
    };
    Url::parse(&format!("sqlite:{}?{mode}", encoded.replace('+', "%20"))).map_err(|_| unusable())
}

/// `path` with `suffix` added to its file name.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl FromStr for Location {
    type Err = StoreError;

    /// No error repeats `text`, which may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        let invalid = |message: String| Err(StoreError::Location(message));
        match text.split_once("://") {
            None if text.is_empty() => {
                invalid("a store is a path or a postgres:// URL, and cannot be empty".into())
            }
            None => Ok(Self::Sqlite(text.into())),
            Some(("postgres" | "postgresql", rest)) => match Url::parse(text) {
                // A `/`, `?` or `#` in a password would move the rest of it into parts that are shown.
                Ok(url)
                    if url.password().is_some()
                        || !rest.split('@').rev().skip(1).any(|part| part.contains(':')) =>
                {
                    Ok(Self::Postgres(url))
                }
                _ => invalid(
                    "write the store as postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
                     with any special character in the password percent-encoded"
                        .into(),
                ),
            },
            Some(_) => invalid("a store is a path or a postgres:// URL".into()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(formatter),
            Self::Postgres(url) => {
                let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
                write!(formatter, "postgres://{}{port}{}", url.host_str().unwrap_or_default(), url.path())
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_a_url_shows_its_password() {
        for text in [
            "postgres://ada:secret@db:5432/sweeps",
            "postgresql://db/sweeps?user=ada&password=secret",
            "postgres://ada:12/secret@db/sweeps",
            "postgres://ada:secret#1@db/sweeps",
            "postgres://ada:secret@db:port/sweeps",
            "mysql://ada:secret@db/sweeps",
        ] {
            let shown = format!("{:?}", text.parse::<Location>());
            assert!(!shown.contains("secret"), "{shown}");
        }
        let location: Location = "postgres://ada:secret@db:5432/sweeps".parse().unwrap();
        assert_eq!(location.to_string(), "postgres://db:5432/sweeps");
    }
}
