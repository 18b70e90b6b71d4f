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

pub(crate) fn absent(id: DatasetId) -> Error {
    Error::NotFound(format!("the store has no dataset with the hash {}; `dataset import` adds it", id.hash()))
}
