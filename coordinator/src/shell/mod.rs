//! The asynchronous shell around the scheduler: it holds the store's lock, keeps time and stores failures.

mod admin;
mod counters;
mod garbage;
mod loading;
mod recorder;
mod redo;
mod turns;

use std::{
    collections::BTreeSet,
    convert::Infallible,
    sync::{Arc, Weak, atomic::AtomicU64},
    time::{Duration, Instant},
};

use latentsweep_common::{CampaignState, StoredCampaign};
use latentsweep_proto::Backoff;
use latentsweep_store::{Hold, Location, Store, StoreError, Writer};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, RwLock, watch};

pub(crate) use self::{admin::status_of, counters::Counters};
pub use self::{
    admin::{Action, Restoration, Submission, Submitted},
    garbage::Garbage,
    redo::Redo,
};
use self::{recorder::Recorder, turns::Turns};
use crate::{Error, Policy, Result, Shard, scheduler::Scheduler};

const TICK: Duration = Duration::from_millis(100);
/// A longer gap between ticks means that the coordinator was busy or suspended. It does not count against
/// workers, which could not have been heard in it.
const LONGEST_TICK: Duration = Duration::from_millis(300);
const STORE_VISIT: Duration = Duration::from_secs(1);
/// A worker's longest back-off, twice over, and a second to connect.
const GRACE: Duration = Backoff::LONGEST.saturating_mul(2).saturating_add(Duration::from_secs(1));

#[derive(Clone, Debug)]
pub struct Config {
    pub location: Location,
    pub hold: Hold,
    pub policy: Policy,
    /// Serve this campaign alone, and leave the store's others as they are.
    pub only: Option<String>,
    /// Train and count only these of its trials. The store still gets the whole campaign.
    pub shard: Option<Shard>,
    /// Whether workers of an earlier coordinator may come back with trials in hand.
    pub expects_workers: bool,
    /// Wait for a PostgreSQL store that is locked or down, instead of giving up at the start.
    pub stands_by: bool,
}

impl Config {
    /// A coordinator that only serves one command's change to a store reads just the campaigns that it names.
    fn has_workers(&self) -> bool {
        self.expects_workers || self.only.is_some()
    }
}

/// A coordinator, as its request handlers share it.
pub struct Coordinator {
    pub(crate) config: Config,
    pub(crate) writer: Writer,
    recorder: Recorder,
    pub(crate) counters: Counters,
    /// The scheduler, or why there is none.
    scheduler: Mutex<Result<Scheduler>>,
    active: watch::Sender<bool>,
    turns: Turns,
    /// Shared while campaigns are read and installed, so that `gc` drops no outcome that one of them has counted.
    loads: RwLock<()>,
    /// Held throughout a `gc`, which relies on the campaigns submitted meanwhile not being retired.
    collection: Mutex<()>,
    /// Counts the additions to any history, so that a `gc` can tell when to read it again.
    submissions: AtomicU64,
}

impl Coordinator {
    /// Opens the store. Unless it may stand by, it is active on return.
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        let writer = Writer::with_hold(&config.location, config.hold)
            .await
            .map_err(|error| Error::from_store(&config.location, error))?;
        let coordinator = Arc::new(Self {
            writer,
            recorder: Recorder::default(),
            counters: Counters::default(),
            scheduler: Mutex::new(Err(Error::Unavailable("the coordinator is starting".into()))),
            active: watch::Sender::new(false),
            turns: Turns::default(),
            loads: RwLock::default(),
            collection: Mutex::default(),
            submissions: AtomicU64::default(),
            config,
        });
        tokio::spawn(keep_claim_alive(Arc::downgrade(&coordinator)));
        if !coordinator.config.stands_by
            && let Err(error) = coordinator.take_over().await
        {
            coordinator.close().await;
            return Err(error);
        }
        Ok(coordinator)
    }

    /// Keeps the coordinator active for as long as it is polled. Returns only if the store is the wrong one.
    pub async fn supervise(self: &Arc<Self>) -> Error {
        loop {
            if self.is_active() {
                let Err(cause) = self.keep_time().await;
                tracing::error!("{cause}; reloading, while workers hold their outcomes");
                self.step_down(cause).await;
            }
            if let Err(error) = self.wait_to_take_over().await {
                return error;
            }
        }
    }

    /// Releases the store. Call it once `supervise` and the listeners have stopped.
    pub async fn close(&self) {
        // Without its summary, a campaign is only counted again.
        self.retire_campaigns().await.ok();
        self.writer.close().await;
    }

    pub(crate) fn store(&self) -> &Store {
        self.writer.store()
    }

    pub(crate) fn is_active(&self) -> bool {
        *self.active.borrow()
    }

    pub(crate) fn watch_active(&self) -> watch::Receiver<bool> {
        self.active.subscribe()
    }

    /// The scheduler, unless a write has failed since it was loaded and it may disagree with the store.
    pub(crate) async fn scheduler(&self) -> Result<MappedMutexGuard<'_, Scheduler>> {
        let guard = MutexGuard::try_map(self.scheduler.lock().await, |scheduler| scheduler.as_mut().ok());
        match guard {
            Ok(scheduler) if self.writer.is_claimed() => Ok(scheduler),
            Ok(_) => Err(StoreError::Unclaimed.into()),
            Err(absent) => Err(absent.as_ref().err().cloned().unwrap_or(StoreError::Unclaimed.into())),
        }
    }

    pub(crate) async fn store_failures(&self, scheduler: &mut Scheduler) -> Result<()> {
        let failures = scheduler.take_failures();
        if failures.is_empty() {
            return Ok(());
        }
        self.writer.add_failures(&failures).await?;
        for stored in scheduler.failing_from_the_start(&failures) {
            // A user who is changing the campaign at this moment has the last word.
            let Some(_turn) = self.turns.try_take(&stored.name) else { continue };
            tracing::warn!(campaign = stored.name, "paused a campaign, since its first trials all failed");
            let stored = StoredCampaign { state: CampaignState::Paused, ..stored };
            self.writer.put_campaign(&stored).await?;
            scheduler.amend(stored);
        }
        Ok(())
    }

    /// Runs the scheduler's clock until a write fails.
    async fn keep_time(self: &Arc<Self>) -> Result<Infallible> {
        let (mut ticked_at, mut published_at) = (Instant::now(), Instant::now());
        let mut published = BTreeSet::new();
        loop {
            tokio::time::sleep(TICK).await;
            let mut scheduler = self.scheduler().await?;
            self.recorder.waiting_workers().into_iter().for_each(|id| scheduler.keep_waiting(id));
            scheduler.advance(std::mem::replace(&mut ticked_at, Instant::now()).elapsed().min(LONGEST_TICK));
            self.store_failures(&mut scheduler).await?;
            if published_at.elapsed() >= STORE_VISIT {
                published_at = Instant::now();
                let running = scheduler.running();
                drop(scheduler);
                let keys = (running != published).then(|| Vec::from_iter(running.iter().copied()));
                // Detached, since a stop that cut a write short would lose the claim and not end it.
                let this = Arc::clone(self);
                let visit = async move {
                    if let Some(keys) = keys {
                        this.writer.publish_running(&keys).await?;
                    }
                    this.retire_campaigns().await
                };
                tokio::spawn(visit).await??;
                published = running;
            }
        }
    }

    async fn wait_to_take_over(&self) -> Result<()> {
        let mut last_reason = String::new();
        loop {
            let reason = match self.take_over().await {
                Ok(()) => return Ok(()),
                Err(error @ Error::BadStore(_)) => return Err(error),
                Err(Error::Refused(_)) => format!("standing by, as another holds {}", self.config.location),
                Err(error) => format!("waiting for its store: {error}"),
            };
            if reason != last_reason {
                tracing::warn!("the coordinator is {reason}");
                self.step_down(Error::Unavailable(format!("the coordinator is {reason}"))).await;
                last_reason = reason;
            }
            tokio::time::sleep(STORE_VISIT / 2).await;
        }
    }

    async fn take_over(&self) -> Result<()> {
        let Config { location, policy, expects_workers, .. } = &self.config;
        let silence = policy.lease.max(3 * STORE_VISIT);
        let epoch = self.writer.claim(silence).await.map_err(|error| Error::from_store(location, error))?;
        // Requests wait here for the load, which is sooner than a refusal would bring them back.
        let mut slot = self.scheduler.lock().await;
        let mut scheduler = loading::scheduler(self.store(), &self.config).await?;
        if *expects_workers {
            scheduler.allow_grace(GRACE.min(policy.lease));
        }
        scheduler.unreadable().for_each(|reason| tracing::warn!("{reason}"));
        *slot = Ok(scheduler);
        self.active.send_replace(true);
        tracing::info!(store = %location, epoch, "the coordinator is active");
        Ok(())
    }

    async fn step_down(&self, cause: Error) {
        self.active.send_replace(false);
        *self.scheduler.lock().await = Err(cause);
    }
}

/// A task of its own, so that no long load or request can cost the coordinator its lock.
async fn keep_claim_alive(coordinator: Weak<Coordinator>) {
    loop {
        tokio::time::sleep(STORE_VISIT).await;
        let Some(coordinator) = coordinator.upgrade() else { return };
        if coordinator.writer.is_claimed()
            && let Err(error) = coordinator.writer.keep_alive().await
            // Whoever took the claim away, by closing it or by a failed write, reports that.
            && !matches!(error, StoreError::Unclaimed)
        {
            tracing::warn!("{}: {error}", coordinator.config.location);
        }
    }
}
