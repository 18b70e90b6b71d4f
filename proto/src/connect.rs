//! Connecting to a coordinator: addresses, token, TLS and keep-alive.

use std::{
    fmt,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use latentsweep_common::certificate_fault;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

use crate::{
    CHALLENGE_HEADER, PROOF_HEADER, Token,
    calls::{CALL_DEADLINE, describe, is_transient, root_cause, within},
    proof::SERVER_NAME,
    v1::{ListDatasetsRequest, datasets_client::DatasetsClient},
};

const CONNECT_DEADLINE: Duration = Duration::from_secs(4);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(2);
const KEEP_ALIVE_DEADLINE: Duration = Duration::from_secs(5);
/// The most data on its way to us, behind which the coordinator's own keep-alive must wait on a slow link.
const WINDOW_BYTES: u32 = 1 << 20;
const DEFAULT_PORT: u16 = 7411;

const OTHER_TOKEN: &str = "it has another token; give its own in LATENTSWEEP_TOKEN or --token-file";
const NO_PROOF: &str = concat!(
    "it cannot prove that it knows the token, as a coordinator of latentsweep ",
    env!("CARGO_PKG_VERSION"),
    " would. Run the same release on both sides, and reach a proxy by https://"
);

pub type Connection = InterceptedService<Channel, Authorization>;

/// Knows where a coordinator and its standbys are. Clones share which of them answered last.
#[derive(Clone, Debug)]
pub struct Connector {
    urls: Vec<Uri>,
    /// What each request carries.
    token: Option<Token>,
    /// What the coordinator must prove that it knows.
    expected: Option<Token>,
    authority: Option<Certificate>,
    preferred: Arc<AtomicUsize>,
    keep_alive_deadline: Duration,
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
    ///
    /// With a `token`, all is encrypted, and nothing is sent to a listener that does not know it.
    pub fn new(urls: &str, token: Option<Token>, authority: Option<Vec<u8>>) -> Result<Self, ConnectorError> {
        let urls = urls.split(',').map(|url| parse_url(url.trim())).collect::<Result<Vec<_>, _>>()?;
        if let Some(plain) = urls.iter().find(|url| authority.is_some() && !is_tls(url)) {
            return Err(ConnectorError::NotTls(plain.clone()));
        }
        Ok(Self {
            urls,
            expected: token.clone(),
            token,
            authority: authority.map(Certificate::from_pem),
            preferred: Arc::default(),
            keep_alive_deadline: KEEP_ALIVE_DEADLINE,
        })
    }

    /// The same, but it trusts whatever answers, and sends all in the clear unless the URL is `https://`.
    pub fn insecure(self) -> Self {
        Self { expected: None, ..self }
    }

    /// The same, for connections that send megabytes. A keep-alive ping queues behind those, so on a slow
    /// link its answer takes as long as a chunk does.
    pub fn for_uploads(&self) -> Self {
        Self { keep_alive_deadline: CALL_DEADLINE, ..self.clone() }
    }

    /// Opens a new connection, resolving names afresh and trying each of their addresses.
    ///
    /// The error is final only if no URL can be trusted, since a sound standby may yet come back.
    pub async fn connect(&self) -> Result<Connection, Status> {
        let mut candidates = Vec::new();
        let mut cause = String::from("its name has no address");
        for url in &self.urls {
            match resolve(url).await {
                Ok(addresses) => candidates.extend(addresses.into_iter().map(|address| (url, address))),
                Err(error) => cause = error.message().to_owned(),
            }
        }
        let mut untrusted = Vec::new();
        let first = self.preferred.load(Ordering::Relaxed);
        for index in (0..candidates.len()).map(|offset| (first + offset) % candidates.len()) {
            let (url, address) = candidates[index];
            match within(CONNECT_DEADLINE, self.open(url, address)).await {
                Ok(channel) => {
                    self.preferred.store(index, Ordering::Relaxed);
                    return Ok(InterceptedService::new(channel, Authorization(self.token.clone())));
                }
                Err(error) if is_transient(&error) => cause = error.message().to_owned(),
                Err(error) => untrusted.push((url, error.message().to_owned())),
            }
        }
        let is_final = self.urls.iter().all(|url| untrusted.iter().any(|(bad, _)| *bad == url));
        match untrusted.pop().map(|(_, fault)| fault) {
            Some(fault) if is_final => {
                Err(Status::failed_precondition(format!("cannot trust the coordinator at {self}: {fault}")))
            }
            fault => Err(Status::unavailable(format!(
                "cannot reach a coordinator at {self}: {}",
                fault.unwrap_or(cause)
            ))),
        }
    }

    /// The same coordinator, for calls that do not carry the token.
    pub fn without_token(&self) -> Self {
        Self { token: None, ..self.clone() }
    }

    /// Makes the next connection start from another address, since the last may be a standby's.
    pub fn try_another(&self) {
        self.preferred.fetch_add(1, Ordering::Relaxed);
    }

    async fn open(&self, url: &Uri, address: SocketAddr) -> Result<Channel, Status> {
        let unavailable = |error| Status::unavailable(root_cause(&error));
        let tls = self.tls(url);
        let scheme = if tls.is_some() { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{address}"))
            .map_err(unavailable)?
            .origin(url.clone())
            .connect_timeout(CONNECT_DEADLINE)
            .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
            .keep_alive_timeout(self.keep_alive_deadline)
            .initial_connection_window_size(WINDOW_BYTES)
            .keep_alive_while_idle(true);
        if let Some(tls) = tls {
            endpoint = endpoint.tls_config(tls).map_err(|error| {
                Status::failed_precondition(format!(
                    "{}; --tls-ca names a PEM certificate to trust",
                    root_cause(&error)
                ))
            })?;
        }
        let explain = if is_tls(url) { certificate_fault } else { derived_key_fault };
        let channel = endpoint.connect().await.map_err(|error| match explain(&root_cause(&error)) {
            Some(fault) => Status::failed_precondition(fault),
            None => unavailable(error),
        })?;
        if let Some(token) = self.expected.as_ref().filter(|_| is_tls(url)) {
            challenge(channel.clone(), token).await?;
        }
        Ok(channel)
    }

    fn tls(&self, url: &Uri) -> Option<ClientTlsConfig> {
        let tls = ClientTlsConfig::new();
        if !is_tls(url) {
            let derived = Certificate::from_pem(self.expected.as_ref()?.identity().certificate);
            return Some(tls.domain_name(SERVER_NAME).ca_certificate(derived));
        }
        let tls = tls.domain_name(host(url));
        Some(match &self.authority {
            Some(authority) => tls.ca_certificate(authority.clone()),
            None => tls.with_native_roots(),
        })
    }
}

/// What it means if the handshake with a derived key fails in this way, unless waiting may help.
fn derived_key_fault(error: &str) -> Option<String> {
    let fault = match error {
        _ if error.contains("BadSignature") => OTHER_TOKEN,
        _ if error.contains("invalid peer certificate") => {
            "it has a certificate of its own, so its URL is https://"
        }
        _ if error.contains("corrupt message") => NO_PROOF,
        _ => return None,
    };
    Some(fault.into())
}

/// A certificate shows only a name, and the user's own token must not go to whoever has that name.
async fn challenge(channel: Channel, token: &Token) -> Result<(), Status> {
    let challenge = rand::random::<u64>();
    let mut request = Request::new(ListDatasetsRequest {});
    request.metadata_mut().insert(CHALLENGE_HEADER, challenge.into());
    let refusal = DatasetsClient::new(channel).list_datasets(request).await.err();
    match refusal.as_ref().map(|refusal| (refusal, refusal.metadata().get(PROOF_HEADER))) {
        Some((_, Some(proof))) if *proof == token.proof(&challenge.to_string()) => Ok(()),
        Some((_, Some(_))) => Err(Status::failed_precondition(OTHER_TOKEN)),
        Some((trouble, None)) if is_transient(trouble) => Err(Status::unavailable(describe(trouble))),
        _ => Err(Status::failed_precondition(NO_PROOF)),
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
            let mut value = AsciiMetadataValue::try_from(format!("Bearer {}", token.reveal()))
                .map_err(|_| Status::unauthenticated("the token cannot be sent in a header"))?;
            value.set_sensitive(true);
            request.metadata_mut().insert("authorization", value);
        }
        Ok(request)
    }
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
