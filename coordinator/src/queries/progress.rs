//! What a store holds of trials that need not be in any campaign.

use std::collections::HashMap;

use latentsweep_common::{Fact, Key};
use latentsweep_store::Store;

use crate::Result;

/// The most keys in one read or request.
pub(crate) const PAGE: usize = 10_000;

/// How far a trial's stored outcome goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredProgress {
    pub samples: u64,
    /// Whether the trial ended there, and did not just survive.
    pub is_final: bool,
}

pub type Extents = HashMap<Key, StoredProgress>;

/// The progress of those `keys` that have an outcome.
pub async fn read_extents(store: &Store, keys: &[Key]) -> Result<Extents> {
    let progress = |fact: Fact| StoredProgress { samples: fact.samples(), is_final: fact.is_final() };
    let mut extents = Extents::new();
    for keys in keys.chunks(PAGE) {
        extents.extend(
            store.outcomes(keys).await?.into_iter().map(|(key, outcome)| (key, progress(outcome.fact))),
        );
    }
    Ok(extents)
}
