//! A report reads a whole campaign, so reports are made one at a time, for whoever asks, and kept.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use latentsweep_common::{CampaignState, StoredCampaign};
use latentsweep_report::CampaignReport;
use latentsweep_store::Store;
use tokio::{
    runtime::Handle,
    sync::OwnedMutexGuard,
    task::{JoinHandle, spawn_blocking},
};

use crate::{CampaignStatus, Result, read_report};

const KEPT: usize = 8;
/// A report rests for this many times what it took, so that a page left open costs a fifth of a core at most.
const REST_FACTOR: u32 = 4;
const SHORTEST_REST: Duration = Duration::from_secs(2);
/// How long a page waits for a report, which spares small campaigns an empty first look.
const GLANCE: Duration = Duration::from_millis(200);

/// What a report depends on, as far as the scheduler can tell.
#[derive(Clone, PartialEq)]
pub(crate) struct Revision {
    stored: Arc<StoredCampaign>,
    /// How the store knows this grid, as `NAME` or `NAME@N`.
    pub(super) reference: String,
    total: u64,
    failed: u64,
    pub(super) done: u64,
}

pub(crate) struct Edition {
    pub(super) revision: Revision,
    pub(super) report: Result<CampaignReport>,
    rests_until: Instant,
}

pub(super) struct Reports {
    store: Store,
    /// The most recently wanted comes first.
    editions: Mutex<VecDeque<Arc<Edition>>>,
    reading: Arc<tokio::sync::Mutex<()>>,
    /// Held while a figure is drawn.
    pub(super) drawing: Arc<tokio::sync::Mutex<()>>,
}

impl Revision {
    pub(super) fn new(stored: &StoredCampaign, reference: String, status: &CampaignStatus) -> Self {
        // Pausing changes no result.
        let stored = Arc::new(StoredCampaign { state: CampaignState::Active, ..stored.clone() });
        Self { stored, reference, total: status.total, failed: status.failed, done: status.done }
    }
}

impl Edition {
    fn answers(&self, revision: &Revision) -> bool {
        self.revision == *revision && self.report.is_ok()
    }
}

impl Reports {
    pub(super) fn new(store: Store) -> Self {
        Self { store, editions: Mutex::default(), reading: Arc::default(), drawing: Arc::default() }
    }

    /// The latest edition, if there is one yet. Starts another if one is due and none is being made.
    pub(super) async fn glance(self: &Arc<Self>, revision: &Revision) -> Option<Arc<Edition>> {
        if let Ok(turn) = Arc::clone(&self.reading).try_lock_owned() {
            let is_due = |old: Arc<Edition>| {
                let has_just_ended =
                    revision.done + revision.failed == revision.total && old.revision != *revision;
                has_just_ended || (!old.answers(revision) && Instant::now() >= old.rests_until)
            };
            if self.latest(revision).is_none_or(is_due) {
                tokio::time::timeout(GLANCE, self.make(revision.clone(), turn)).await.ok();
            }
        }
        self.latest(revision)
    }

    /// An edition of this very revision, however long that takes.
    pub(super) async fn current(self: &Arc<Self>, revision: &Revision) -> Result<Arc<Edition>> {
        let turn = Arc::clone(&self.reading).lock_owned().await;
        match self.latest(revision).filter(|edition| edition.answers(revision)) {
            Some(edition) => Ok(edition),
            None => Ok(self.make(revision.clone(), turn).await?),
        }
    }

    /// The latest edition of the same campaign.
    pub(super) fn latest(&self, revision: &Revision) -> Option<Arc<Edition>> {
        let mut editions = self.editions();
        let index = editions.iter().position(|kept| kept.revision.stored.name == revision.stored.name)?;
        let edition = editions.remove(index)?;
        editions.push_front(Arc::clone(&edition));
        Some(edition)
    }

    fn make(self: &Arc<Self>, revision: Revision, turn: OwnedMutexGuard<()>) -> JoinHandle<Arc<Edition>> {
        let reports = Arc::clone(self);
        // The reader computes between its reads, and must not hold up the threads that answer workers.
        spawn_blocking(move || {
            let (_turn, started, name) = (turn, Instant::now(), revision.stored.name.clone());
            let report = Handle::current().block_on(read_report(&reports.store, &revision.reference));
            let cost = started.elapsed();
            tracing::debug!(campaign = name, seconds = cost.as_secs_f64(), "made a report for the dashboard");
            let rests_until = Instant::now() + SHORTEST_REST.max(cost * REST_FACTOR);
            let edition = Arc::new(Edition { revision, report, rests_until });
            let mut editions = reports.editions();
            editions.retain(|kept| kept.revision.stored.name != name);
            editions.push_front(Arc::clone(&edition));
            editions.truncate(KEPT);
            edition
        })
    }

    fn editions(&self) -> MutexGuard<'_, VecDeque<Arc<Edition>>> {
        self.editions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
