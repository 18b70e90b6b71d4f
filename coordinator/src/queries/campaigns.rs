//! Reading stored campaigns, and which of their trials are done.

use std::sync::Arc;

use latentsweep_common::Campaign;
use latentsweep_store::{Store, StoreError, StoredCampaign};
use tokio::task::{JoinSet, spawn_blocking};

use crate::{
    Error, Failure, Result, Shard, Status,
    scheduler::{Demand, Grid, SlotStatus},
};

/// Keys to look up at a time, and lookups in flight, which overlaps the database's work with ours.
const PAGE: usize = 4000;
const PAGES_IN_FLIGHT: usize = 2;

/// The status of one campaign or of all, from the store alone. It knows nothing of workers or of pace.
pub async fn read_status(store: &Store, name: Option<&str>) -> Result<Status> {
    let names = match name {
        Some(name) => vec![name.to_owned()],
        None => store.campaign_names().await?,
    };
    let (failures, running) = (store.failures().await?, store.running().await?);
    let mut demands = Vec::new();
    for name in &names {
        let mut demand = stored_demand(store, name, None).await?;
        running.iter().for_each(|&key| demand.mark(key, SlotStatus::Running));
        failures.keys().for_each(|&key| demand.mark(key, SlotStatus::Failed));
        demands.push(demand);
    }
    Ok(Status {
        campaigns: demands.iter().map(|demand| demand.status(&[])).collect(),
        workers: Vec::new(),
        failures: Failure::list(&failures, demands.iter()),
    })
}

pub(crate) async fn campaign(store: &Store, name: &str) -> Result<(StoredCampaign, Arc<Campaign>)> {
    let Some(stored) = store.campaign(name).await? else {
        return Err(Error::unknown("campaign", name, store.campaign_names().await?));
    };
    let source = stored.source.clone();
    let campaign = spawn_blocking(move || Campaign::parse(&source)).await?.map_err(|error| {
        Error::from_store(
            store.location(),
            StoreError::Damaged(format!("campaign {name:?} does not parse: {error}")),
        )
    })?;
    Ok((stored, Arc::new(campaign)))
}

pub(crate) async fn stored_demand(store: &Store, name: &str, shard: Option<Shard>) -> Result<Demand> {
    let (stored, campaign) = campaign(store, name).await?;
    demand(store, stored, spawn_blocking(move || Grid::expand(campaign).within(shard)).await?).await
}

/// Finds out which trials of `grid` the store has settled already.
pub(crate) async fn demand(store: &Store, stored: StoredCampaign, grid: Grid) -> Result<Demand> {
    if grid.campaign().has_precision() {
        return demand_with_precision(store, stored, grid).await;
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

/// Which seeds such a campaign wants depends on what they found, and not only on whether they are done.
async fn demand_with_precision(store: &Store, stored: StoredCampaign, grid: Grid) -> Result<Demand> {
    let mut facts = Vec::with_capacity(grid.len());
    for start in (0..grid.len()).step_by(PAGE) {
        let keys: Vec<_> = (start..grid.len().min(start + PAGE)).map(|slot| grid.key(slot)).collect();
        let outcomes = store.outcomes(&keys).await?;
        let accepted = |key| outcomes.get(key).filter(|outcome| outcome.numerics >= stored.min_numerics);
        facts.extend(keys.iter().map(|key| Some(accepted(key)?.fact)));
    }
    Ok(spawn_blocking(move || Demand::with_precision(stored, grid, facts)).await?)
}
