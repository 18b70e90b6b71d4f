//! Reading datasets from a store.

use latentsweep_common::{Catalog, DatasetId};
use latentsweep_proto::CHUNK_BYTES;
use latentsweep_store::Store;

use crate::{Error, Result};

pub fn find_dataset(catalog: &Catalog, name: &str) -> Result<DatasetId> {
    catalog.get(name).copied().ok_or_else(|| Error::unknown("dataset", name, catalog.keys()))
}

/// The encoding as it is stored. Whoever decodes it checks it against the id.
pub async fn read_dataset(store: &Store, id: DatasetId) -> Result<Vec<u8>> {
    let mut encoded = Vec::new();
    for part in 0..id.bytes.div_ceil(CHUNK_BYTES as u64) as u32 {
        encoded.extend(chunk(store, id, part).await?);
    }
    Ok(encoded)
}

/// Empty where the store has no such chunk.
pub(crate) async fn chunk(store: &Store, id: DatasetId, part: u32) -> Result<Vec<u8>> {
    let mut upload = None;
    loop {
        // Importing the dataset again moves its chunks, perhaps between these two reads.
        let current = store.dataset(id).await?.ok_or_else(|| absent(id))?;
        match store.chunk(current, part).await? {
            None if upload != Some(current) => upload = Some(current),
            data => return Ok(data.unwrap_or_default()),
        }
    }
}

/// What a message calls the data that is stored under `id`.
pub fn describe_stored(id: DatasetId) -> String {
    let kind = if id.is_archive() { "set of stored files" } else { "dataset" };
    format!("{kind} with the hash {}", id.hash())
}

pub(crate) fn absent(id: DatasetId) -> Error {
    let cure = if id.is_archive() { "running the campaign from its file" } else { "`dataset import`" };
    Error::NotFound(format!("the store has no {}; {cure} adds it", describe_stored(id)))
}
