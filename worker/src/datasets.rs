//! Datasets fetched from the coordinator, checked, and kept in memory for the trials that follow.

use std::{collections::VecDeque, sync::Arc};

use latentsweep_common::DatasetId;
use latentsweep_dataset::Dataset;
use latentsweep_proto::{Backoff, Connector, describe, download_dataset, is_transient};
use tokio::sync::Mutex;

pub(crate) struct Datasets {
    /// The most recently used first. Locked through a fetch, so that many trials share one.
    cached: Mutex<VecDeque<(DatasetId, Arc<Dataset>)>>,
    /// The bytes to keep beyond the most recent dataset.
    space: u64,
}

impl Datasets {
    pub(crate) fn new(space: u64) -> Self {
        Self { cached: Mutex::default(), space }
    }

    /// Waits out an absent coordinator. An error says why the dataset cannot be had.
    pub(crate) async fn get(&self, connector: &Connector, id: DatasetId) -> Result<Arc<Dataset>, String> {
        let mut cached = self.cached.lock().await;
        let known = cached.iter().position(|(known, _)| *known == id).and_then(|index| cached.remove(index));
        while cached.iter().map(|(id, _)| id.bytes).sum::<u64>() > self.space {
            cached.pop_back();
        }
        let dataset = match known {
            Some((_, dataset)) => dataset,
            None => Arc::new(fetch(connector, id).await?),
        };
        cached.push_front((id, Arc::clone(&dataset)));
        Ok(dataset)
    }
}

async fn fetch(connector: &Connector, id: DatasetId) -> Result<Dataset, String> {
    let (mut encoded, mut backoff) = (Vec::new(), Backoff::default());
    while let Err(status) =
        async { download_dataset(connector.connect().await?, id, &mut encoded).await }.await
    {
        if !is_transient(&status) {
            return Err(describe(&status));
        }
        tokio::time::sleep(backoff.next_pause()).await;
    }
    tracing::info!(hash = id.hash(), bytes = id.bytes, "fetched a dataset");
    let decoded = tokio::task::spawn_blocking(move || Dataset::decode(&encoded, id)).await;
    decoded.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
}
