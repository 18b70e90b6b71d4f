//! Fetching a dataset, as workers and users both do.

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
