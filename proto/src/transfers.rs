//! Fetching and storing datasets, stored files and checkpoints in chunks, as workers and users both do.

use std::sync::Arc;

use latentsweep_common::{DatasetId, Key, NUMERICS};
use tonic::{Status, codegen::tokio_stream};

use crate::{
    CALL_DEADLINE, CHUNK_BYTES, Connection,
    v1::{self, datasets_client::DatasetsClient, work_client::WorkClient},
    within,
};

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
    let chunks =
        chunks(encoded).map(move |data| v1::DatasetChunk { data, ..first.take().unwrap_or_default() });
    DatasetsClient::new(connection).put_dataset(tokio_stream::iter(chunks)).await.map(drop)
}

/// Returns whether the coordinator kept it.
pub async fn upload_checkpoint(
    connection: Connection,
    header: v1::CheckpointHeader,
    data: Arc<Vec<u8>>,
) -> Result<bool, Status> {
    let mut header = Some(header);
    let chunks = chunks(data).map(move |data| v1::CheckpointChunk { header: header.take(), data });
    Ok(WorkClient::new(connection).save_checkpoint(tokio_stream::iter(chunks)).await?.into_inner().kept)
}

impl v1::CheckpointHeader {
    pub fn new(key: Key, step: u64, size: u64, sha256: Vec<u8>) -> Self {
        Self { key: key.0.to_vec(), numerics: NUMERICS, step, size, sha256, is_imported: false }
    }
}

/// Copies one chunk at a time, as a stream asks for it.
fn chunks(data: Arc<Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    (0..).map_while(move |part| Some(data.chunks(CHUNK_BYTES).nth(part)?.to_vec()))
}
