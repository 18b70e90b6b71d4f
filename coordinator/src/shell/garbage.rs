//! Dropping what no campaign uses.

use std::fmt;

use latentsweep_common::{DatasetId, Key, counted};

use crate::{Coordinator, Error, Result, scheduler::Scheduler};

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

    /// Locks the scheduler a page at a time, so that workers are still heard and no submission is overtaken.
    async fn drop_unused(&self, dry_run: bool, garbage: &mut Garbage) -> Result<()> {
        const PAGE: u16 = 1000;
        let unused = |scheduler: &Scheduler, mut keys: Vec<Key>| {
            keys.retain(|&key| !scheduler.uses(key));
            keys
        };
        let mut page = self.store().keys_after(None, PAGE).await?;
        while let Some(&last) = page.last() {
            let scheduler = self.scheduler().await?;
            let keys = unused(&scheduler, page);
            if !dry_run {
                self.writer.delete_outcomes(&keys).await?;
            }
            drop(scheduler);
            garbage.outcomes += keys.len() as u64;
            if !dry_run && !keys.is_empty() {
                self.writer.empty_log().await?;
            }
            page = self.store().keys_after(Some(last), PAGE).await?;
        }

        let mut scheduler = self.scheduler().await?;
        let checkpoints = unused(&scheduler, self.store().checkpoint_keys().await?);
        let datasets = self.unused_datasets(&scheduler).await?;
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

    async fn unused_datasets(&self, scheduler: &Scheduler) -> Result<Vec<DatasetId>> {
        let mut used: Vec<_> = self.store().catalog().await?.into_values().collect();
        let demands = scheduler.names().filter_map(|name| scheduler.demand(name));
        used.extend(demands.flat_map(|demand| demand.stored.source.datasets.values()));
        Ok(self.store().dataset_ids().await?.into_iter().filter(|id| !used.contains(id)).collect())
    }
}
