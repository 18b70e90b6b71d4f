//! Fetching and storing a dataset or a stored file, as workers and users both do.

use std::sync::Arc;

use latentsweep_common::DatasetId;
use tonic::Status;

use crate::{CALL_DEADLINE, CHUNK_BYTES, Connection, v1, v1::datasets_client::DatasetsClient, within};

/// Appends the chunks that `encoded` still lacks, so that a second call continues where a failed one ended.
/// Whoever decodes them checks them against the id.
pub async fn download_dataset(
    connection: Connection,
    id: DatasetId,
    encoded: &mut Vec<u8>,
) -> Result<(), Status> {
    let mut client = DatasetsClient::new(connection);
    while (encoded.len() as u64) < id.bytes {
        let request =
            v1::GetDatasetChunkRequest { id: id.to_string(), part: (encoded.len() / CHUNK_BYTES) as u32 };
        let data = within(CALL_DEADLINE, client.get_dataset_chunk(request)).await?.into_inner().data;
        encoded.extend(&data);
        if data.len() != CHUNK_BYTES {
            break;
        }
    }
    Ok(())
}

/// Stores `encoded` under its id, and under a name too if it is a dataset.
pub async fn upload_dataset(
    connection: Connection,
    name: Option<&str>,
    id: DatasetId,
    encoded: Arc<Vec<u8>>,
) -> Result<(), Status> {
    let mut first =
        Some(v1::DatasetChunk { id: id.to_string(), name: name.map(str::to_owned), data: Vec::new() });
    let chunks = (0..encoded.len().div_ceil(CHUNK_BYTES)).map(move |part| v1::DatasetChunk {
        data: encoded.chunks(CHUNK_BYTES).nth(part).unwrap_or_default().to_vec(),
        ..first.take().unwrap_or_default()
    });
    DatasetsClient::new(connection).put_dataset(tonic::codegen::tokio_stream::iter(chunks)).await.map(drop)
}
