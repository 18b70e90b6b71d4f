//! A worker that runs any command must be sure that only holders of the token can submit one.

use latentsweep_proto::{Connection, Connector, is_transient, v1, v1::datasets_client::DatasetsClient};
use tonic::{Code, Status};

/// Calls the coordinator as a stranger would.
pub(crate) struct GuardProbe {
    stranger: Connector,
    client: Option<DatasetsClient<Connection>>,
}

impl GuardProbe {
    pub(crate) fn new(connector: &Connector) -> Self {
        Self { stranger: connector.without_token(), client: None }
    }

    /// Succeeds only if the coordinator refuses the call. Another may have taken its address since the last time.
    pub(crate) async fn insist_on_refusal(&mut self) -> Result<(), Status> {
        let mut client = match self.client.take() {
            Some(client) => client,
            None => DatasetsClient::new(self.stranger.connect().await?),
        };
        match client.list_datasets(v1::ListDatasetsRequest {}).await {
            Err(refusal) if refusal.code() == Code::Unauthenticated => {
                self.client = Some(client);
                Ok(())
            }
            Err(trouble) if is_transient(&trouble) => Err(trouble),
            _ => Err(Status::failed_precondition(
                "--allow-commands needs a coordinator that refuses calls without its token, or anyone who can reach \
                 it could run programs here; start it without --insecure",
            )),
        }
    }
}
