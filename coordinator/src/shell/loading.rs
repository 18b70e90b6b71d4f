//! Bringing campaigns from the store into the scheduler, and retiring them from it.

use std::sync::{
    Arc,
    mpsc::{Receiver, TryRecvError},
};

use latentsweep_common::{Campaign, Key, Outcome, Record, StoredCampaign};
use latentsweep_store::Store;
use tokio::task::spawn_blocking;

use super::{Config, Coordinator};
use crate::{
    Error, Result,
    queries::campaigns::{self, Entry},
    scheduler::{Demand, Scheduler, SlotStatus},
};

/// A campaign that was read while the scheduler went on working, and the outcomes that have arrived since.
pub(super) struct Loaded {
    pub(super) demand: Demand,
    missed: Receiver<(Key, Outcome, Option<Record>)>,
}

/// Builds a scheduler from what the store holds.
pub(super) async fn scheduler(store: &Store, config: &Config) -> Result<Scheduler> {
    let checkpoints = store.checkpoint_keys().await?.into_iter().collect();
    let mut scheduler = Scheduler::new(config.policy.clone(), store.failures().await?, checkpoints);
    let entries = match &config.only {
        None => campaigns::entries(store).await?,
        Some(name) => match campaigns::latest(store, name).await {
            // `run` is about to submit it.
            Err(Error::NotFound(_) | Error::Invalid(_)) => Vec::new(),
            stored => vec![Entry::Live(stored?)],
        },
    };
    for entry in entries {
        match entry {
            Entry::Live(stored) if config.has_workers() => {
                let name = stored.name.clone();
                match campaigns::expand(store, stored, config.shard).await {
                    Err(Error::Invalid(reason)) => scheduler.add_unreadable(name, reason),
                    demand => drop(scheduler.install(demand?)),
                }
            }
            Entry::Live(_) => {}
            Entry::Retired(retired) => scheduler.add_retired(retired),
            Entry::Damaged { name, reason } => scheduler.add_unreadable(name, reason),
        }
    }
    Ok(scheduler)
}

impl Coordinator {
    /// Hold `self.loads` from here until the campaign is installed.
    pub(super) async fn load(&self, stored: StoredCampaign, campaign: Arc<Campaign>) -> Result<Loaded> {
        let grid = campaigns::grid(campaign, self.config.shard).await?;
        let missed = self.scheduler().await?.follow_outcomes();
        Ok(Loaded { demand: campaigns::demand(self.store(), stored, grid).await?, missed })
    }

    pub(super) async fn install(&self, mut loaded: Loaded) -> Result<()> {
        loop {
            let mut scheduler = self.scheduler().await?;
            if loaded.catch_up() {
                drop_aside(scheduler.install(loaded.demand));
                return Ok(());
            }
            drop(scheduler);
            let stored = loaded.demand.stored;
            let campaign = campaigns::parse(&stored).await?;
            loaded = self.load(stored, campaign).await?;
        }
    }

    /// Counts the trials of a campaign that is retired, or that was left in the store. Hold its turn.
    pub(super) async fn revive(&self, name: &str) -> Result<()> {
        let _loading = self.loads.read().await;
        // Another `run` may have given the stored campaign a grid of its own.
        let own = self.scheduler().await?.stored(name).filter(|_| self.config.only.is_some()).cloned();
        let stored = match own {
            Some(own) => own,
            None => campaigns::latest(self.store(), name).await?,
        };
        let campaign = campaigns::parse(&stored).await?;
        self.install(self.load(stored, campaign).await?).await
    }

    /// Retires what is finished or cancelled, and stores its summary.
    pub(super) async fn retire_campaigns(&self) -> Result<()> {
        // A shard's counts are not those of its campaign.
        let (Ok(_no_collection), None) = (self.collection.try_lock(), self.config.shard) else {
            return Ok(());
        };
        let mut scheduler = self.scheduler().await?;
        let turns: Vec<_> = scheduler.retirable().filter_map(|name| self.turns.try_take(name)).collect();
        let mut summaries = Vec::new();
        for turn in &turns {
            drop_aside(scheduler.retire(&turn.name));
            summaries.extend(
                scheduler.retired(&turn.name).map(|retired| (retired.stored.clone(), retired.summary())),
            );
        }
        drop(scheduler);
        if !summaries.is_empty() {
            self.writer.put_summaries(&summaries).await?;
        }
        Ok(())
    }
}

impl Loaded {
    /// False if the scheduler has been replaced, so that some outcomes may have passed unseen.
    fn catch_up(&mut self) -> bool {
        loop {
            match self.missed.try_recv() {
                Ok((key, outcome, record)) => {
                    if let Some(slot) = self.demand.grid.find(key) {
                        self.demand.settle(slot, &outcome, record.as_ref(), |_| SlotStatus::Pending);
                    }
                }
                Err(end) => return end == TryRecvError::Empty,
            }
        }
    }
}

/// Freeing millions of trials takes too long to do while the scheduler is locked.
pub(super) fn drop_aside(demand: Option<Demand>) {
    if let Some(demand) = demand {
        spawn_blocking(move || drop(demand));
    }
}
