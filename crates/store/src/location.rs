//! Where a store is, and how a connection to it is opened.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use url::Url;

use crate::{
    Result, StoreError,
    connection::{Connection, Options},
    postgres::{self, URL_FORM},
    sql::Dialect,
};

/// How long a PostgreSQL server may be silent.
const DEADLINE: Duration = Duration::from_secs(30);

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
    /// Creates a file that nothing else will open, and takes no locks, which some file systems lack.
    Private,
    /// Leaves SQLite's log as it is, where any other access would fold it into the file on closing.
    ReadOnly,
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

    /// Statements are not logged, since they would show their arguments and drown the log.
    pub(crate) fn options(&self, access: Access) -> Result<Options> {
        Ok(match self {
            Self::Postgres(url) => {
                let (options, tunnel) = postgres::options(url)?;
                Options::Postgres(options.disable_statement_logging().into(), tunnel)
            }
            Self::Sqlite(path) => {
                Options::Sqlite(sqlite_options(path, access)?.disable_statement_logging().into())
            }
        })
    }

    pub(crate) async fn connect(&self, access: Access) -> Result<Connection> {
        let Self::Postgres(url) = self else { return self.options(access)?.connect().await };
        let limit = postgres::connect_timeout(url)?.unwrap_or(DEADLINE);
        let connect = async || within(limit, self.options(access)?.connect()).await;
        let (mut connection, mut second) = (connect().await?, connect().await?);
        self.in_time(postgres::refuse_shared_sessions(&mut connection, &mut second)).await?;
        second.close().await?;
        Ok(connection)
    }

    /// Gives up on a server that has gone silent. SQLite has no network to lose, so it takes what it needs.
    pub(crate) async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match self {
            Self::Sqlite(_) => work.await,
            Self::Postgres(_) => within(DEADLINE, work).await,
        }
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or_else(|_| Err(StoreError::Database(format!("no answer within {limit:?}"))))
}

fn sqlite_options(path: &Path, access: Access) -> Result<SqliteConnectOptions> {
    // SQLite would take a relative path such as `:memory:` or `file:a` for something else.
    let path = std::path::absolute(path)?;
    if path.to_str().is_none() {
        return Err(StoreError::Location("the path is not valid UTF-8".into()));
    }
    let options = SqliteConnectOptions::new().filename(path);
    Ok(match access {
        Access::Existing => options,
        Access::Create => options.create_if_missing(true),
        Access::Private => {
            options.create_if_missing(true).vfs(if cfg!(windows) { "win32-none" } else { "unix-none" })
        }
        Access::ReadOnly => options.read_only(true),
        Access::Immutable => options.read_only(true).immutable(true),
    })
}

/// The side file of the store at `path`. It lies beside the target of a link, even one yet to be created.
pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let target = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last();
    let mut name = target.unwrap_or_default().into_os_string();
    name.push(suffix);
    name.into()
}

impl FromStr for Location {
    type Err = StoreError;

    /// No error repeats `text`, which may hold a password.
    fn from_str(text: &str) -> Result<Self> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => postgres::parse_url(text).map(Self::Postgres),
            None if text.is_empty() => {
                Err("a store is a path or a postgres:// URL, and cannot be empty".into())
            }
            None if !is_mistyped_url(text) => Ok(Self::Sqlite(text.into())),
            _ => Err(format!("a store is a path or {URL_FORM}; start a path that looks like a URL with ./")),
        }
        .map_err(StoreError::Location)
    }
}

/// Taken for a path, such text would be printed, and would name a new file.
fn is_mistyped_url(text: &str) -> bool {
    let is_plainly_a_path = text.starts_with('.') || Path::new(text).is_absolute();
    let has_login = text.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'));
    let has_scheme = text.starts_with("postgres:") || text.starts_with("postgresql:");
    !is_plainly_a_path && (has_login || has_scheme || text.contains("password="))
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
            "postgres://ada:a@secret/1@db/sweeps",
            "postgres://ada:a@secret?1@db/sweeps",
            "postgres://ada:secret@/sweeps?host=/run/pg",
            "postgres://ada:secret@:port/sweeps",
            "postgres:/ada:secret@db/sweeps",
            "ada:secret@db/sweeps",
            "host=db password=secret",
            "mysql://ada:secret@db/sweeps",
        ] {
            let shown = format!("{:?}", text.parse::<Location>());
            assert!(!shown.contains("secret"), "{shown}");
        }
        let location: Location = "postgres://ada:secret@db:5432/sweeps".parse().unwrap();
        assert_eq!(location.to_string(), "postgres://db:5432/sweeps");
    }

    #[test]
    fn an_odd_path_is_still_a_path() {
        for text in ["postgres.db", "ada@lab/12:30.db", "./12:30@lab.db"] {
            assert_eq!(text.parse::<Location>().unwrap(), Location::Sqlite(text.into()));
        }
    }
}
