//! The status of each trial of a campaign, in row order, read from the store a page at a time.
//!
//! Under a precision, a cell has just the seeds that its findings call for, whatever else is stored.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use latentsweep_common::{Campaign, Cell, Key, Source, Trial, TrialStatus};
use latentsweep_statistics::plan_seeds;
use latentsweep_store::{Store, StoredCampaign};

use super::campaigns;
use crate::Result;

const PAGE: usize = 2000;

/// One trial of a campaign, with its status.
pub(crate) struct ListedTrial {
    /// An index into the campaign's sweeps.
    pub(crate) sweep: usize,
    /// That of its cell in the sweep.
    pub(crate) position: u64,
    pub(crate) trial: Trial,
    pub(crate) key: Key,
    pub(crate) status: TrialStatus,
}

/// How far the reader has come through one cell.
struct Cursor {
    sweep: usize,
    position: u64,
    cell: Cell,
    /// The indices of the planned seeds that are yet to be listed.
    seeds: Range<u64>,
    /// Those listed, if the cell has a precision.
    statuses: Vec<TrialStatus>,
}

pub(crate) struct TrialReader {
    store: Store,
    stored: StoredCampaign,
    pub(crate) campaign: Arc<Campaign>,
    /// Each version of the arithmetic that the findings so far draw on.
    pub(crate) numerics: BTreeSet<u32>,
    failures: HashMap<Key, String>,
    running: HashSet<Key>,
    current: Option<Cursor>,
    ahead: Box<dyn Iterator<Item = Cursor> + Send>,
}

impl TrialReader {
    pub(crate) async fn start(store: &Store, name: &str) -> Result<Self> {
        let (stored, campaign) = campaigns::campaign(store, name).await?;
        let (failures, running) = (store.failures().await?, store.running().await?.into_iter().collect());
        let ahead = Box::new(cursors(&campaign));
        Ok(Self {
            store: store.clone(),
            stored,
            campaign,
            numerics: BTreeSet::new(),
            failures,
            running,
            current: None,
            ahead,
        })
    }

    pub(crate) fn source(&self) -> &Source {
        &self.stored.source
    }

    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<ListedTrial>>> {
        let campaign = Arc::clone(&self.campaign);
        let (mut page, mut looked_up) = (Vec::new(), 0);
        while page.len() < PAGE
            && let Some(mut cursor) = self.current.take().or_else(|| self.ahead.next())
        {
            let (sweep, first) = (&campaign.sweeps()[cursor.sweep], page.len());
            for index in cursor.seeds.by_ref().take(PAGE - first) {
                let trial = Trial { cell: cursor.cell.clone(), seed: sweep.seed(index) };
                let (sweep, position) = (cursor.sweep, cursor.position);
                page.push(ListedTrial {
                    sweep,
                    position,
                    key: trial.key(),
                    trial,
                    status: TrialStatus::Pending,
                });
            }
            if let Some(precision) = sweep.precision() {
                self.look_up(&mut page[looked_up..]).await?;
                looked_up = page.len();
                cursor.statuses.extend(page[first..].iter().map(|listed| listed.status));
                if cursor.seeds.is_empty() {
                    cursor.seeds.end = plan_seeds(precision, cursor.statuses.iter().copied()).planned;
                }
            }
            self.current = Some(cursor).filter(|cursor| !cursor.seeds.is_empty());
        }
        self.look_up(&mut page[looked_up..]).await?;
        Ok(Some(page).filter(|page| !page.is_empty()))
    }

    async fn look_up(&mut self, page: &mut [ListedTrial]) -> Result<()> {
        let keys: Vec<_> = page.iter().map(|listed| listed.key).collect();
        let outcomes = self.store.outcomes(&keys).await?;
        for ListedTrial { trial, key, status, .. } in page {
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
        Ok(())
    }
}

fn cursors(campaign: &Campaign) -> impl Iterator<Item = Cursor> + Send + use<> {
    campaign.sweeps().to_vec().into_iter().enumerate().flat_map(|(index, sweep)| {
        let seeds = 0..sweep.seed_count();
        let cursor = move |(position, cell)| Cursor {
            sweep: index,
            position,
            cell,
            seeds: seeds.clone(),
            statuses: Vec::new(),
        };
        sweep.cells().map(cursor)
    })
}
