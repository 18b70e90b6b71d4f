//! Copying all that another store holds into a coordinator's.

mod history;

use latentsweep_common::Key;
use latentsweep_store::{ListedCampaign, Store, StoreError};

use super::{Client, Imported};
use crate::{Error, Result, describe_stored, read_dataset, read_extents};

/// A record may have megabytes of attachments, though most have none.
const PAGE: u16 = 250;

#[derive(Debug, Default)]
pub struct Merged {
    pub imported: Imported,
    pub added_campaigns: u64,
    /// Each name that a different campaign had taken, with the one that was used in its place.
    pub renamed_campaigns: Vec<(String, String)>,
    pub damaged_outcomes: u64,
    /// Why anything else was left out.
    pub refusals: Vec<String>,
}

/// Safe to repeat, since nothing is replaced but by a fact that says more.
pub async fn merge(source: &Store, destination: &mut Client) -> Result<Merged> {
    let mut merged = Merged::default();
    // First, since an outcome may name the files that its trial kept.
    copy_datasets(source, destination, &mut merged).await?;
    let mut keys = next_keys(source, &[]).await?;
    while !keys.is_empty() {
        let records = source.sift_records(&keys).await.map_err(unreadable(source))?;
        merged.damaged_outcomes += records.damaged.len() as u64;
        destination.import(records.sound, &mut merged.imported).await?;
        keys = next_keys(source, &keys).await?;
    }
    copy_failures(source, destination).await?;
    copy_checkpoints(source, destination).await?;
    // Last, or workers would start on trials that are about to arrive.
    copy_campaigns(source, destination, &mut merged).await?;
    restore_collected(source, destination).await?;
    Ok(merged)
}

async fn copy_campaigns(source: &Store, destination: &mut Client, merged: &mut Merged) -> Result<()> {
    for ListedCampaign { name, campaign, .. } in source.campaigns().await.map_err(unreadable(source))? {
        let stored = match campaign {
            Ok(stored) => stored,
            Err(damage) => {
                merged.refusals.push(damage.to_string());
                continue;
            }
        };
        let submissions = source.submissions(Some(&name)).await.map_err(unreadable(source))?;
        let damaged = submissions.iter().filter(|past| past.source.is_none());
        merged.refusals.extend(damaged.map(|past| format!("submission {:?} is damaged", past.label())));
        let mut copied = history::copy(&stored, submissions.clone(), destination).await;
        if let Err(Error::NotFound(_)) = copied {
            restore_datasets(source, destination).await?;
            copied = history::copy(&stored, submissions, destination).await;
        }
        match copied {
            Ok(None) => {}
            Ok(Some(new_name)) => {
                merged.added_campaigns += 1;
                merged.renamed_campaigns.extend((new_name != name).then_some((name, new_name)));
            }
            Err(Error::Invalid(reason) | Error::NotFound(reason)) => {
                merged.refusals.push(format!("campaign {name:?} was refused: {reason}"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Leaves out the trials that the destination has taken further.
async fn copy_failures(source: &Store, destination: &mut Client) -> Result<()> {
    let mut failures = source.failures().await.map_err(unreadable(source))?;
    let keys: Vec<_> = failures.keys().copied().collect();
    let (sent, held) = (read_extents(source, &keys).await?, destination.extents(&keys).await?);
    failures.retain(|key, _| held.get(key) == sent.get(key));
    destination.import_failures(failures.into_iter().collect()).await
}

/// A checkpoint only saves time, so one that is damaged or too large is passed over.
async fn copy_checkpoints(source: &Store, destination: &mut Client) -> Result<()> {
    for key in source.checkpoint_keys().await.map_err(unreadable(source))? {
        let Some(checkpoint) = source.checkpoint(key).await.map_err(unreadable(source))? else { continue };
        let mut data = Vec::new();
        for part in 0.. {
            let Some(chunk) = source.chunk(checkpoint.upload, part).await.map_err(unreadable(source))? else {
                break;
            };
            data.extend(chunk);
        }
        match destination.import_checkpoint(checkpoint, data).await {
            Err(Error::Invalid(reason) | Error::Refused(reason)) => {
                tracing::warn!(trial = %key, "left out a checkpoint: {reason}");
            }
            imported => imported?,
        }
    }
    Ok(())
}

/// Until their campaigns arrived, all that was copied was garbage to any `gc` that ran meanwhile. This copies
/// again what is gone, apart from checkpoints.
async fn restore_collected(source: &Store, destination: &mut Client) -> Result<()> {
    let mut keys = next_keys(source, &[]).await?;
    while !keys.is_empty() {
        let (sent, held) = (read_extents(source, &keys).await?, destination.extents(&keys).await?);
        let gone: Vec<_> = sent.keys().filter(|key| held.get(key) != sent.get(key)).copied().collect();
        let records = source.sift_records(&gone).await.map_err(unreadable(source))?;
        destination.import(records.sound, &mut Imported::default()).await?;
        keys = next_keys(source, &keys).await?;
    }
    copy_failures(source, destination).await?;
    restore_datasets(source, destination).await
}

async fn restore_datasets(source: &Store, destination: &mut Client) -> Result<()> {
    for id in source.dataset_ids().await.map_err(unreadable(source))? {
        if !destination.has_dataset(id).await? {
            match destination.put_dataset(None, id, read_dataset(source, id).await?).await {
                // The first attempt has reported the damage.
                Err(Error::Invalid(_)) => {}
                copied => copied?,
            }
        }
    }
    Ok(())
}

/// A name that is taken keeps its dataset. The source's campaigns still find theirs, by its id.
async fn copy_datasets(source: &Store, destination: &mut Client, merged: &mut Merged) -> Result<()> {
    let (names, taken) = (source.catalog().await.map_err(unreadable(source))?, destination.catalog().await?);
    for id in source.dataset_ids().await.map_err(unreadable(source))? {
        let free = names.iter().filter(|(name, named)| **named == id && !taken.contains_key(*name));
        let mut names: Vec<_> = free.map(|(name, _)| Some(name.as_str())).collect();
        if names.is_empty() && !taken.values().any(|taken| *taken == id) {
            names.push(None);
        }
        for name in names {
            match destination.put_dataset(name, id, read_dataset(source, id).await?).await {
                Err(Error::Invalid(reason)) => {
                    merged.refusals.push(format!("the {} is damaged: {reason}", describe_stored(id)));
                }
                copied => copied?,
            }
        }
    }
    Ok(())
}

async fn next_keys(source: &Store, page: &[Key]) -> Result<Vec<Key>> {
    source.keys_after(page.last().copied(), PAGE).await.map_err(unreadable(source))
}

/// There are two stores here, so an error must say which.
fn unreadable(source: &Store) -> impl Fn(StoreError) -> Error {
    |error| Error::from_store(source.location(), error)
}
