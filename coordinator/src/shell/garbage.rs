//! Dropping what no campaign uses.

use std::fmt;

use latentsweep_common::{DatasetId, Key, StoredCampaign, counted};
use tokio::task::block_in_place;

use crate::{Coordinator, Error, Result, queries::campaigns, scheduler::Scheduler};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Garbage {
    pub outcomes: u64,
    pub checkpoints: u64,
    pub datasets: u64,
}

impl fmt::Display for Garbage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (outcomes, checkpoints) =
            (counted(self.outcomes, "outcome"), counted(self.checkpoints, "checkpoint"));
        write!(formatter, "{outcomes}, {checkpoints} and {}", counted(self.datasets, "dataset"))
    }
}

impl Coordinator {
    /// A failure after anything was dropped is final, since a client that tried again would count only the rest.
    pub(crate) async fn collect_garbage(&self, dry_run: bool) -> Result<Garbage> {
        self.must_serve(None)?;
        let mut garbage = Garbage::default();
        match self.drop_unused(dry_run, &mut garbage).await {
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
    async fn drop_unused(&self, dry_run: bool, garbage: &mut Garbage) -> Result<()> {
        const PAGE: u16 = 1000;
        drop(self.scheduler().await?);
        let _collection = self.collection.lock().await;
        let used = self.used_keys().await?;
        let unused = |scheduler: &Scheduler, mut keys: Vec<Key>| {
            keys.retain(|key| used.binary_search(key).is_err() && !scheduler.uses(*key));
            keys
        };
        let mut page = self.store().keys_after(None, PAGE).await?;
        while let Some(&last) = page.last() {
            let no_loads = self.loads.write().await;
            let keys = unused(&*self.scheduler().await?, page);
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
        let mut scheduler = self.scheduler().await?;
        let checkpoints = unused(&scheduler, self.store().checkpoint_keys().await?);
        let datasets = self.unused_datasets().await?;
        if !dry_run {
            for &id in &datasets {
                self.writer.delete_dataset(id).await?;
            }
            let failures = unused(&scheduler, scheduler.failed().collect());
            self.writer.delete_checkpoints(&checkpoints).await?;
            self.writer.delete_failures(&failures).await?;
            checkpoints.iter().for_each(|&key| scheduler.checkpoint_dropped(key));
            failures.into_iter().for_each(|key| scheduler.forgive(key));
        }
        (garbage.checkpoints, garbage.datasets) = (checkpoints.len() as u64, datasets.len() as u64);
        Ok(())
    }

    /// In order, every trial that a stored campaign has or could come to want. The scheduler knows only some of them.
    async fn used_keys(&self) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for stored in self.stored_campaigns().await? {
            let campaign = campaigns::parse(&stored).await.map_err(refusal)?;
            let grid = campaigns::grid(campaign, None).await?;
            block_in_place(|| keys.extend((0..grid.len()).map(|slot| grid.key(slot))));
        }
        block_in_place(|| keys.sort());
        Ok(keys)
    }

    async fn stored_campaigns(&self) -> Result<Vec<StoredCampaign>> {
        self.store().campaigns().await?.into_iter().map(|listed| listed.campaign.map_err(refusal)).collect()
    }

    async fn unused_datasets(&self) -> Result<Vec<DatasetId>> {
        let mut used: Vec<_> = self.store().catalog().await?.into_values().collect();
        used.extend(self.stored_campaigns().await?.iter().flat_map(|stored| stored.source.datasets.values()));
        Ok(self.store().dataset_ids().await?.into_iter().filter(|id| !used.contains(id)).collect())
    }
}

fn refusal(unreadable: impl fmt::Display) -> Error {
    Error::Refused(format!("`gc` cannot tell which outcomes are in use, since {unreadable}"))
}
