//! Where a store is, and how a connection to it is opened.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use sqlx::{AnyConnection, ConnectOptions, any::AnyConnectOptions};
use url::{Position, Url};

use crate::{Result, StoreError, sql::Dialect};

const URL_FORM: &str = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";

/// The driver would log any other with its value, which may be a misspelt password's.
const URL_PARAMETERS: [&str; 12] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];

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
    /// The kind of network file system that a SQLite store is on. Only on Linux can we tell.
    pub fn network_file_system(&self) -> Option<&'static str> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Sqlite(path) => crate::network::file_system(path),
            _ => None,
        }
    }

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
        Access::Existing => "mode=rw",
        Access::Create => "mode=rwc",
        Access::Private if cfg!(windows) => "mode=rwc&vfs=win32-none",
        Access::Private => "mode=rwc&vfs=unix-none",
        Access::ReadOnly => "mode=ro",
        Access::Immutable => "mode=ro&immutable=1",
    };
    Url::parse(&format!("sqlite:{}?{mode}", encoded.replace('+', "%20"))).map_err(|_| unusable())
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
            Some(("postgres" | "postgresql", _)) => postgres_url(text).map(Self::Postgres),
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

fn postgres_url(text: &str) -> std::result::Result<Url, String> {
    // A `/`, `?` or `#` in a password would move the rest of it into parts that are shown.
    let is_whole = |url: &Url| !url[Position::BeforePath..].contains(['@', '#']);
    let url = Url::parse(text).ok().filter(is_whole).ok_or_else(|| {
        format!("write the store as {URL_FORM}, with any special character in the password percent-encoded")
    })?;
    if url.query_pairs().any(|(name, _)| !URL_PARAMETERS.contains(&&*name)) {
        return Err(format!("the parameters of a postgres:// URL are {}", URL_PARAMETERS.join(", ")));
    }
    Ok(url)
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
