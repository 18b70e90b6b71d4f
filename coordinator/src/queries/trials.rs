//! The status of each trial of a campaign, in row order, read from the store a page at a time.
//!
//! Under a search, a cell has just the trials that the search wants, whatever else is stored. A cell whose race is
//! open stands as its first candidate, with every seed pending.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use latentsweep_common::{
    Campaign, Cell, Key, Metrics, Objective, Outcome, Record, Source, StoredCampaign, Sweep, Trial,
    TrialStatus, keys_of,
};
use latentsweep_statistics::{Conclusion, Group, Known, Tuned, Wanted, ranked_value};
use latentsweep_store::Store;

pub(crate) use super::searches::RECORDS_AT_ONCE;
use super::{
    campaigns,
    remarks::Remarks,
    searches::{with_facts, with_records},
};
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
    pub(crate) metrics: Metrics,
    pub(crate) tuned: Option<Tuned>,
}

impl ListedTrial {
    /// A candidate shows the value by which it was ranked, and so does a built-in winner, which reports no metric.
    fn add_ranked_value(&mut self, sweep: &Sweep, record: &Record) {
        let is_due = sweep.is_tuning_position(self.position) || self.metrics.is_empty();
        let Some(Objective { metric, .. }) = sweep.objective().filter(|_| is_due) else { return };
        let value =
            ranked_value(record, metric, self.trial.cell.max_samples, sweep.cell(self.position).max_samples);
        self.metrics = Metrics::new(value.map(|value| (metric.as_str(), value))).unwrap_or_default();
    }
}

/// How far the reader has come through one cell.
struct Cursor {
    sweep: usize,
    position: u64,
    cell: Cell,
    /// The indices of the seeds that are yet to be listed.
    seeds: Range<u64>,
    /// Under a search, the outcomes that it saw. Reading them again might give some that it would have acted on.
    searched: Option<Vec<Option<Outcome>>>,
    tuned: Option<Tuned>,
}

pub(crate) struct TrialReader {
    store: Store,
    stored: StoredCampaign,
    pub(crate) campaign: Arc<Campaign>,
    /// Each version of the arithmetic that the findings so far draw on.
    pub(crate) numerics: BTreeSet<u32>,
    pub(crate) remarks: Remarks,
    /// What the searches so far concluded, each with the index of its sweep and the position that it is about.
    pub(crate) conclusions: Vec<(usize, u64, Conclusion)>,
    failures: HashMap<Key, String>,
    running: HashSet<Key>,
    current: Option<Cursor>,
    ahead: Box<dyn Iterator<Item = Cursor> + Send + Sync>,
    /// By position, the cells ahead that a search has decided together with an earlier one.
    decided: HashMap<u64, Cursor>,
}

impl TrialReader {
    pub(crate) async fn start(store: &Store, name: &str) -> Result<Self> {
        let stored = campaigns::stored(store, name).await?;
        let campaign = campaigns::parse(&stored).await?;
        let (failures, running) = (store.failures().await?, store.running().await?.into_iter().collect());
        let ahead = Box::new(cursors(&campaign));
        Ok(Self {
            store: store.clone(),
            stored,
            campaign,
            numerics: BTreeSet::new(),
            remarks: Remarks::default(),
            conclusions: Vec::new(),
            failures,
            running,
            current: None,
            ahead,
            decided: HashMap::new(),
        })
    }

    pub(crate) fn source(&self) -> &Source {
        &self.stored.source
    }

    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<ListedTrial>>> {
        let (mut trials, mut keys, mut searched) = (Vec::new(), Vec::new(), Vec::new());
        while trials.len() < PAGE
            && let Some(mut cursor) = self.next_cursor().await?
        {
            let (sweep, key_of) = (&self.campaign.sweeps()[cursor.sweep], keys_of(&cursor.cell));
            for index in cursor.seeds.by_ref().take(PAGE - trials.len()) {
                let trial = Trial { cell: cursor.cell.clone(), seed: sweep.seed_at(cursor.position, index) };
                keys.push(key_of(trial.seed));
                trials.push((cursor.sweep, cursor.position, cursor.tuned, trial));
                searched.push(
                    cursor.searched.as_ref().map(|outcomes| outcomes.get(index as usize).cloned().flatten()),
                );
            }
            self.current = Some(cursor).filter(|cursor| !cursor.seeds.is_empty());
        }
        let unread = keys.iter().zip(&searched).filter(|(_, outcome)| outcome.is_none());
        let outcomes = self.outcomes(&unread.map(|(key, _)| *key).collect::<Vec<_>>()).await?;

        let mut page = Vec::with_capacity(trials.len());
        for (((sweep, position, tuned, trial), key), searched) in trials.into_iter().zip(keys).zip(searched) {
            let outcome = searched.unwrap_or_else(|| outcomes.get(&key).cloned());
            let status = match tuned {
                Some(Tuned::Open) => TrialStatus::Pending,
                _ => self.status(key, outcome.as_ref(), trial.cell.max_samples),
            };
            let metrics =
                outcome.map(|outcome| outcome.metrics_within(trial.cell.max_samples)).unwrap_or_default();
            page.push(ListedTrial { sweep, position, trial, key, status, metrics, tuned });
        }
        self.read_reports(&mut page).await?;
        Ok(Some(page).filter(|page| !page.is_empty()))
    }

    /// Completes the findings of users' programs from their records, which hold what they reported.
    async fn read_reports(&mut self, page: &mut [ListedTrial]) -> Result<()> {
        let sweeps = self.campaign.sweeps();
        let has_reports = |listed: &&mut ListedTrial| {
            let is_ranked = sweeps[listed.sweep].objective().is_some();
            (is_ranked || !listed.trial.cell.trainer.is_built_in()) && listed.status.samples().is_some()
        };
        for some in page.iter_mut().filter(has_reports).collect::<Vec<_>>().chunks_mut(RECORDS_AT_ONCE) {
            let records =
                self.store.records(&some.iter().map(|listed| listed.key).collect::<Vec<_>>()).await?;
            for record in records {
                let key = record.trial.key();
                for listed in some.iter_mut().filter(|listed| listed.key == key) {
                    if let Some(finding) = record.finding(listed.trial.cell.max_samples) {
                        self.remarks.add(&record, &finding);
                        (listed.status, listed.metrics) = (finding.status, finding.metrics);
                        listed.add_ranked_value(&sweeps[listed.sweep], &record);
                    }
                }
            }
        }
        Ok(())
    }

    async fn next_cursor(&mut self) -> Result<Option<Cursor>> {
        if let Some(current) = self.current.take() {
            return Ok(Some(current));
        }
        let Some(cursor) = self.ahead.next() else { return Ok(None) };
        if !self.campaign.sweeps()[cursor.sweep].has_search() {
            return Ok(Some(cursor));
        }
        if !self.decided.contains_key(&cursor.position) {
            let group = self.follow(cursor.sweep, cursor.position).await?;
            self.decided.extend(group.into_iter().map(|cursor| (cursor.position, cursor)));
        }
        Ok(self.decided.remove(&cursor.position))
    }

    /// Reads what the searches want of the group at `position`, until they want nothing more.
    async fn follow(&mut self, sweep_index: usize, position: u64) -> Result<Vec<Cursor>> {
        let sweep = &self.campaign.sweeps()[sweep_index];
        let group = Group::of(sweep, position);
        let cells: Vec<_> = group.positions().map(|position| (position, sweep.cell(position))).collect();
        let mut outcomes: Vec<Vec<Option<(Known, Outcome)>>> = vec![Vec::new(); cells.len()];
        let decision = loop {
            let fact = |cell: usize, seed: u64| Some(&outcomes[cell].get(seed as usize)?.as_ref()?.0);
            let (decision, mut has_read) = (group.decide(sweep, &fact), false);
            for (((position, cell), outcomes), wanted) in
                cells.iter().zip(&mut outcomes).zip(&decision.wanted)
            {
                for start in (outcomes.len() as u64..wanted.seeds).step_by(PAGE) {
                    let keys = keys(sweep, *position, cell, start..wanted.seeds.min(start + PAGE as u64));
                    let mut found = self.known(sweep, &keys).await?;
                    outcomes.extend(keys.iter().map(|key| found.remove(key)));
                    has_read = true;
                }
            }
            if !has_read {
                break decision;
            }
        };
        let group = cells.into_iter().zip(&decision.wanted).zip(outcomes);
        let cursors = group.map(|(((position, cell), &Wanted { seeds, budget, .. }), outcomes)| {
            let tuned = decision.tuned_at(position);
            Cursor {
                sweep: sweep_index,
                position,
                cell: Cell { max_samples: budget, ..cell },
                seeds: 0..if tuned == Some(Tuned::Open) { sweep.seed_count() } else { seeds },
                searched: Some(outcomes.into_iter().map(|known| Some(known?.1)).collect()),
                tuned,
            }
        });
        let cursors = cursors.collect();
        self.conclusions
            .extend(decision.conclusions.into_iter().map(|(position, found)| (sweep_index, position, found)));
        Ok(cursors)
    }

    /// What the searches of `sweep` read, of the outcomes that the campaign accepts.
    async fn known(&self, sweep: &Sweep, keys: &[Key]) -> Result<HashMap<Key, (Known, Outcome)>> {
        if !Known::needs_record(sweep) {
            return Ok(with_facts(self.outcomes(keys).await?));
        }
        let mut known = with_records(&self.store, keys, &self.campaign).await?;
        known.retain(|_, (_, outcome)| outcome.numerics >= self.stored.min_numerics);
        Ok(known)
    }

    /// The outcomes that the campaign accepts.
    async fn outcomes(&self, keys: &[Key]) -> Result<HashMap<Key, Outcome>> {
        let mut outcomes = self.store.outcomes_unless_damaged(keys).await?;
        outcomes.retain(|_, outcome| outcome.numerics >= self.stored.min_numerics);
        Ok(outcomes)
    }

    fn status(&mut self, key: Key, outcome: Option<&Outcome>, budget: u64) -> TrialStatus {
        let finding = outcome.and_then(|outcome| outcome.fact.finding(budget));
        self.numerics.extend(finding.and(outcome).map(|outcome| outcome.numerics));
        match finding {
            Some(finding) => finding,
            None if self.failures.contains_key(&key) => TrialStatus::Failed,
            None if self.running.contains(&key) => TrialStatus::Running,
            None => TrialStatus::Pending,
        }
    }
}

fn keys(sweep: &Sweep, position: u64, cell: &Cell, seeds: Range<u64>) -> Vec<Key> {
    let key_of = keys_of(cell);
    seeds.map(|index| key_of(sweep.seed_at(position, index))).collect()
}

fn cursors(campaign: &Campaign) -> impl Iterator<Item = Cursor> + Send + Sync + use<> {
    campaign.sweeps().to_vec().into_iter().enumerate().flat_map(|(index, sweep)| {
        let seeds = 0..sweep.seed_count();
        let cursor = move |(position, cell)| Cursor {
            sweep: index,
            position,
            cell,
            seeds: seeds.clone(),
            searched: None,
            tuned: None,
        };
        let cells = sweep.cells();
        cells
            .flat_map(move |(position, cell)| {
                let tuning = sweep.tuning_position(position).map(|position| (position, cell.clone()));
                [(position, cell)].into_iter().chain(tuning)
            })
            .map(cursor)
    })
}
