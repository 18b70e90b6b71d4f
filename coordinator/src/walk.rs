//! Where each trial of a campaign stands, in row order, read from the store a page at a time.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use latentsweep_common::{Campaign, Key, Source, Trial, TrialStatus};
use latentsweep_store::{Store, StoredCampaign};

use crate::{Result, load};

const PAGE: usize = 2000;

/// One trial of a walk.
pub(crate) struct Visit {
    /// An index into the campaign's sweeps.
    pub(crate) sweep: usize,
    /// That of its cell in the sweep.
    pub(crate) position: u64,
    pub(crate) trial: Trial,
    pub(crate) key: Key,
    pub(crate) status: TrialStatus,
}

pub(crate) struct Walk {
    store: Store,
    stored: StoredCampaign,
    pub(crate) campaign: Arc<Campaign>,
    /// Each version of the arithmetic that the findings so far draw on.
    pub(crate) numerics: BTreeSet<u32>,
    failures: HashMap<Key, String>,
    running: HashSet<Key>,
    ahead: Box<dyn Iterator<Item = Visit> + Send>,
}

impl Walk {
    pub(crate) async fn start(store: &Store, name: &str) -> Result<Self> {
        let (stored, campaign) = load::campaign(store, name).await?;
        let (failures, running) = (store.failures().await?, store.running().await?.into_iter().collect());
        let ahead = Box::new(pending_visits(&campaign));
        Ok(Self {
            store: store.clone(),
            stored,
            campaign,
            numerics: BTreeSet::new(),
            failures,
            running,
            ahead,
        })
    }

    pub(crate) fn source(&self) -> &Source {
        &self.stored.source
    }

    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<Visit>>> {
        let mut page: Vec<_> = self.ahead.by_ref().take(PAGE).collect();
        if page.is_empty() {
            return Ok(None);
        }
        let keys: Vec<_> = page.iter().map(|visit| visit.key).collect();
        let outcomes = self.store.outcomes(&keys).await?;
        for Visit { trial, key, status, .. } in &mut page {
            let outcome = outcomes.get(key).filter(|outcome| outcome.numerics >= self.stored.min_numerics);
            let finding = outcome.and_then(|outcome| outcome.fact.finding(trial.cell.max_samples));
            self.numerics.extend(finding.and(outcome).map(|outcome| outcome.numerics));
            *status = match finding {
                Some(finding) => finding,
                None if self.failures.contains_key(key) => TrialStatus::Failed,
                None if self.running.contains(key) => TrialStatus::Running,
                None => TrialStatus::Pending,
            };
        }
        Ok(Some(page))
    }
}

fn pending_visits(campaign: &Campaign) -> impl Iterator<Item = Visit> + Send + use<> {
    campaign.sweeps().to_vec().into_iter().enumerate().flat_map(|(index, sweep)| {
        sweep.cells().flat_map(move |(position, cell)| {
            let sweep = sweep.clone();
            (0..sweep.seed_count()).map(move |seed| {
                let trial = Trial { cell: cell.clone(), seed: sweep.seed(seed) };
                Visit { sweep: index, position, key: trial.key(), trial, status: TrialStatus::Pending }
            })
        })
    })
}
