//! Connecting to a coordinator: addresses, token, TLS and keep-alive.

use std::{
    error::Error,
    fmt,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tonic::{
    Code, Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

use crate::Token;

/// How long a call, or one message of a stream, may take. A dead connection is noticed sooner, by
/// keep-alive; this only bounds a coordinator that is alive and stuck.
pub const CALL_DEADLINE: Duration = Duration::from_secs(60);
const CONNECT_DEADLINE: Duration = Duration::from_secs(4);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(2);
const KEEP_ALIVE_DEADLINE: Duration = Duration::from_secs(5);
const DEFAULT_PORT: u16 = 7411;

pub type Connection = InterceptedService<Channel, Authorization>;

/// Knows where a coordinator and its standbys are. Clones share which of them answered last.
#[derive(Clone, Debug)]
pub struct Connector {
    urls: Vec<Uri>,
    token: Option<Token>,
    authority: Option<Certificate>,
    preferred: Arc<AtomicUsize>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectorError {
    #[error("`{0}` is not a coordinator's URL; write it as http://HOST:PORT or https://HOST:PORT")]
    Url(String),
    #[error("a coordinator's URL holds no password; use LATENTSWEEP_TOKEN or --token-file")]
    Password,
    #[error("a certificate authority was given, but {0} is not an https:// URL")]
    NotTls(Uri),
}

impl Connector {
    /// `urls` is one URL or several with commas between. `authority` is PEM, and replaces the system's roots.
    pub fn new(urls: &str, token: Option<Token>, authority: Option<Vec<u8>>) -> Result<Self, ConnectorError> {
        let urls = urls.split(',').map(|url| parse_url(url.trim())).collect::<Result<Vec<_>, _>>()?;
        if let Some(plain) = urls.iter().find(|url| authority.is_some() && !is_tls(url)) {
            return Err(ConnectorError::NotTls(plain.clone()));
        }
        Ok(Self { urls, token, authority: authority.map(Certificate::from_pem), preferred: Arc::default() })
    }

    /// Opens a new connection, resolving names afresh and trying each of their addresses.
    pub async fn connect(&self) -> Result<Connection, Status> {
        let mut candidates = Vec::new();
        let mut cause = String::from("its name has no address");
        for url in &self.urls {
            match resolve(url).await {
                Ok(addresses) => candidates.extend(addresses.into_iter().map(|address| (url, address))),
                Err(error) => cause = error.message().to_owned(),
            }
        }
        let first = self.preferred.load(Ordering::Relaxed);
        for index in (0..candidates.len()).map(|offset| (first + offset) % candidates.len()) {
            let (url, address) = candidates[index];
            match within(CONNECT_DEADLINE, self.open(url, address)).await {
                Ok(channel) => {
                    self.preferred.store(index, Ordering::Relaxed);
                    return Ok(InterceptedService::new(channel, Authorization(self.token.clone())));
                }
                Err(error) => cause = error.message().to_owned(),
            }
        }
        Err(Status::unavailable(format!("cannot reach a coordinator at {self}: {cause}")))
    }

    /// Makes the next connection start from another address, since the last may be a standby's.
    pub fn try_another(&self) {
        self.preferred.fetch_add(1, Ordering::Relaxed);
    }

    async fn open(&self, url: &Uri, address: SocketAddr) -> Result<Channel, Status> {
        let unavailable = |error| Status::unavailable(root_cause(&error));
        let scheme = if is_tls(url) { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))
            .map_err(unavailable)?
            .origin(url.clone())
            .connect_timeout(CONNECT_DEADLINE)
            .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
            .keep_alive_timeout(KEEP_ALIVE_DEADLINE)
            .keep_alive_while_idle(true);
        if is_tls(url) {
            let tls = ClientTlsConfig::new().domain_name(host(url));
            let tls = match &self.authority {
                Some(authority) => tls.ca_certificate(authority.clone()),
                None => tls.with_native_roots(),
            };
            endpoint = endpoint.tls_config(tls).map_err(unavailable)?;
        }
        endpoint.connect().await.map_err(unavailable)
    }
}

impl fmt::Display for Connector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let urls: Vec<_> =
            self.urls.iter().map(|url| url.to_string().trim_end_matches('/').to_owned()).collect();
        formatter.write_str(&urls.join(","))
    }
}

fn parse_url(text: &str) -> Result<Uri, ConnectorError> {
    if text.contains('@') {
        return Err(ConnectorError::Password);
    }
    let invalid = || ConnectorError::Url(text.to_owned());
    let full = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url: Uri = full.parse().map_err(|_| invalid())?;
    let bad_port = url.port().is_none() && url.authority().map(|authority| authority.as_str()) != url.host();
    let well_formed =
        matches!(url.scheme_str(), Some("http" | "https")) && url.path() == "/" && url.query().is_none();
    if well_formed && !host(&url).is_empty() && !bad_port { Ok(url) } else { Err(invalid()) }
}

fn is_tls(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

async fn resolve(url: &Uri) -> Result<Vec<SocketAddr>, Status> {
    let port = url.port_u16().unwrap_or(if is_tls(url) { 443 } else { DEFAULT_PORT });
    let lookup = async { Ok(tokio::net::lookup_host((host(url), port)).await?) };
    let mut addresses: Vec<_> = within(CONNECT_DEADLINE, lookup).await?.collect();
    // Name servers shuffle their answers, and `preferred` is an index.
    addresses.sort();
    Ok(addresses)
}

/// Adds the token to each request.
#[derive(Clone, Debug)]
pub struct Authorization(Option<Token>);

impl Interceptor for Authorization {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            let mut value = AsciiMetadataValue::try_from(token.header())
                .map_err(|_| Status::unauthenticated("the token cannot be sent in a header"))?;
            value.set_sensitive(true);
            request.metadata_mut().insert("authorization", value);
        }
        Ok(request)
    }
}

/// Gives a call a deadline.
pub async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    tokio::time::timeout(deadline, call)
        .await
        .unwrap_or_else(|_| Err(Status::deadline_exceeded(format!("no answer within {deadline:.0?}"))))
}

/// Whether the same call may succeed later. A broken connection surfaces under several codes.
pub fn is_transient(status: &Status) -> bool {
    use Code::*;
    matches!(status.code(), Unavailable | DeadlineExceeded | Cancelled | Unknown | Internal | Aborted)
}

/// The message of a failed call, with the cause that tonic's own "transport error" leaves out.
pub fn describe(status: &Status) -> String {
    match status.source() {
        Some(source) => format!("the connection to the coordinator failed: {}", root_cause(source)),
        None if status.message().is_empty() => status.code().description().to_owned(),
        None => status.message().to_owned(),
    }
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_people_type_them() {
        let connector = Connector::new("node1:7411, https://[::1]:443/,HTTP://node2", None, None).unwrap();
        assert_eq!(connector.to_string(), "http://node1:7411,https://[::1]:443,http://node2");
    }

    #[test]
    fn anything_else_is_refused_without_showing_a_password() {
        for url in ["", "ftp://a", "http://a/b", "http://a:99999", "http://a:x", "a b", "http://u:secret@a"] {
            let error = Connector::new(url, None, None).unwrap_err().to_string();
            assert!(!error.contains("secret"), "{error}");
        }
        assert!(matches!(Connector::new("http://a", None, Some(vec![])), Err(ConnectorError::NotTls(_))));
    }
}
