//! Copying another store's outcomes, datasets and campaigns into a coordinator's.

use latentsweep_common::{Key, NUMERICS};
use latentsweep_store::{ListedCampaign, Store, StoreError};

use super::{Client, Imported};
use crate::{Error, Result, Submission, read_dataset, read_extents};

const PAGE: u16 = 1000;

#[derive(Debug, Default)]
pub struct Merged {
    pub imported: Imported,
    pub added_campaigns: u64,
    /// The names that were taken.
    pub kept_campaigns: Vec<String>,
    pub damaged_outcomes: u64,
    /// Why each campaign or dataset that could not be copied was left out.
    pub refusals: Vec<String>,
}

/// Safe to repeat, since nothing is replaced but by a fact that says more.
pub async fn merge(source: &Store, destination: &mut Client) -> Result<Merged> {
    let mut merged = Merged::default();
    let mut keys = next_keys(source, &[]).await?;
    while !keys.is_empty() {
        let records = source.sift_records(&keys).await.map_err(unreadable(source))?;
        merged.damaged_outcomes += records.damaged.len() as u64;
        destination.import(records.sound, &mut merged.imported).await?;
        keys = next_keys(source, &keys).await?;
    }
    copy_datasets(source, destination, &mut merged).await?;
    // After the outcomes, or workers would start on trials that are about to arrive.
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
        let recompute = stored.min_numerics == NUMERICS;
        let submission = Submission { source: stored.source, recompute, only_if_new: Some(stored.state) };
        match destination.submit(submission).await {
            Ok(submitted) if submitted.change.is_none() => merged.added_campaigns += 1,
            Ok(_) => merged.kept_campaigns.push(name),
            Err(Error::Invalid(reason) | Error::NotFound(reason)) => {
                merged.refusals.push(format!("campaign {name:?} was refused: {reason}"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Until their campaigns arrived, the outcomes were garbage to any `gc` that ran meanwhile. This copies
/// again those that are gone.
async fn restore_collected(source: &Store, destination: &mut Client) -> Result<()> {
    let mut keys = next_keys(source, &[]).await?;
    while !keys.is_empty() {
        let (sent, held) = (read_extents(source, &keys).await?, destination.extents(&keys).await?);
        let gone: Vec<_> = sent.keys().filter(|key| held.get(key) != sent.get(key)).copied().collect();
        let records = source.sift_records(&gone).await.map_err(unreadable(source))?;
        destination.import(records.sound, &mut Imported::default()).await?;
        keys = next_keys(source, &keys).await?;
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
                    merged.refusals.push(format!("dataset {} is damaged: {reason}", id.hash()));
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
