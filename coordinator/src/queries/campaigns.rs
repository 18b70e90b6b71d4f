//! Reading stored campaigns, and which of their trials are done.

use std::sync::Arc;

use latentsweep_common::{Campaign, Source, StoredCampaign, counted};
use latentsweep_proto::one_line;
use latentsweep_store::{ListedCampaign, PastSubmission, Store, StoreError};
use tokio::task::{JoinSet, spawn_blocking};

use super::searches::demand_with_searches;
use crate::{
    Error, Result, Shard, Status,
    scheduler::{Demand, Grid, Retired, SlotStatus},
};

/// Keys to look up at a time, and lookups in flight, which overlaps the database's work with ours.
const PAGE: usize = 4000;
const PAGES_IN_FLIGHT: usize = 2;
const MAX_CAUSE_BYTES: usize = 300;

/// The status of one campaign or of all, from the store alone. It knows nothing of workers or of pace.
///
/// A campaign that is asked for by name is counted afresh, even if it is retired.
pub async fn read_status(store: &Store, name: Option<&str>) -> Result<Status> {
    let (failures, running) = (store.failures().await?, store.running().await?);
    // Summaries spare reading the outcomes, but a store whose outcomes cannot be read must not look sound.
    store.keys_after(None, 1).await?;
    let entries = match name {
        Some(name) => vec![Entry::Live(stored(store, name).await?)],
        None => entries(store).await?,
    };
    let mut status = Status::default();
    for entry in entries {
        match entry {
            Entry::Live(stored) => match expand(store, stored, None).await {
                Ok(mut demand) => {
                    running.iter().for_each(|&key| demand.mark(key, SlotStatus::Running));
                    failures.keys().for_each(|&key| demand.mark(key, SlotStatus::Failed));
                    status.campaigns.push(demand.status(&[]));
                    status.failures.extend(demand.failures(&failures));
                }
                Err(Error::Invalid(reason)) if name.is_none() => status.unreadable.push(reason),
                Err(error) => return Err(error),
            },
            Entry::Retired(retired) => {
                status.campaigns.push(retired.status());
                status.failures.extend_from_slice(retired.failures());
            }
            Entry::Damaged { reason, .. } => status.unreadable.push(reason),
        }
    }
    Ok(status.sorted())
}

/// The submissions of one campaign or of all, oldest first.
pub async fn read_history(store: &Store, name: Option<&str>) -> Result<Vec<PastSubmission>> {
    match (store.submissions(name).await, name) {
        (Ok(history), Some(name)) if history.is_empty() => {
            Err(Error::unknown("campaign", name, store.campaign_names().await?))
        }
        (Err(damage @ StoreError::DamagedCampaign(_)), _) => Err(Error::Invalid(damage.to_string())),
        (history, _) => Ok(history?),
    }
}

/// A stored campaign, as far as it is known without parsing it.
pub(crate) enum Entry {
    Live(StoredCampaign),
    Retired(Retired),
    Damaged { name: String, reason: String },
}

pub(crate) async fn entries(store: &Store) -> Result<Vec<Entry>> {
    let entry = |ListedCampaign { name, campaign, summary }| match campaign {
        Ok(stored) => summary
            .and_then(|summary| Retired::from_summary(&stored, &summary))
            .map_or(Entry::Live(stored), Entry::Retired),
        Err(damage) => Entry::Damaged { name, reason: damage.to_string() },
    };
    Ok(store.campaigns().await?.into_iter().map(entry).collect())
}

/// The submission that `NAME@N` stands for, or else the campaign of that name.
pub(crate) async fn stored(store: &Store, reference: &str) -> Result<StoredCampaign> {
    let Some((name, number)) = PastSubmission::parse_label(reference) else {
        return latest(store, reference).await;
    };
    let history = read_history(store, Some(name)).await;
    match history.and_then(|history| find_submission(history, reference, Some(number))) {
        Ok(source) => Ok(StoredCampaign { source, ..latest(store, name).await? }),
        // A campaign's own name may end in a number.
        Err(absent) => store.campaign(reference).await?.ok_or(absent),
    }
}

/// A submission in one campaign's `history`, by default its latest. Errors call it `reference`.
pub fn find_submission(history: Vec<PastSubmission>, reference: &str, number: Option<u64>) -> Result<Source> {
    let latest = PastSubmission::latest_number(&history);
    let (number, count) = (number.unwrap_or(latest), counted(history.len(), "submission"));
    let is_damaged = history.iter().any(|past| past.source.is_none()) && (1..=latest).contains(&number);
    match history.into_iter().filter(|past| past.number == number).find_map(|past| past.source) {
        Some(source) => Ok(source),
        None if is_damaged => Err(Error::Invalid(format!(
            "the stored submission {reference:?} is damaged; `log` lists the others"
        ))),
        None => Err(Error::NotFound(format!(
            "there is no {reference:?}: that campaign has {count}, which `log` lists"
        ))),
    }
}

/// A campaign that is damaged is [`Error::Invalid`].
pub(crate) async fn latest(store: &Store, name: &str) -> Result<StoredCampaign> {
    match store.campaign(name).await {
        Ok(Some(stored)) => Ok(stored),
        Ok(None) => Err(Error::unknown("campaign", name, store.campaign_names().await?)),
        Err(damage @ StoreError::DamagedCampaign(_)) => Err(Error::Invalid(damage.to_string())),
        Err(error) => Err(error.into()),
    }
}

/// A campaign that no longer parses is [`Error::Invalid`].
pub(crate) async fn parse(stored: &StoredCampaign) -> Result<Arc<Campaign>> {
    let source = stored.source.clone();
    spawn_blocking(move || Campaign::parse(&source)).await?.map(Arc::new).map_err(|error| {
        let error = error.to_string();
        let cause =
            one_line(error.lines().next().unwrap_or_default().trim_start_matches("error: "), MAX_CAUSE_BYTES);
        Error::Invalid(format!(
            "campaign {:?} no longer parses ({cause}); submit it again or delete it",
            stored.name
        ))
    })
}

pub(crate) async fn grid(campaign: Arc<Campaign>, shard: Option<Shard>) -> Result<Grid> {
    Ok(spawn_blocking(move || Grid::expand(campaign).within(shard)).await?)
}

pub(crate) async fn expand(store: &Store, stored: StoredCampaign, shard: Option<Shard>) -> Result<Demand> {
    let grid = grid(parse(&stored).await?, shard).await?;
    demand(store, stored, grid).await
}

/// Finds out which trials of `grid` the store has settled already.
pub(crate) async fn demand(store: &Store, stored: StoredCampaign, grid: Grid) -> Result<Demand> {
    if grid.has_search() {
        return demand_with_searches(store, stored, grid).await;
    }
    let mut done = vec![false; grid.len()];
    let mut pages = (0..grid.len()).step_by(PAGE).map(|start| start..grid.len().min(start + PAGE));
    let (mut lookups, min_numerics) = (JoinSet::new(), stored.min_numerics);
    loop {
        for slots in pages.by_ref().take(PAGES_IN_FLIGHT - lookups.len()) {
            let (store, keys) = (store.clone(), slots.clone().map(|slot| grid.key(slot)).collect::<Vec<_>>());
            lookups.spawn(async move { (slots, store.settled_budgets(&keys, min_numerics).await) });
        }
        let Some(lookup) = lookups.join_next().await else { break };
        let (slots, budgets) = lookup?;
        let budgets = budgets?;
        for slot in slots {
            done[slot] = budgets.get(&grid.key(slot)).is_some_and(|&budget| budget >= grid.cell(slot).budget);
        }
    }
    Ok(spawn_blocking(move || Demand::new(stored, grid, &done)).await?)
}
