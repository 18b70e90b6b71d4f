//! Dropping what no campaign uses.

use latentsweep_common::{DatasetId, Key};

use crate::{Coordinator, Result, scheduler::Scheduler};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Garbage {
    pub outcomes: u64,
    pub checkpoints: u64,
    pub datasets: u64,
}

impl Coordinator {
    /// Locks the scheduler a page at a time, so that workers are still heard and no submission is overtaken.
    pub(crate) async fn collect_garbage(&self, dry_run: bool) -> Result<Garbage> {
        const PAGE: u16 = 4000;
        self.must_serve(None)?;
        let unused = |scheduler: &Scheduler, mut keys: Vec<Key>| {
            keys.retain(|&key| !scheduler.uses(key));
            keys
        };
        let mut garbage = Garbage::default();
        let mut page = self.store().keys_after(None, PAGE).await?;
        while let Some(&last) = page.last() {
            let scheduler = self.scheduler().await?;
            let keys = unused(&scheduler, page);
            garbage.outcomes += keys.len() as u64;
            if !dry_run {
                self.writer.delete_outcomes(&keys).await?;
            }
            page = self.store().keys_after(Some(last), PAGE).await?;
        }

        let mut scheduler = self.scheduler().await?;
        let checkpoints = unused(&scheduler, self.store().checkpoint_keys().await?);
        garbage.checkpoints = checkpoints.len() as u64;
        let datasets = self.unused_datasets(&scheduler).await?;
        garbage.datasets = datasets.len() as u64;
        if !dry_run {
            for id in datasets {
                self.writer.delete_dataset(id).await?;
            }
            let failures = unused(&scheduler, scheduler.failed().collect());
            self.writer.delete_checkpoints(&checkpoints).await?;
            self.writer.delete_failures(&failures).await?;
            checkpoints.into_iter().for_each(|key| scheduler.checkpoint_dropped(key));
            failures.into_iter().for_each(|key| scheduler.forgive(key));
            drop(scheduler);
            if garbage != Garbage::default() {
                self.writer.compact().await?;
            }
        }
        Ok(garbage)
    }

    async fn unused_datasets(&self, scheduler: &Scheduler) -> Result<Vec<DatasetId>> {
        let mut used: Vec<_> = self.store().catalog().await?.into_values().collect();
        let demands = scheduler.names().filter_map(|name| scheduler.demand(name));
        used.extend(demands.flat_map(|demand| demand.stored.source.datasets.values()));
        Ok(self.store().dataset_ids().await?.into_iter().filter(|id| !used.contains(id)).collect())
    }
}
