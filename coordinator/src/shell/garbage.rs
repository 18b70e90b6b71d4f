//! Dropping what no submission uses.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    sync::atomic::Ordering,
};

use latentsweep_common::{CampaignState, DatasetId, Key, Source, StoredCampaign, counted, listed};
use latentsweep_store::{PastSubmission, Store};
use tokio::task::block_in_place;

use crate::{Coordinator, Error, Result, queries::campaigns, scheduler::Scheduler};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Garbage {
    pub submissions: u64,
    pub outcomes: u64,
    pub checkpoints: u64,
    pub datasets: u64,
    /// Sets of the stored files of commands.
    pub files: u64,
}

impl fmt::Display for Garbage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.submissions > 0).then(|| counted(self.submissions, "submission")),
            Some(counted(self.outcomes, "outcome")),
            Some(counted(self.checkpoints, "checkpoint")),
            Some(counted(self.datasets, "dataset")),
            (self.files > 0).then(|| format!("{} of stored files", counted(self.files, "set"))),
        ];
        formatter.write_str(&listed(counts.into_iter().flatten().collect(), "and"))
    }
}

/// What the submissions that stay have, or could come to want.
#[derive(Default)]
struct InUse {
    /// In order.
    keys: Vec<Key>,
    /// Those of `keys` whose campaigns run programs, which may keep files.
    program_keys: BTreeSet<Key>,
    datasets: BTreeSet<DatasetId>,
    /// By campaign, the submissions that have been read.
    sources: HashMap<String, Vec<Source>>,
    /// The coordinator's count of submissions when they were read.
    read_at: Option<u64>,
}

impl InUse {
    async fn add(&mut self, stored: StoredCampaign) -> Result<()> {
        let known = self.sources.entry(stored.name.clone()).or_default();
        if known.contains(&stored.source) {
            return Ok(());
        }
        let grid = campaigns::grid(campaigns::parse(&stored).await?, None).await?;
        block_in_place(|| {
            self.keys.extend((0..grid.len()).map(|slot| grid.key(slot)));
            if grid.campaign().has_commands() {
                self.program_keys.extend((0..grid.len()).map(|slot| grid.key(slot)));
            }
            self.keys.sort();
            self.keys.dedup();
        });
        self.datasets.extend(stored.source.datasets.values());
        known.push(stored.source);
        Ok(())
    }

    fn unused(&self, scheduler: &Scheduler, mut keys: Vec<Key>) -> Vec<Key> {
        keys.retain(|key| self.keys.binary_search(key).is_err() && !scheduler.uses(*key));
        keys
    }
}

impl Coordinator {
    /// A failure after anything was dropped is final, since a client that tried again would count only the rest.
    ///
    /// `before` is in seconds since 1970. The submissions that are older go too, but for each campaign's latest.
    pub(crate) async fn collect_garbage(&self, dry_run: bool, before: Option<u64>) -> Result<Garbage> {
        self.must_serve(None)?;
        let mut garbage = Garbage::default();
        let dropped = self.drop_unused(dry_run, before, &mut garbage).await;
        if !dry_run {
            tracing::info!("`gc` dropped {garbage}");
        }
        match dropped {
            Err(error) if dry_run || garbage == Garbage::default() => return Err(error),
            Err(error) => return Err(Error::Refused(format!("dropped {garbage}, and then {error}"))),
            Ok(()) if dry_run => return Ok(garbage),
            Ok(()) => {}
        }
        // Even if nothing was dropped, since an earlier `gc` may have had no room for this.
        self.writer.compact().await.map_err(|error| {
            Error::Refused(format!(
                "dropped {garbage}, but could not shrink the file: {error}. That takes room for a copy of \
                 what stays, beside it and in TMPDIR; `gc` tries again"
            ))
        })?;
        Ok(garbage)
    }

    /// Holds off the loading of campaigns a page at a time, so that no submission is overtaken or kept waiting long.
    async fn drop_unused(&self, dry_run: bool, before: Option<u64>, garbage: &mut Garbage) -> Result<()> {
        const PAGE: u16 = 1000;
        drop(self.scheduler().await?);
        let _collection = self.collection.lock().await;
        let (expired, mut used) = (self.expired(before).await?, InUse::default());
        self.note_use(&mut used, &expired).await?;
        if !dry_run && !expired.is_empty() {
            self.writer.delete_submissions(&expired).await?;
        }
        garbage.submissions = expired.len() as u64;

        let mut page = self.store().keys_after(None, PAGE).await?;
        while let Some(&last) = page.last() {
            let no_loads = self.loads.write().await;
            self.note_use(&mut used, &expired).await?;
            let keys = used.unused(&*self.scheduler().await?, page);
            if !dry_run {
                self.writer.delete_outcomes(&keys).await?;
            }
            drop(no_loads);
            garbage.outcomes += keys.len() as u64;
            if !dry_run && !keys.is_empty() {
                self.writer.empty_log().await?;
            }
            page = self.store().keys_after(Some(last), PAGE).await?;
        }

        let _no_loads = self.loads.write().await;
        self.note_use(&mut used, &expired).await?;
        let mut scheduler = self.scheduler().await?;
        let checkpoints = used.unused(&scheduler, self.store().checkpoint_keys().await?);
        used.datasets.extend(self.store().catalog().await?.into_values());
        let mut ids = self.store().dataset_ids().await?;
        ids.retain(|id| !used.datasets.contains(id));
        // A trial uploads its files before its outcome names them.
        if used.program_keys.iter().any(|&key| scheduler.is_leased(key)) {
            ids.retain(|id| !id.is_archive());
        }
        if ids.iter().any(DatasetId::is_archive) {
            let kept = self.files_kept_by(Vec::from_iter(used.program_keys.iter().copied())).await?;
            ids.retain(|id| !kept.contains(id));
        }
        if !dry_run {
            for &id in &ids {
                self.writer.delete_dataset(id).await?;
            }
            let failures = used.unused(&scheduler, scheduler.failed().collect());
            self.writer.delete_checkpoints(&checkpoints).await?;
            self.writer.delete_failures(&failures).await?;
            checkpoints.iter().for_each(|&key| scheduler.checkpoint_dropped(key));
            failures.into_iter().for_each(|key| scheduler.forgive(key));
        }
        garbage.checkpoints = checkpoints.len() as u64;
        garbage.files = ids.iter().filter(|id| id.is_archive()).count() as u64;
        garbage.datasets = ids.len() as u64 - garbage.files;
        Ok(())
    }

    async fn files_kept_by(&self, keys: Vec<Key>) -> Result<BTreeSet<DatasetId>> {
        let mut kept = BTreeSet::new();
        for keys in keys.chunks(Store::RECORDS_AT_ONCE) {
            let records = self.store().sift_records(keys).await?.sound;
            kept.extend(records.iter().flat_map(|record| record.attachments.stored_files()));
        }
        Ok(kept)
    }

    /// A submission with no date, or a damaged one, counts as older than any.
    async fn expired(&self, before: Option<u64>) -> Result<Vec<PastSubmission>> {
        let (Some(before), mut expired) = (before, Vec::new()) else { return Ok(Vec::new()) };
        for name in self.store().campaign_names().await? {
            let history = self.store().submissions(Some(&name)).await.map_err(refusal)?;
            let latest = PastSubmission::latest_number(&history);
            expired.extend(history.into_iter().filter(|past| {
                past.number < latest && (past.source.is_none() || past.submitted_at < Some(before))
            }));
        }
        Ok(expired)
    }

    /// Brings `used` up to date with every submission that is not `expired`.
    async fn note_use(&self, used: &mut InUse, expired: &[PastSubmission]) -> Result<()> {
        let now = Some(self.submissions.load(Ordering::SeqCst));
        if std::mem::replace(&mut used.read_at, now) == now {
            return Ok(());
        }
        for listed in self.store().campaigns().await? {
            used.add(listed.campaign.map_err(refusal)?).await.map_err(refusal)?;
            let history = self.store().submissions(Some(&listed.name)).await?;
            let latest = PastSubmission::latest_number(&history);
            for past in history.into_iter().filter(|past| past.number < latest && !expired.contains(past)) {
                let (label, name) = (past.label(), past.name);
                let unreadable = || refusal(format!("{label:?} cannot be read; `gc --before DATE` drops it"));
                let source = past.source.ok_or_else(unreadable)?;
                let stored = StoredCampaign { name, source, state: CampaignState::Active, min_numerics: 0 };
                used.add(stored).await.map_err(|_| unreadable())?;
            }
        }
        Ok(())
    }
}

fn refusal(unreadable: impl fmt::Display) -> Error {
    Error::Refused(format!("`gc` cannot tell which outcomes are in use, since {unreadable}"))
}
