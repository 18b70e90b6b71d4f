//! What searches read from the store.

use std::collections::HashMap;

use latentsweep_common::{Campaign, Key, Outcome, Record, StoredCampaign};
use latentsweep_statistics::Known;
use latentsweep_store::Store;
use tokio::task::spawn_blocking;

use crate::{
    Result,
    scheduler::{Demand, Grid},
};

/// Keys to look up at a time.
const PAGE: usize = 4000;

/// Which trials a search wants depends on what they found, and not only on whether they are done.
pub(super) async fn demand_with_searches(
    store: &Store,
    stored: StoredCampaign,
    grid: Grid,
) -> Result<Demand> {
    let mut facts = Vec::with_capacity(grid.len());
    for start in (0..grid.len()).step_by(PAGE) {
        let slots = start..grid.len().min(start + PAGE);
        let keys = |needs_record| -> Vec<Key> {
            slots
                .clone()
                .filter(|&slot| grid.needs_record(slot) == needs_record)
                .map(|slot| grid.key(slot))
                .collect()
        };
        let mut known = with_records(store, &keys(true), grid.campaign()).await?;
        known.extend(with_facts(store.outcomes(&keys(false)).await?));
        known.retain(|_, (_, outcome)| outcome.numerics >= stored.min_numerics);
        facts.extend(slots.map(|slot| Some(known.remove(&grid.key(slot))?.0)));
    }
    Ok(spawn_blocking(move || Demand::with_searches(stored, grid, facts)).await?)
}

/// For those `keys` that have an outcome, what the searches of `campaign` read of their records.
pub(super) async fn with_records(
    store: &Store,
    keys: &[Key],
    campaign: &Campaign,
) -> Result<HashMap<Key, (Known, Outcome)>> {
    let mut known = HashMap::new();
    let read = |key, record: Record| {
        let outcome = record.outcome.clone();
        known.insert(key, (Known::of(record, campaign), outcome));
    };
    store.visit_records(keys, read).await?;
    Ok(known)
}

pub(super) fn with_facts(
    outcomes: impl IntoIterator<Item = (Key, Outcome)>,
) -> HashMap<Key, (Known, Outcome)> {
    outcomes.into_iter().map(|(key, outcome)| (key, (outcome.fact.into(), outcome))).collect()
}
