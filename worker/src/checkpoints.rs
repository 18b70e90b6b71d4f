//! Checkpoints to and from the coordinator, each on a connection of its own so that it delays no heartbeat.

use std::{sync::Arc, time::Duration};

use latentsweep_common::{Key, Trial};
use latentsweep_proto::{
    Backoff, CALL_DEADLINE, CHUNK_BYTES, Checksum, Connector, describe, is_transient, upload_checkpoint,
    upload_deadline, v1, v1::work_client::WorkClient, within,
};
use tokio::sync::Semaphore;
use tonic::{Code, Status};

use crate::downloads::Downloads;

/// About ten seconds of trying, after which the trial is better off without this checkpoint.
const SAVE_ATTEMPTS: u32 = 12;

/// More at once would share a slow link, and might all run out of time.
static UPLOADS: Semaphore = Semaphore::const_new(2);

/// A trial's state. On the wire, `time` follows `state` as eight bytes of milliseconds.
pub(crate) struct Snapshot {
    pub(crate) step: u64,
    /// The training that led here, on all workers together.
    pub(crate) time: Duration,
    pub(crate) state: Vec<u8>,
}

/// A checkpoint only saves time, so failing to store one is logged and no more.
pub(crate) async fn save(connector: &Connector, key: Key, snapshot: Snapshot) {
    let Snapshot { step, time, state: mut data } = snapshot;
    data.extend((time.as_millis() as u64).to_le_bytes());
    let mut digest = Checksum::of_checkpoint(key);
    for chunk in data.chunks(CHUNK_BYTES) {
        digest.update(chunk);
        tokio::task::yield_now().await;
    }
    let header = v1::CheckpointHeader::new(key, step, data.len() as u64, digest.finish());
    let (data, mut backoff) = (Arc::new(data), Backoff::default());
    for attempt in 1.. {
        let upload = async {
            let _turn = UPLOADS.acquire().await;
            let connection = connector.for_uploads().connect().await?;
            within(
                upload_deadline(data.len()),
                upload_checkpoint(connection, header.clone(), Arc::clone(&data)),
            )
            .await
        };
        match upload.await {
            Ok(kept) => return tracing::debug!(trial = %key, step, kept, "saved a checkpoint"),
            Err(status) if is_transient(&status) && attempt < SAVE_ATTEMPTS => {
                tokio::time::sleep(backoff.next_pause()).await
            }
            Err(status) => {
                return tracing::warn!(trial = %key, "could not save a checkpoint: {}", describe(&status));
            }
        }
    }
}

/// Waits out an absent coordinator, since starting again would cost more. A checkpoint that is damaged, or that
/// the coordinator can never send, is dropped.
pub(crate) async fn load(downloads: &Downloads, key: Key, trial: &Trial) -> Option<Snapshot> {
    let (connector, mut retries, mut header) = (&downloads.connector, downloads.retries(), None);
    loop {
        match download(connector, key, trial.cell.needs().checkpoint_limit(), &mut header).await {
            Ok(Some(snapshot)) => return Some(snapshot),
            Ok(None) => break,
            Err(status) if status.code() == Code::NotFound => return None,
            Err(status) if retries.wait_after(&status).await => {}
            Err(status) => {
                tracing::warn!(trial = %key, "could not load a checkpoint: {}", describe(&status));
                break;
            }
        }
    }
    discard(connector, key, header?.step).await;
    None
}

/// Gives `None` unless the checkpoint is sound. It reads at most `limit` bytes, and leaves the header in `header`.
async fn download(
    connector: &Connector,
    key: Key,
    limit: u64,
    header: &mut Option<v1::CheckpointHeader>,
) -> Result<Option<Snapshot>, Status> {
    let mut client = WorkClient::new(connector.connect().await?);
    let request = v1::LoadCheckpointRequest { key: key.0.to_vec() };
    let mut chunks = within(CALL_DEADLINE, client.load_checkpoint(request)).await?.into_inner();
    let (mut state, mut digest) = (Vec::new(), Checksum::of_checkpoint(key));
    while state.len() as u64 <= limit
        && let Some(chunk) = within(CALL_DEADLINE, chunks.message()).await?
    {
        *header = chunk.header.or(header.take());
        digest.update(&chunk.data);
        state.extend(chunk.data);
    }
    let sha256 = digest.finish();
    let sound = header.as_ref().filter(|header| header.sha256 == sha256);
    let Some((header, &millis)) = sound.zip(state.last_chunk()) else { return Ok(None) };
    state.truncate(state.len() - millis.len());
    Ok(Some(Snapshot { step: header.step, time: Duration::from_millis(u64::from_le_bytes(millis)), state }))
}

pub(crate) async fn discard(connector: &Connector, key: Key, step: u64) {
    tracing::warn!(trial = %key, step, "the checkpoint is damaged, so the trial starts again");
    let request = v1::DiscardCheckpointRequest { key: key.0.to_vec(), step };
    let call = async { WorkClient::new(connector.connect().await?).discard_checkpoint(request).await };
    if let Err(status) = within(CALL_DEADLINE, call).await {
        tracing::warn!(trial = %key, "could not discard a checkpoint: {}", describe(&status));
    }
}
