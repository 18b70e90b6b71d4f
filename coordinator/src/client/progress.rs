//! Asking what a coordinator's store holds.

use std::collections::HashMap;

use latentsweep_common::Key;
use latentsweep_proto::{CALL_DEADLINE, v1};

use super::Client;
use crate::{Result, StoredProgress, queries::progress::PAGE, wire};

impl Client {
    /// The progress of those `keys` that have an outcome.
    pub async fn extents(&mut self, keys: &[Key]) -> Result<HashMap<Key, StoredProgress>> {
        let mut progress = HashMap::new();
        for keys in keys.chunks(PAGE) {
            let request = v1::GetExtentsRequest { keys: keys.iter().map(|key| key.0.to_vec()).collect() };
            let response = self
                .call(CALL_DEADLINE, request, async |mut stub, request| stub.get_extents(request).await)
                .await?;
            for v1::Extent { key, samples, is_final } in response.into_inner().extents {
                progress.insert(wire::key(&key)?, StoredProgress { samples, is_final });
            }
        }
        Ok(progress)
    }
}
