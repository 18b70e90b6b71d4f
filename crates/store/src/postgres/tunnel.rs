//! TLS on the driver's behalf, since sqlx trusts the system's authorities whatever else it is given.
//!
//! The driver connects in the clear to a loopback port of this process. A secret at the start of its
//! `application_name` tells it from other users of the machine, and goes no further.

use std::{io, net::Ipv4Addr, sync::Arc, time::Duration};

use latentsweep_common::certificate_fault;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::{TlsConnector, client::TlsStream, rustls::ClientConfig};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_STARTUP_BYTES: usize = 10_000;
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];

/// Takes connections until it is dropped. Those that are open outlast it.
pub(crate) struct Tunnel {
    _accepting: JoinSet<()>,
}

struct Route {
    host: String,
    port: u16,
    tls: TlsConnector,
    secret: String,
}

/// Also returns the options by which the driver reaches the same server through the tunnel.
pub(super) fn open(options: PgConnectOptions, tls: ClientConfig) -> io::Result<(PgConnectOptions, Tunnel)> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (port, listener) = (listener.local_addr()?.port(), TcpListener::from_std(listener)?);
    let route = Arc::new(Route {
        host: options.get_host().trim_matches(['[', ']']).to_owned(),
        port: options.get_port(),
        tls: Arc::new(tls).into(),
        secret: hex::encode(rand::random::<[u8; 16]>()),
    });
    let name = format!("{}{}", route.secret, options.get_application_name().unwrap_or_default());
    let mut accepting = JoinSet::new();
    accepting.spawn(async move {
        loop {
            match listener.accept().await {
                Ok((driver, _)) => drop(tokio::spawn(Arc::clone(&route).carry(driver))),
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    });
    let options = options.host("127.0.0.1").port(port).ssl_mode(PgSslMode::Disable).application_name(&name);
    Ok((options, Tunnel { _accepting: accepting }))
}

impl Route {
    async fn carry(self: Arc<Self>, mut driver: TcpStream) -> io::Result<()> {
        driver.set_nodelay(true)?;
        let startup = tokio::time::timeout(PATIENCE, self.read_startup(&mut driver)).await??;
        match tokio::time::timeout(PATIENCE, self.connect()).await? {
            Ok(mut server) => {
                server.write_all(&startup).await?;
                server.flush().await?;
                tokio::io::copy_bidirectional(&mut driver, &mut server).await.map(drop)
            }
            Err(error) => driver.write_all(&error_response(&error)).await,
        }
    }

    /// The driver's first message, without the secret.
    async fn read_startup(&self, driver: &mut TcpStream) -> io::Result<Vec<u8>> {
        let mut body = vec![0; (driver.read_u32().await? as usize).clamp(4, MAX_STARTUP_BYTES) - 4];
        driver.read_exact(&mut body).await?;
        let start = body.windows(self.secret.len()).position(|run| run == self.secret.as_bytes());
        let start = start.ok_or(io::ErrorKind::PermissionDenied)?;
        body.drain(start..start + self.secret.len());
        Ok(with_length(&body))
    }

    async fn connect(&self) -> io::Result<TlsStream<TcpStream>> {
        let mut server = TcpStream::connect((&*self.host, self.port)).await?;
        server.set_nodelay(true)?;
        server.write_all(&SSL_REQUEST).await?;
        if server.read_u8().await? != b'S' {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the server does not offer TLS"));
        }
        self.tls.connect(self.host.clone().try_into().map_err(io::Error::other)?, server).await
    }
}

/// The message in which a server would say this. Its code tells whether waiting can help.
fn error_response(error: &io::Error) -> Vec<u8> {
    let code = if error.kind() == io::ErrorKind::InvalidData { "28000" } else { "08006" };
    let reason = certificate_fault(&error.to_string()).unwrap_or(error.to_string());
    [&b"E"[..], &with_length(format!("SFATAL\0VFATAL\0C{code}\0M{reason}\0\0").as_bytes())].concat()
}

fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes(), body].concat()
}
