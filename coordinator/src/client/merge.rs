//! Copying another store's outcomes, datasets and campaigns into a coordinator's.

use latentsweep_common::{Key, NUMERICS, Source, StoredCampaign};
use latentsweep_store::{ListedCampaign, Store, StoreError};

use super::{Client, Imported};
use crate::{Error, Result, Submission, read_dataset, read_extents};

const PAGE: u16 = 1000;

#[derive(Debug, Default)]
pub struct Merged {
    pub imported: Imported,
    pub added_campaigns: u64,
    /// Each name that a different campaign had taken, with the one that was used in its place.
    pub renamed_campaigns: Vec<(String, String)>,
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
        match copy_campaign(stored, destination).await {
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

/// Adds a campaign as NAME, or else as NAME-2 and so on. Returns that name, or `None` if it is there already.
async fn copy_campaign(stored: StoredCampaign, destination: &mut Client) -> Result<Option<String>> {
    let (recompute, only_if_new) = (stored.min_numerics == NUMERICS, Some(stored.state));
    let (mut name, mut source) = (stored.name.clone(), stored.source.clone());
    let mut copies = 1;
    loop {
        let submitted = destination
            .submit(Submission { source: source.clone(), recompute, only_if_new, ..Submission::default() })
            .await?;
        if submitted.change.is_none() {
            return Ok(Some(name));
        }
        let history = destination.history(Some(&name)).await?;
        if history.iter().flat_map(|past| &past.source).any(|past| is_same(past, &source)) {
            return Ok(None);
        }
        copies += 1;
        name = format!("{}-{copies}", stored.name);
        source = stored.source.clone().overridden(&[format!("name={}", serde_json::Value::from(&*name))]);
    }
}

/// The path by which its file was named does not make a campaign different.
fn is_same(one: &Source, other: &Source) -> bool {
    (&one.text, &one.overrides, &one.datasets) == (&other.text, &other.overrides, &other.datasets)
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
