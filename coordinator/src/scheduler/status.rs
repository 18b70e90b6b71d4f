//! Where campaigns and workers stand.

use std::collections::{BTreeMap, HashMap};

use latentsweep_common::Key;
use latentsweep_store::CampaignState;

use super::{demand::Demand, messages::WorkerInfo};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub campaigns: Vec<CampaignStatus>,
    pub workers: Vec<WorkerStatus>,
    pub failures: Vec<Failure>,
}

/// Counts are of distinct trials, and `total` is the sum of the next four.
#[derive(Clone, Debug, PartialEq)]
pub struct CampaignStatus {
    pub name: String,
    pub state: CampaignState,
    pub priority: u32,
    pub total: u64,
    pub done: u64,
    pub running: u64,
    pub pending: u64,
    pub failed: u64,
    /// Pending trials that need more memory than any connected worker has.
    pub unfit: u64,
    /// The bytes that the largest of those needs.
    pub unfit_memory: u64,
    /// Trials that a precision has asked for since the campaign was loaded, and that the store held already.
    pub found_stored: u64,
    pub trials_per_second: Option<f64>,
    pub seconds_left: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkerStatus {
    pub info: WorkerInfo,
    pub running: u64,
    pub done: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub trial: String,
    pub reason: String,
}

impl CampaignStatus {
    pub fn is_active(&self) -> bool {
        self.state == CampaignState::Active
    }

    /// Whether nothing is left to train, by success or by failure.
    pub fn has_ended(&self) -> bool {
        self.pending + self.running == 0
    }

    pub fn throughput(&self) -> Option<String> {
        self.trials_per_second.map(|rate| match rate {
            1.0.. => format!("{rate:.1}/s"),
            0.02.. => format!("{:.1}/min", rate * 60.0),
            _ => format!("{:.1}/h", rate * 3600.0),
        })
    }

    pub fn time_left(&self) -> Option<String> {
        self.seconds_left.map(duration)
    }

    /// One word for a person.
    pub fn phase(&self) -> &'static str {
        match (self.has_ended(), self.failed) {
            (true, 0) => "finished",
            (true, _) if self.is_active() => "failed",
            _ => self.state.name(),
        }
    }
}

impl Failure {
    /// Those of `failures` that any of `demands` is left without a finding by, in a stable order.
    pub(crate) fn list<'a>(
        failures: &HashMap<Key, String>,
        demands: impl Iterator<Item = &'a Demand>,
    ) -> Vec<Self> {
        let mut listed = BTreeMap::new();
        for demand in demands {
            let open = failures.iter().filter_map(|(&key, reason)| Some((demand.open_slot(key)?, reason)));
            listed.extend(open.map(|(slot, reason)| (demand.grid.trial(slot).to_string(), reason.clone())));
        }
        listed.into_iter().map(|(trial, reason)| Self { trial, reason }).collect()
    }
}

/// In the one unit that suits an estimate.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{:.0} s", seconds.ceil()),
        ..6_000.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86_400.0),
    }
}
