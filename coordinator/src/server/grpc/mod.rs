//! The gRPC edge. Wire types are checked and converted here, and go no further in.

mod campaigns;
mod checkpoints;
mod datasets;
mod uploads;
mod work;

use std::{pin::Pin, sync::Arc};

use latentsweep_proto::v1::{
    campaigns_server::CampaignsServer, datasets_server::DatasetsServer, work_server::WorkServer,
};
use tokio_stream::{Stream, StreamExt};
use tonic::{Response, Status, service::Routes};
use tracing::Instrument;

use crate::{Coordinator, Error, Result};

type Answer<T> = Result<Response<T>, Status>;
type Items<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

#[derive(Clone)]
struct Service(Arc<Coordinator>);

pub(crate) fn routes(coordinator: &Arc<Coordinator>) -> Routes {
    let service = Service(Arc::clone(coordinator));
    Routes::new(CampaignsServer::new(service.clone()))
        .add_service(DatasetsServer::new(service.clone()))
        .add_service(WorkServer::new(service))
}

fn items<T>(stream: impl Stream<Item = Result<T>> + Send + 'static) -> Items<T> {
    Box::pin(stream.map(|item| Ok(item?)))
}

impl Service {
    /// Runs a handler to its end even if the caller hangs up, which would otherwise cut a write short.
    async fn detach<T, F>(&self, handler: impl FnOnce(Arc<Coordinator>) -> F) -> Answer<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let value =
            tokio::spawn(handler(Arc::clone(&self.0)).in_current_span()).await.map_err(Error::from)??;
        Ok(Response::new(value))
    }
}
