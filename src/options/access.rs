//! Who may reach a coordinator.

use std::{net::ToSocketAddrs, path::PathBuf};

use latentsweep_coordinator::{Admission, Listener};
use latentsweep_proto::Token;

use super::{
    read_small,
    token::{TokenArgs, own_token},
};
use crate::exit::{Exit, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
pub(crate) struct ListenArgs {
    #[command(flatten)]
    token: TokenArgs,
    /// Take the token in the clear from any machine. If no token is given, let in anyone who can reach the port
    #[arg(long)]
    insecure: bool,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl ListenArgs {
    /// Also returns the lines that tell the user where to find it.
    pub(crate) async fn bind(&self, address: &str) -> Result<(Listener, Vec<String>)> {
        let invalid =
            || Exit::BadInput(format!("cannot listen on {address:?}; write HOST:PORT, as in 127.0.0.1:7411"));
        let resolved = address.to_socket_addrs().ok().and_then(Iterator::min).ok_or_else(invalid)?;
        let (token, own_file, admission) = match (self.token.given()?, self.insecure) {
            (Some(token), false) => (token, None, Admission::Private),
            (Some(token), true) => (token, None, Admission::Unencrypted),
            (None, false) => own_token().map(|(token, file)| (token, Some(file), Admission::Private))?,
            // The token then serves only for the user's own commands to know this coordinator by.
            (None, true) => {
                (own_token().map_or(Token::random(), |(token, _)| token), None, Admission::Anyone)
            }
        };
        let listener = Listener::bind(resolved, token, admission)
            .await
            .map_err(|error| Exit::Unfinished(format!("cannot listen on {address}: {error}")))?;
        let listener = self.with_certificate(listener).await?;
        let mut lines = vec![format!("listening on {}", listener.url())];
        lines.push(match listener.dashboard_url(own_file.is_some() && !others_can_read_log()) {
            Some(url) => format!("the dashboard is at {url}"),
            None => "for a dashboard, listen on 0.0.0.0 and open a tunnel, or give --tls-cert".into(),
        });
        lines.extend(own_file.map(|file| format!("the token is in {}", file.display())));
        Ok((listener, lines))
    }

    async fn with_certificate(&self, listener: Listener) -> Result<Listener> {
        let Some((cert, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) else {
            return Ok(listener);
        };
        listener.with_tls(read_small(cert)?.into(), read_small(key)?.into()).await.map_err(|error| {
            Exit::BadInput(format!(
                "{} and {} are not a PEM certificate and its key: {error}",
                cert.display(),
                key.display()
            ))
        })
    }
}

/// Whether standard error is a file that is open to other users, as Slurm's logs are.
#[cfg(unix)]
fn others_can_read_log() -> bool {
    use nix::{libc, sys::stat::fstat};
    fstat(std::io::stderr())
        .is_ok_and(|log| log.st_mode & libc::S_IFMT == libc::S_IFREG && log.st_mode & 0o044 != 0)
}

#[cfg(not(unix))]
fn others_can_read_log() -> bool {
    false
}
