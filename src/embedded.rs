//! A coordinator inside this process, so that working on a store takes the same path as working on a cluster.

use std::{net::Ipv4Addr, sync::Arc};

use latentsweep_coordinator::{Admission, Client, Config, Coordinator, Listener, Server};
use latentsweep_proto::{Connector, Token};
use latentsweep_store::Hold;

use crate::{
    exit::{Exit, Result},
    options::{PolicyArgs, Target, refuse_network_store},
};

pub(crate) struct Embedded {
    pub(crate) coordinator: Arc<Coordinator>,
    pub(crate) connector: Connector,
    server: Server,
}

impl Embedded {
    /// Listens on loopback behind a token that never leaves this process, which keeps other users out.
    pub(crate) async fn start(config: Config) -> Result<Self> {
        refuse_network_store(&config.location)?;
        let coordinator = Coordinator::open(config).await?;
        let token = Token::random();
        let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), token.clone(), Admission::Private)
            .await
            .map_err(Exit::unfinished)?;
        let connector = Connector::new(&listener.url(), Some(token), None).map_err(Exit::unfinished)?;
        let server = listener.serve(&coordinator).map_err(Exit::unfinished)?;
        Ok(Self { coordinator, connector, server })
    }

    /// Keeps the coordinator going for as long as `work` takes, and then releases the store.
    pub(crate) async fn serve_during<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let result = tokio::select! {
            result = work => result,
            error = self.coordinator.supervise() => Err(error.into()),
        };
        drop(self.server);
        self.coordinator.close().await;
        result
    }
}

/// Makes a change through the target's coordinator, or through an embedded one if the target is a store.
///
/// A change that takes nothing from a `run` on the same store may share its `hold`, and so need not wait.
pub(crate) async fn change<T>(
    hold: Hold,
    target: Target,
    work: impl AsyncFnOnce(Client) -> Result<T>,
) -> Result<T> {
    let location = match target {
        Target::Coordinator(connector) => return work(Client::new(connector)).await,
        Target::Store(location) => location,
    };
    let embedded = Embedded::start(PolicyArgs::default().config(location, hold)).await?;
    let client = Client::new(embedded.connector.clone());
    embedded.serve_during(work(client)).await
}
