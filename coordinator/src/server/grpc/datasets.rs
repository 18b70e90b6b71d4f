//! The service that holds real data, and the stored files of commands.

use latentsweep_proto::{CALL_DEADLINE, Checksum, v1, v1::datasets_server::Datasets, within};
use tonic::{Request, Response, Streaming};

use super::{Answer, Service, uploads::Incoming};
use crate::{Coordinator, Error, Result, queries::datasets, wire};

/// Keeps the list of them within one message.
const MAX_NAMES: usize = 2000;

#[tonic::async_trait]
impl Datasets for Service {
    async fn put_dataset(
        &self,
        request: Request<Streaming<v1::DatasetChunk>>,
    ) -> Answer<v1::PutDatasetResponse> {
        self.detach(async |coordinator| put(&coordinator, request.into_inner()).await).await
    }

    async fn get_dataset_chunk(
        &self,
        request: Request<v1::GetDatasetChunkRequest>,
    ) -> Answer<v1::DatasetChunk> {
        drop(self.0.scheduler().await?);
        let v1::GetDatasetChunkRequest { id, part } = request.into_inner();
        let data = datasets::chunk(self.0.store(), wire::dataset_id(&id)?, part).await?;
        Ok(Response::new(v1::DatasetChunk { data, ..v1::DatasetChunk::default() }))
    }

    async fn list_datasets(&self, _: Request<v1::ListDatasetsRequest>) -> Answer<v1::ListDatasetsResponse> {
        drop(self.0.scheduler().await?);
        let catalog = self.0.store().catalog().await.map_err(Error::from)?;
        Ok(Response::new(v1::ListDatasetsResponse { datasets: wire::from_catalog(catalog) }))
    }

    async fn delete_dataset(
        &self,
        request: Request<v1::DeleteDatasetRequest>,
    ) -> Answer<v1::DeleteDatasetResponse> {
        self.detach(async move |coordinator| {
            drop(coordinator.scheduler().await?);
            let name = wire::name(&request.get_ref().name)?;
            datasets::find_dataset(&coordinator.store().catalog().await?, name)?;
            coordinator.writer.delete_dataset_name(name).await?;
            tracing::info!(name, "a dataset's name was deleted");
            Ok(v1::DeleteDatasetResponse {})
        })
        .await
    }
}

async fn put(
    coordinator: &Coordinator,
    mut chunks: Streaming<v1::DatasetChunk>,
) -> Result<v1::PutDatasetResponse> {
    drop(coordinator.scheduler().await?);
    let first = within(CALL_DEADLINE, chunks.message()).await?.unwrap_or_default();
    let (id, name) = (wire::dataset_id(&first.id)?, first.name.as_deref().map(wire::name).transpose()?);
    let catalog = coordinator.store().catalog().await?;
    if catalog.len() >= MAX_NAMES && name.is_some_and(|name| !catalog.contains_key(name)) {
        return Err(Error::Refused(format!("a store holds at most {MAX_NAMES} datasets; delete one first")));
    }
    let incoming = Incoming {
        size: id.bytes,
        sha256: &id.sha256,
        checksum: Checksum::of_dataset(),
        first: first.data,
        rest: chunks,
        data_of: |chunk| chunk.data,
    };
    let upload = incoming.receive(&coordinator.writer).await?;
    // Under the scheduler's lock, which collecting garbage holds between seeing no name and dropping the data.
    let _scheduler = coordinator.scheduler().await?;
    if !coordinator.writer.put_dataset(id, upload, name).await? {
        return Err(Error::Unavailable("the upload was interrupted by a reload".into()));
    }
    tracing::info!(name, "added the {}", datasets::describe_stored(id));
    Ok(v1::PutDatasetResponse {})
}
