//! Who may reach a coordinator.

use std::{net::ToSocketAddrs, path::PathBuf};

use latentsweep_common::decode_text;
use latentsweep_coordinator::Listener;
use latentsweep_proto::Token;

use super::{read_small, variable};
use crate::exit::{Exit, Result};

#[derive(clap::Args)]
pub(crate) struct TokenArgs {
    /// A file that holds the coordinator's token. Or set LATENTSWEEP_TOKEN to the token itself
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    token_file: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
pub(crate) struct ListenArgs {
    #[command(flatten)]
    token: TokenArgs,
    /// Listen beyond loopback with no token, and so let in anyone who can reach the port
    #[arg(long)]
    insecure: bool,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl TokenArgs {
    pub(crate) fn token(&self) -> Result<Option<Token>> {
        let (origin, text) = match &self.token_file {
            Some(path) => (path.display().to_string(), Some(read_small(path)?)),
            None => {
                // The variable is often filled from a file, with whatever an editor put before the token.
                let text = variable("LATENTSWEEP_TOKEN")?.map(|text| decode_text(text.as_bytes()));
                ("LATENTSWEEP_TOKEN".into(), text.transpose().map_err(Exit::bad_input)?)
            }
        };
        text.map(|text| text.parse().map_err(|error| Exit::BadInput(format!("{origin}: {error}"))))
            .transpose()
    }
}

impl ListenArgs {
    pub(crate) async fn bind(&self, address: &str) -> Result<Listener> {
        let invalid =
            || Exit::BadInput(format!("cannot listen on {address:?}; write HOST:PORT, as in 127.0.0.1:7411"));
        let resolved = address.to_socket_addrs().ok().and_then(Iterator::min).ok_or_else(invalid)?;
        let token = self.token.token()?;
        if token.is_none() && !self.insecure && !resolved.ip().to_canonical().is_loopback() {
            return Err(Exit::BadInput(format!(
                "other machines can reach {address}, so it needs a token: set LATENTSWEEP_TOKEN or pass \
                 --token-file, or pass --insecure to let anyone in"
            )));
        }
        let listener = Listener::bind(resolved, token)
            .map_err(|error| Exit::Unfinished(format!("cannot listen on {address}: {error}")))?;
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
