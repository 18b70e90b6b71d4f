//! What the worker fetches from the coordinator by hash, and what it keeps for later trials.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use latentsweep_common::{DatasetId, Room};
use latentsweep_dataset::Dataset;
use latentsweep_proto::{
    Backoff, Connector, describe, download_dataset, is_transient, upload_dataset, upload_deadline, within,
};
use tokio::sync::OnceCell;
use tonic::Status;

use crate::resting::Resting;

/// A read is given up after this many failures, some 15 s of them, while the coordinator answers other calls.
const READ_ATTEMPTS: u32 = 12;
/// The trials that follow a failed fetch share its error for this long, instead of each waiting for their own.
const FAILURE_REMEMBERED: Duration = Duration::from_secs(10);

pub(crate) struct Downloads {
    pub(crate) connector: Connector,
    /// Counts the session's exchanges that the coordinator has answered.
    exchanges: AtomicU64,
    /// The most recently used comes first.
    datasets: Mutex<VecDeque<(DatasetId, Arc<Fetched>)>>,
    /// The bytes of unused datasets to keep, beyond the most recent one.
    cache_limit: u64,
    resting: Mutex<Resting>,
}

/// The trials that need a dataset share one fetch of it. An error comes with its time.
type Fetched = OnceCell<Result<Arc<Dataset>, (String, Instant)>>;

/// Waits out an absent coordinator, but not one that is there and cannot serve one read.
pub(crate) struct Retries<'a> {
    exchanges: &'a AtomicU64,
    exchanges_seen: u64,
    failures: u32,
    backoff: Backoff,
}

impl Downloads {
    pub(crate) fn new(connector: Connector, memory: u64) -> Self {
        let (cache_limit, resting) = (memory / 8, Mutex::new(Resting::new(memory)));
        Self { connector, exchanges: AtomicU64::default(), datasets: Mutex::default(), cache_limit, resting }
    }

    pub(crate) fn resting(&self) -> MutexGuard<'_, Resting> {
        self.resting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn coordinator_answered(&self) {
        self.exchanges.fetch_add(1, Relaxed);
    }

    pub(crate) fn retries(&self) -> Retries<'_> {
        let exchanges = &self.exchanges;
        Retries {
            exchanges,
            exchanges_seen: exchanges.load(Relaxed),
            failures: 0,
            backoff: Backoff::default(),
        }
    }

    /// The bytes that the store holds under `id`. The caller checks them against the hash.
    pub(crate) async fn stored(&self, id: DatasetId) -> Result<Vec<u8>, String> {
        let (mut bytes, mut retries) = (Vec::with_capacity(id.bytes as usize), self.retries());
        loop {
            let had = bytes.len();
            let fetch = async { download_dataset(self.connector.connect().await?, id, &mut bytes).await };
            let Err(status) = fetch.await else { return Ok(bytes) };
            if bytes.len() > had {
                retries = self.retries();
            }
            if !retries.wait_after(&status).await {
                return Err(format!(
                    "cannot fetch the data with the hash {}: {}",
                    id.hash(),
                    describe(&status)
                ));
            }
        }
    }

    /// Has the store hold `bytes` under `id`.
    pub(crate) async fn store(&self, id: DatasetId, bytes: Vec<u8>) -> Result<(), String> {
        let (bytes, mut retries) = (Arc::new(bytes), self.retries());
        loop {
            let connect = self.connector.for_uploads();
            let put = async { upload_dataset(connect.connect().await?, None, id, Arc::clone(&bytes)).await };
            let Err(status) = within(upload_deadline(bytes.len()), put).await else { return Ok(()) };
            if !retries.wait_after(&status).await {
                return Err(format!("cannot store a file that the trial left: {}", describe(&status)));
            }
        }
    }

    /// The dataset, checked and decoded. An error says why it cannot be had.
    pub(crate) async fn dataset(&self, id: DatasetId) -> Result<Arc<Dataset>, String> {
        let fetch = async || self.fetch_dataset(id).await.map_err(|reason| (reason, Instant::now()));
        self.entry(id).get_or_init(fetch).await.clone().map_err(|(reason, _)| reason)
    }

    /// Drops the datasets that no trial uses, where they do not fit in the memory that the trials leave free.
    pub(crate) fn fit_cache_into(&self, room: &Room) {
        let mut kept = 0;
        self.lock_datasets().retain(|(id, _)| {
            if room.datasets.contains(id) {
                return true;
            }
            let limit = if kept == 0 { u64::MAX } else { self.cache_limit };
            kept += id.bytes;
            kept <= limit.min(room.cpu.memory)
        });
    }

    fn entry(&self, id: DatasetId) -> Arc<Fetched> {
        let is_current = |entry: &Arc<Fetched>| match entry.get() {
            Some(Err((_, at))) => at.elapsed() < FAILURE_REMEMBERED,
            _ => true,
        };
        let mut datasets = self.lock_datasets();
        let known =
            datasets.iter().position(|(known, _)| *known == id).and_then(|index| datasets.remove(index));
        let entry = known.map(|(_, entry)| entry).filter(is_current).unwrap_or_default();
        datasets.push_front((id, Arc::clone(&entry)));
        entry
    }

    fn lock_datasets(&self) -> MutexGuard<'_, VecDeque<(DatasetId, Arc<Fetched>)>> {
        self.datasets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn fetch_dataset(&self, id: DatasetId) -> Result<Arc<Dataset>, String> {
        let encoded = self.stored(id).await?;
        tracing::info!(hash = id.hash(), bytes = id.bytes, "fetched a dataset");
        let decoded = tokio::task::spawn_blocking(move || Dataset::decode(&encoded, id)).await;
        decoded.map_err(|error| error.to_string())?.map(Arc::new).map_err(|error| error.to_string())
    }
}

impl Retries<'_> {
    /// Pauses after a failed read, and says whether to try it again.
    pub(crate) async fn wait_after(&mut self, failure: &Status) -> bool {
        let exchanges = self.exchanges.load(Relaxed);
        self.failures += u32::from(exchanges > self.exchanges_seen);
        self.exchanges_seen = exchanges;
        if !is_transient(failure) || self.failures >= READ_ATTEMPTS {
            return false;
        }
        tokio::time::sleep(self.backoff.next_pause()).await;
        true
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Space;

    use super::*;

    fn downloads() -> Downloads {
        Downloads::new(Connector::new("localhost", None, None).unwrap(), 2000)
    }

    fn id(tag: char) -> DatasetId {
        format!("{}.100.50.40.10.2", tag.to_string().repeat(64)).parse().unwrap()
    }

    #[test]
    fn unused_datasets_give_way_to_trials() {
        let downloads = downloads();
        "abcd".chars().for_each(|tag| drop(downloads.entry(id(tag))));
        let kept_with = |memory| {
            let cpu = Space { slots: 0, memory };
            downloads.fit_cache_into(&Room { cpu, gpus: Vec::new(), datasets: [id('a')].into() });
            downloads.lock_datasets().iter().map(|(id, _)| *id).collect::<Vec<_>>()
        };
        assert_eq!(kept_with(1000), [id('d'), id('c'), id('a')]);
        assert_eq!(kept_with(150), [id('d'), id('a')]);
        assert_eq!(kept_with(99), [id('a')]);
    }
}
