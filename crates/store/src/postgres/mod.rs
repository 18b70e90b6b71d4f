//! PostgreSQL's URLs, read as libpq reads them, and the poolers that may stand in front of it.

mod trust;
pub(crate) mod tunnel;

use std::{path::PathBuf, time::Duration};

use sqlx::{
    ConnectOptions, Executor, Row,
    postgres::{PgConnectOptions, PgSslMode},
};
use url::{Position, Url};

use self::tunnel::Tunnel;
use crate::{Result, StoreError, connection::Connection, error::SHARED_SESSIONS};

pub(crate) const URL_FORM: &str = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";

/// The driver would log any other with its value, which may be a misspelt password's.
const PARAMETERS: [&str; 13] = [
    "application_name",
    "connect_timeout",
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

/// No error repeats any part of `text` that may be a password.
pub(crate) fn parse_url(text: &str) -> std::result::Result<Url, String> {
    let malformed = || {
        format!("write the store as {URL_FORM}, with any special character in the password percent-encoded")
    };
    let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    // A `/`, `?` or `#` in a password would move the rest of it into parts that are shown.
    if path.contains('@') || text.contains('#') {
        return Err(malformed());
    }
    let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let mut url = if address.is_empty() || address.starts_with(':') {
        // libpq allows a user or a port with no host. Other URLs do not, so they become parameters.
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let given = [("user", user), ("password", password), ("port", address.trim_start_matches(':'))];
        let (database, query) = path.split_once('?').unwrap_or((path, ""));
        let moved = given.iter().filter(|(_, value)| !value.is_empty());
        let moved =
            String::from_iter(moved.map(|(name, value)| format!("{name}={}&", value.replace('&', "%26"))));
        Url::parse(&format!("{scheme}:///{}?{moved}{query}", database.trim_start_matches('/')))
    } else if address.contains(',') {
        return Err("a postgres:// URL names one host, not a list of them".into());
    } else {
        Url::parse(text)
    }
    .map_err(|_| malformed())?;

    // To libpq a `+` is itself, where the driver would read a space. Only `options` is likely to mean one.
    let pairs = url[Position::BeforeQuery..].split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs
        .map(|pair| if pair.starts_with("options=") { pair.to_owned() } else { pair.replace('+', "%2B") });
    let query = Vec::from_iter(pairs).join("&");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    check_parameters(&url).map(|()| url)
}

fn check_parameters(url: &Url) -> std::result::Result<(), String> {
    let mut follows_password = false;
    for (name, value) in url.query_pairs() {
        if !PARAMETERS.contains(&&*name) {
            // An `&` in a password makes the rest of it look like a name.
            let which =
                if follows_password { "the one after `password`".into() } else { format!("{name:?}") };
            return Err(format!(
                "a postgres:// URL takes the parameters {}; not {which}",
                PARAMETERS.join(", ")
            ));
        }
        if name == "host" && value.contains(',') {
            return Err("a postgres:// URL names one host, not a list of them".into());
        }
        follows_password = name == "password";
    }
    Ok(())
}

/// The last value of a parameter, or else that of the variable which libpq reads in its place.
fn setting(url: &Url, parameter: &str, variable: &str) -> Option<String> {
    let given = url.query_pairs().filter(|(name, _)| name == parameter).last();
    given
        .map(|(_, value)| value.into_owned())
        .or(std::env::var(variable).ok())
        .filter(|value| !value.is_empty())
}

/// `None` unless a limit is set, which 0 is not.
pub(crate) fn connect_timeout(url: &Url) -> Result<Option<Duration>> {
    let Some(text) = setting(url, "connect_timeout", "PGCONNECT_TIMEOUT") else { return Ok(None) };
    let seconds: i32 = text
        .trim()
        .parse()
        .map_err(|_| StoreError::Location("connect_timeout is a whole number of seconds".into()))?;
    Ok((seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs().into())))
}

/// The options hold only while the tunnel is kept, if there is one.
pub(crate) fn options(url: &Url) -> Result<(PgConnectOptions, Option<Tunnel>)> {
    let mut known = url.clone();
    known
        .query_pairs_mut()
        .clear()
        .extend_pairs(url.query_pairs().filter(|(name, _)| name != "connect_timeout"));
    // Numbers travel in binary, so the digits of their text do not matter, and PgBouncer refuses the setting.
    let options = PgConnectOptions::from_url(&known)?.extra_float_digits(None);
    if options.get_socket().is_some() || options.get_host().starts_with('/') {
        return Ok((options.ssl_mode(PgSslMode::Disable), None));
    }
    let mode = setting(url, "sslmode", "PGSSLMODE").map(|mode| mode.parse()).transpose()?;
    let usual = || Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists());
    match (setting(url, "sslrootcert", "PGSSLROOTCERT").map(PathBuf::from).or_else(usual), mode) {
        (Some(root), None | Some(PgSslMode::VerifyFull)) if root.as_os_str() == "system" => {
            // The driver trusts the system's authorities by itself.
            Ok((options.ssl_mode(PgSslMode::VerifyFull).ssl_root_cert_from_pem(Vec::new()), None))
        }
        (Some(root), _) if root.as_os_str() == "system" => {
            Err(StoreError::Location("sslrootcert=system needs sslmode=verify-full".into()))
        }
        (Some(root), Some(mode @ (PgSslMode::Require | PgSslMode::VerifyCa | PgSslMode::VerifyFull))) => {
            let identity = setting(url, "sslcert", "PGSSLCERT").zip(setting(url, "sslkey", "PGSSLKEY"));
            let tls = trust::config(&root, matches!(mode, PgSslMode::VerifyFull), identity)?;
            Ok(tunnel::open(options, tls).map(|(options, tunnel)| (options, Some(tunnel)))?)
        }
        // Anyone can get a certificate for some name from one of the system's authorities.
        (None, Some(PgSslMode::VerifyCa)) => {
            Err(StoreError::Location("sslmode=verify-ca needs sslrootcert".into()))
        }
        _ => Ok((options, None)),
    }
}

/// Refuses a pooler in transaction mode, which gives two clients one server process, or one client two.
pub(crate) async fn refuse_shared_sessions(first: &mut Connection, second: &mut Connection) -> Result<()> {
    let (before, other, after) = (process(first).await?, process(second).await?, process(first).await?);
    if before == after && before != other {
        Ok(())
    } else {
        Err(StoreError::Location(SHARED_SESSIONS.into()))
    }
}

/// A plain statement, since a prepared one would stay behind in a session that others share.
async fn process(connection: &mut Connection) -> Result<i32> {
    let rows = connection.fetch_all("SELECT pg_backend_pid()").await?;
    Ok(rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> PgConnectOptions {
        options(&parse_url(text).unwrap()).unwrap().0
    }

    #[test]
    fn a_socket_is_named_in_any_of_libpqs_ways() {
        for text in [
            "postgresql://ada:a&b@:5433/sweeps?host=/run/pg",
            "postgresql://ada@/sweeps?host=/run/pg&port=5433&sslmode=require",
            "postgresql://ada@%2Frun%2Fpg:5433/sweeps",
            "postgresql://?user=ada&dbname=sweeps&host=%2Frun%2Fpg&port=5433&connect_timeout=3",
        ] {
            let options = read(text);
            let found =
                (options.get_username(), options.get_port(), options.get_database(), options.get_socket());
            assert_eq!(found, ("ada", 5433, Some("sweeps"), Some(&"/run/pg".into())), "{text}");
            assert!(matches!(options.get_ssl_mode(), PgSslMode::Disable));
        }
    }

    #[test]
    fn a_plus_is_itself() {
        assert_eq!(read("postgres://db/?user=a+b").get_username(), "a+b");
        assert_eq!(read("postgres://a+b@/sweeps").get_username(), "a+b");
    }

    #[test]
    fn what_is_not_supported_is_refused_by_name() {
        let refusal = |text| parse_url(text).unwrap_err();
        assert!(
            refusal("postgres://db/a?target_session_attrs=any").ends_with("not \"target_session_attrs\"")
        );
        assert!(refusal("postgres://db/a?password=a&secret").ends_with("not the one after `password`"));
        for list in ["postgres://one:1,two:2/a", "postgres:///a?host=one,two"] {
            assert!(refusal(list).contains("one host"));
        }
    }
}
