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
    Campaign, Cell, Key, LOSS, Metrics, Outcome, Record, Source, StoredCampaign, Sweep, TrialStatus, keys_of,
};
use latentsweep_statistics::{Conclusion, Group, Known, Tuned, Wanted, ranked_value};
use latentsweep_store::Store;

use super::{
    campaigns,
    remarks::Remarks,
    searches::{with_facts, with_records},
};
use crate::Result;

/// A larger page would have more keys on each of the store's own pages, but an export should stay within 50 MB.
const PAGE: usize = 4000;
/// A cell takes several times the memory of a trial.
const CELLS_IN_A_PAGE: usize = 1000;
/// The lookups of one page that run side by side.
const LOOKUPS: usize = 2;

/// One trial of a campaign, with its status.
pub(crate) struct ListedTrial {
    /// An index into the campaign's sweeps.
    pub(crate) sweep: usize,
    /// That of its cell in the sweep.
    pub(crate) position: u64,
    pub(crate) cell: Arc<Cell>,
    pub(crate) seed: u64,
    pub(crate) key: Key,
    pub(crate) status: TrialStatus,
    pub(crate) metrics: Metrics,
    pub(crate) tuned: Option<Tuned>,
    /// `None` also where it would take reading the record.
    pub(crate) last_loss: Option<f32>,
}

impl ListedTrial {
    /// A candidate shows the value by which it was ranked. A built-in trial reports no metric, and gets its last loss.
    fn add_ranked_value(&mut self, sweep: &Sweep, record: &Record) {
        let is_due = sweep.is_tuning_position(self.position) || self.metrics.is_empty();
        let ranked = sweep.objective().map(|objective| objective.metric.as_str());
        let Some(metric) = ranked.or(self.cell.trainer.is_built_in().then_some(LOSS)).filter(|_| is_due)
        else {
            return;
        };
        let value =
            ranked_value(record, metric, self.cell.max_samples, sweep.cell(self.position).max_samples);
        self.metrics = Metrics::new(value.map(|value| (metric, value))).unwrap_or_default();
    }
}

/// How far the reader has come through one cell.
struct Cursor {
    sweep: usize,
    position: u64,
    cell: Arc<Cell>,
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
        let (mut page, mut unread, mut cells) = (Vec::new(), Vec::new(), 0);
        while page.len() < PAGE
            && cells < CELLS_IN_A_PAGE
            && let Some(mut cursor) = self.next_cursor().await?
        {
            cells += usize::from(!cursor.seeds.is_empty());
            let Cursor { sweep, position, tuned, .. } = cursor;
            let key_of = keys_of(&cursor.cell);
            for index in cursor.seeds.by_ref().take(PAGE - page.len()) {
                let seed = self.campaign.sweeps()[sweep].seed_at(position, index);
                let (key, cell) = (key_of(seed), Arc::clone(&cursor.cell));
                let (status, metrics) = (TrialStatus::Pending, Metrics::default());
                let mut listed =
                    ListedTrial { sweep, position, cell, seed, key, status, metrics, tuned, last_loss: None };
                match &cursor.searched {
                    Some(seen) => self.judge(&mut listed, seen.get(index as usize).and_then(Option::as_ref)),
                    None => unread.push((key, page.len())),
                }
                page.push(listed);
            }
            self.current = Some(cursor).filter(|cursor| !cursor.seeds.is_empty());
        }
        self.read_outcomes(&mut page, unread).await?;
        self.read_reports(&mut page).await?;
        Ok(Some(page).filter(|page| !page.is_empty()))
    }

    /// `unread` has the keys to look up, each with its index in the page.
    async fn read_outcomes(&mut self, page: &mut [ListedTrial], mut unread: Vec<(Key, usize)>) -> Result<()> {
        unread.sort_unstable();
        let look_up = |part: &[(Key, usize)]| {
            let (store, keys) = (self.store.clone(), Vec::from_iter(part.iter().map(|&(key, _)| key)));
            tokio::spawn(async move { store.outcomes_unless_damaged(&keys).await })
        };
        let parts = unread.chunks(PAGE / LOOKUPS);
        for (lookup, part) in parts.clone().map(look_up).collect::<Vec<_>>().into_iter().zip(parts) {
            let outcomes = lookup.await??;
            for (key, index) in part {
                let (found, listed) =
                    (outcomes.get(key).filter(|(outcome, _)| self.accepts(outcome)), &mut page[*index]);
                self.judge(listed, found.map(|(outcome, _)| outcome));
                // The stored loss is the last under the budget at which the trial stopped.
                let is_last =
                    |(outcome, _): &&(Outcome, _)| outcome.fact.samples() == listed.cell.max_samples;
                listed.last_loss = found.filter(is_last).and_then(|&(_, loss)| loss);
            }
        }
        Ok(())
    }

    /// Completes the findings of users' programs from their records, which hold what they reported.
    async fn read_reports(&mut self, page: &mut [ListedTrial]) -> Result<()> {
        let sweeps = self.campaign.sweeps();
        let mut sharers: HashMap<Key, Vec<&mut ListedTrial>> = HashMap::new();
        let mut keys = Vec::new();
        for listed in page.iter_mut().filter(|listed| listed.status.samples().is_some()) {
            let has_loss =
                !listed.cell.has_threshold() && matches!(listed.status, TrialStatus::Exhausted { .. });
            if has_loss || sweeps[listed.sweep].objective().is_some() || !listed.cell.trainer.is_built_in() {
                keys.push(listed.key);
                sharers.entry(listed.key).or_default().push(listed);
            }
        }
        let complete = |key, record: Record| {
            for listed in sharers.remove(&key).unwrap_or_default() {
                let Some(finding) = record.finding(listed.cell.max_samples) else { continue };
                self.remarks.add(&record, &finding);
                listed.last_loss = finding.status.samples().and_then(|samples| record.last_loss(samples));
                (listed.status, listed.metrics) = (finding.status, finding.metrics);
                listed.add_ranked_value(&sweeps[listed.sweep], &record);
            }
        };
        Ok(self.store.visit_records(&keys, complete).await?)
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
                cell: Arc::new(Cell { max_samples: budget, ..cell }),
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
        let mut known = if Known::needs_record(sweep) {
            with_records(&self.store, keys, &self.campaign).await?
        } else {
            let outcomes = self.store.outcomes_unless_damaged(keys).await?;
            with_facts(outcomes.into_iter().map(|(key, (outcome, _))| (key, outcome)))
        };
        known.retain(|_, (_, outcome)| self.accepts(outcome));
        Ok(known)
    }

    fn accepts(&self, outcome: &Outcome) -> bool {
        outcome.numerics >= self.stored.min_numerics
    }

    /// Gives a trial the status and the metrics that its outcome has under its budget.
    fn judge(&mut self, listed: &mut ListedTrial, outcome: Option<&Outcome>) {
        let budget = listed.cell.max_samples;
        listed.metrics = outcome.map(|outcome| outcome.metrics_within(budget)).unwrap_or_default();
        listed.status =
            match outcome.and_then(|outcome| Some((outcome.fact.finding(budget)?, outcome.numerics))) {
                _ if listed.tuned == Some(Tuned::Open) => TrialStatus::Pending,
                Some((finding, numerics)) => {
                    self.numerics.insert(numerics);
                    finding
                }
                None if self.failures.contains_key(&listed.key) => TrialStatus::Failed,
                None if self.running.contains(&listed.key) => TrialStatus::Running,
                None => TrialStatus::Pending,
            };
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
            cell: Arc::new(cell),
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
