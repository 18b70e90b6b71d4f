//! Checkpoints between workers and the store, a chunk in memory at a time.

use latentsweep_common::{Key, NUMERICS};
use latentsweep_proto::{CALL_DEADLINE, CHUNK_BYTES, Checksum, v1, within};
use latentsweep_store::{Checkpoint, Store};
use tonic::Streaming;

use super::{Items, items, uploads::Incoming};
use crate::{
    Coordinator, Error, Result,
    server::streaming::{Sender, stream},
    wire,
};

/// Returns whether the checkpoint was kept.
pub(super) async fn save(
    coordinator: &Coordinator,
    mut chunks: Streaming<v1::CheckpointChunk>,
) -> Result<bool> {
    let first = within(CALL_DEADLINE, chunks.message()).await?.unwrap_or_default();
    let header = first.header.ok_or_else(|| Error::Invalid("a checkpoint starts with its header".into()))?;
    let key = wire::key(&header.key)?;
    let space = coordinator.config.policy.checkpoint_space;
    if header.numerics != NUMERICS {
        return Err(Error::Refused(format!(
            "the checkpoint has numerics {}, not {NUMERICS}",
            header.numerics
        )));
    }
    match coordinator.scheduler().await?.checkpoint_limit(key).or(header.is_imported.then_some(space)) {
        None => return Ok(false),
        Some(limit) if header.size > limit.min(space) => {
            return Err(Error::Refused(format!(
                "a checkpoint of {} bytes is more than its trial can need ({limit}) or --checkpoint-space ({space})",
                header.size
            )));
        }
        Some(_) => {}
    }

    let incoming = Incoming {
        size: header.size,
        sha256: &header.sha256,
        checksum: Checksum::of_checkpoint(key),
        first: first.data,
        rest: chunks,
        data_of: |chunk| chunk.data,
    };
    let upload = incoming.receive(&coordinator.writer).await?;
    let checkpoint = Checkpoint { key, upload, step: header.step, size: header.size, sha256: header.sha256 };
    let Some(evicted) = coordinator.writer.swap_checkpoint(&checkpoint, space).await? else {
        return Ok(false);
    };
    let mut scheduler = coordinator.scheduler().await?;
    evicted.into_iter().for_each(|key| scheduler.checkpoint_dropped(key));
    scheduler.checkpoint_stored(key);
    coordinator.counters.checkpoints.inc();
    coordinator.counters.checkpoint_bytes.inc_by(checkpoint.size);
    Ok(true)
}

pub(super) async fn load(coordinator: &Coordinator, key: Key) -> Result<Items<v1::CheckpointChunk>> {
    drop(coordinator.scheduler().await?);
    let store = coordinator.store().clone();
    let checkpoint =
        store.checkpoint(key).await?.ok_or_else(|| Error::NotFound("the trial has no checkpoint".into()))?;
    Ok(items(stream(async move |sender| send(&store, &checkpoint, &sender).await)))
}

/// Sends what is stored, whole or not. The worker checks it, which covers the network as well as the disk.
async fn send(store: &Store, checkpoint: &Checkpoint, sender: &Sender<v1::CheckpointChunk>) -> Result<()> {
    let Checkpoint { key, upload, step, size, sha256 } = checkpoint.clone();
    let mut header = Some(v1::CheckpointHeader::new(key, step, size, sha256));
    for part in 0..size.div_ceil(CHUNK_BYTES as u64).max(1) as u32 {
        let data = store.chunk(upload, part).await;
        if data.is_err() {
            // A worker that gives up on this checkpoint needs its step to discard it.
            sender.send(v1::CheckpointChunk { header: header.take(), data: Vec::new() }).await?;
        }
        let data = data?;
        let is_missing = data.is_none();
        if is_missing && store.checkpoint(key).await?.as_ref() != Some(checkpoint) {
            return Err(Error::Unavailable("the checkpoint was replaced while it was being read".into()));
        }
        let chunk = v1::CheckpointChunk { header: header.take(), data: data.unwrap_or_default() };
        sender.send(chunk).await?;
        if is_missing {
            break;
        }
    }
    Ok(())
}

pub(super) async fn discard(coordinator: &Coordinator, key: Key, step: u64) -> Result<()> {
    if coordinator.store().checkpoint(key).await?.is_some_and(|stored| stored.step == step) {
        tracing::warn!(trial = %key, step, "dropped a damaged checkpoint; its trial starts again");
        coordinator.counters.damaged_checkpoints.inc();
        coordinator.writer.delete_checkpoints(&[key]).await?;
        coordinator.scheduler().await?.checkpoint_dropped(key);
    }
    Ok(())
}
