//! Copying another store's outcomes, datasets and campaigns into a coordinator's.

use latentsweep_common::NUMERICS;
use latentsweep_store::Store;

use super::{Client, Imported};
use crate::{Error, Result, Submission, read_dataset};

const PAGE: u16 = 1000;

#[derive(Debug, Default)]
pub struct Merged {
    pub imported: Imported,
    pub added_campaigns: u64,
    /// The names that were taken.
    pub kept_campaigns: Vec<String>,
}

/// Safe to repeat, since nothing is replaced but by a fact that says more.
pub async fn merge(source: &Store, destination: &mut Client) -> Result<Merged> {
    // There are two stores here, so an error must say which.
    let unreadable = |error| Error::from_store(source.location(), error);
    let mut merged = Merged::default();
    let mut keys = source.keys_after(None, PAGE).await.map_err(unreadable)?;
    while let Some(&last) = keys.last() {
        destination.import(source.records(&keys).await.map_err(unreadable)?, &mut merged.imported).await?;
        keys = source.keys_after(Some(last), PAGE).await.map_err(unreadable)?;
    }
    copy_datasets(source, destination).await?;
    // After the outcomes, or workers would start on trials that are about to arrive.
    for name in source.campaign_names().await.map_err(unreadable)? {
        let Some(stored) = source.campaign(&name).await.map_err(unreadable)? else { continue };
        let recompute = stored.min_numerics == NUMERICS;
        let submission = Submission { source: stored.source, recompute, only_if_new: Some(stored.state) };
        match destination.submit(submission).await?.change {
            None => merged.added_campaigns += 1,
            Some(_) => merged.kept_campaigns.push(name),
        }
    }
    Ok(merged)
}

/// A name that is taken keeps its dataset. The source's campaigns still find theirs, by its id.
async fn copy_datasets(source: &Store, destination: &mut Client) -> Result<()> {
    let unreadable = |error| Error::from_store(source.location(), error);
    let (names, taken) = (source.catalog().await.map_err(unreadable)?, destination.catalog().await?);
    for id in source.dataset_ids().await.map_err(unreadable)? {
        let free = names.iter().filter(|(name, named)| **named == id && !taken.contains_key(*name));
        let mut names: Vec<_> = free.map(|(name, _)| Some(name.as_str())).collect();
        if names.is_empty() && !taken.values().any(|taken| *taken == id) {
            names.push(None);
        }
        for name in names {
            destination.put_dataset(name, id, read_dataset(source, id).await?).await?;
        }
    }
    Ok(())
}
