//! A campaign that is finished or cancelled is retired: only its counts are kept, so that it costs the others nothing.

use latentsweep_common::{CampaignState, Key, NUMERICS, StoredCampaign};
use serde::{Deserialize, Serialize};

use super::{CampaignStatus, Demand, Failure, Scheduler, SlotStatus};

/// The counts of a cancelled campaign do not follow what other campaigns go on to compute.
pub(crate) struct Retired {
    pub(crate) stored: StoredCampaign,
    summary: Summary,
}

/// What the store keeps of a retired campaign, so that the next start need not expand it.
#[derive(Serialize, Deserialize)]
struct Summary {
    /// A release with other numerics counts again.
    numerics: u32,
    priority: u32,
    total: u64,
    done: u64,
    failures: Vec<Failure>,
    #[serde(skip)]
    found_stored: u64,
}

impl Retired {
    /// `None` unless `summary` is what [`Retired::summary`] gave in a release like this one.
    pub(crate) fn from_summary(stored: &StoredCampaign, summary: &str) -> Option<Self> {
        let summary = serde_json::from_str::<Summary>(summary).ok()?;
        (summary.numerics == NUMERICS).then(|| Self { stored: stored.clone(), summary })
    }

    pub(crate) fn summary(&self) -> String {
        serde_json::json!(self.summary).to_string()
    }

    pub(crate) fn status(&self) -> CampaignStatus {
        let Summary { priority, total, done, found_stored, .. } = self.summary;
        let failed = self.failures().len() as u64;
        CampaignStatus {
            priority,
            total,
            done,
            pending: total.saturating_sub(done + failed),
            failed,
            found_stored,
            ..CampaignStatus::empty(&self.stored.name, self.stored.state)
        }
    }

    pub(crate) fn failures(&self) -> &[Failure] {
        &self.summary.failures
    }
}

impl Scheduler {
    /// The campaigns that can get no more work until they are submitted again.
    ///
    /// A cancelled one waits until its trials have been saved, including those that workers may yet come back with.
    pub(crate) fn retirable(&self) -> impl Iterator<Item = &str> {
        let is_over = |demand: &Demand| {
            let has_stopped = demand.count(SlotStatus::Running) == 0 && self.now >= self.grace_ends;
            demand.count(SlotStatus::Done) == demand.total()
                || (demand.stored.state == CampaignState::Cancelled && has_stopped)
        };
        self.campaigns.iter().filter(move |(_, share)| is_over(&share.demand)).map(|(name, _)| name.as_str())
    }

    /// Returns the campaign's trials, which are slow to drop.
    pub(crate) fn retire(&mut self, name: &str) -> Option<Demand> {
        let demand = self.campaigns.remove(name)?.demand;
        let CampaignStatus { priority, total, done, found_stored, .. } = demand.status(&[]);
        let failures = demand.failures(&self.failures).collect();
        let summary = Summary { numerics: NUMERICS, priority, total, done, failures, found_stored };
        self.add_retired(Retired { stored: demand.stored.clone(), summary });
        Some(demand)
    }

    pub(crate) fn add_retired(&mut self, retired: Retired) {
        self.retired.insert(retired.stored.name.clone(), retired);
    }

    /// Takes in failures that the store holds already.
    pub(crate) fn add_stored_failures(&mut self, failures: Vec<(Key, String)>) {
        for (key, text) in failures {
            self.failures.entry(key).or_insert(text);
            self.mark(key, SlotStatus::Failed);
        }
    }

    pub(crate) fn is_leased(&self, key: Key) -> bool {
        self.leases.contains_key(&key)
    }

    pub(crate) fn retired(&self, name: &str) -> Option<&Retired> {
        self.retired.get(name)
    }
}
