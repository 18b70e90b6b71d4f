//! Where campaigns and workers stand.

use latentsweep_common::{CampaignState, Capacity, Device, ExecutorKind, Needs, Trial, counted};
use serde::{Deserialize, Serialize};

use super::messages::WorkerInfo;

/// A campaign of commands is paused each time that this many more trials fail before any is done.
pub(super) const EARLY_FAILURES: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub campaigns: Vec<CampaignStatus>,
    pub workers: Vec<WorkerStatus>,
    pub failures: Vec<Failure>,
    /// A sentence for each stored campaign that is damaged or no longer parses.
    pub unreadable: Vec<String>,
}

/// Counts are of distinct trials. `total` is the sum of the next four, and of any that rest between rounds of a race.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CampaignStatus {
    pub name: String,
    pub state: CampaignState,
    pub priority: u32,
    pub total: u64,
    pub done: u64,
    pub running: u64,
    /// This includes the trials that are queued on a worker.
    pub pending: u64,
    pub failed: u64,
    /// The most trials that later rounds of its searches can add to the total.
    pub may_follow: u64,
    /// Pending trials that no connected worker could run, even with nothing else to do.
    pub unfit: u64,
    /// The bytes that the largest of those needs.
    pub unfit_memory: u64,
    /// What those need, unless it is only memory. It follows the words "they need".
    pub unfit_need: Option<String>,
    /// Pending built-in trials that the connected GPUs leave to CPUs, and why for some of them.
    pub cpu_only: u64,
    pub cpu_only_reason: Option<String>,
    /// Trials that a precision has asked for since the campaign was loaded, and that the store held already.
    pub found_stored: u64,
    /// The longest that any running trial of a user's program has gone without a report.
    pub silent_seconds: Option<u64>,
    pub trials_per_second: Option<f64>,
    pub seconds_left: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkerStatus {
    pub info: WorkerInfo,
    pub running: u64,
    /// The trials on each of its GPUs.
    pub running_on_gpus: Vec<u64>,
    pub done: u64,
    /// Since it last called, if that is longer than usual. It keeps its trials until its lease ends.
    pub silent_seconds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Failure {
    pub trial: String,
    pub reason: String,
    /// The end of what the trial's program printed, if it had one.
    pub log: String,
}

impl Status {
    /// With campaigns in the order of their names, and each failure once.
    pub(crate) fn sorted(mut self) -> Self {
        self.campaigns.sort_by(|a, b| a.name.cmp(&b.name));
        self.failures.sort();
        self.failures.dedup();
        self
    }
}

impl CampaignStatus {
    pub(crate) fn empty(name: &str, state: CampaignState) -> Self {
        Self { name: name.to_owned(), state, ..Self::default() }
    }

    pub fn is_active(&self) -> bool {
        self.state == CampaignState::Active
    }

    /// Whether nothing is left to train, by success or by failure.
    pub fn has_ended(&self) -> bool {
        self.pending + self.running == 0
    }

    /// Whether it is paused because its first trials all failed.
    pub fn has_stopped_early(&self) -> bool {
        self.state == CampaignState::Paused && self.done == 0 && self.failed >= EARLY_FAILURES
    }

    pub fn throughput(&self) -> Option<String> {
        self.trials_per_second.map(|rate| match rate {
            1.0.. => format!("{rate:.1}/s"),
            0.02.. => format!("{:.1}/min", rate * 60.0),
            _ => format!("{:.1}/h", rate * 3600.0),
        })
    }

    /// Nothing says how long the later rounds of a search will take.
    pub fn time_left(&self) -> Option<String> {
        let bound = if self.has_more_rounds() { "at least " } else { "" };
        self.seconds_left.map(|seconds| format!("{bound}{}", duration(seconds)))
    }

    pub fn has_more_rounds(&self) -> bool {
        self.may_follow > 0 && !self.has_ended()
    }

    /// The most that `total` can become. A bar of this length never falls back.
    pub fn most(&self) -> u64 {
        self.total + self.may_follow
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

impl WorkerStatus {
    /// Each GPU, with the number of trials on it.
    pub fn gpus(&self) -> impl Iterator<Item = (&Device, u64)> {
        self.info.capacity.gpus.iter().zip(self.running_on_gpus.iter().copied())
    }
}

impl Failure {
    /// The store keeps a failure as one text, whose first line is the reason.
    pub(super) fn new(trial: &Trial, stored: &str) -> Self {
        let (reason, log) = stored.split_once('\n').unwrap_or((stored, ""));
        Self { trial: trial.label(), reason: reason.into(), log: log.into() }
    }
}

/// What such a trial needs that no worker has, unless more memory would be enough.
pub(super) fn need_besides_memory(needs: &Needs, capacities: &[&Capacity]) -> Option<String> {
    let is_met = |needs: Needs| capacities.iter().any(|capacity| capacity.can_run(&needs));
    let sizeless = Needs { memory: 0, dataset: None, ..*needs };
    if is_met(sizeless) {
        return None;
    }
    if needs.executor == ExecutorKind::Command && !is_met(Needs { threads: 0, gpus: 0, ..sizeless }) {
        return Some("a worker that was started with --allow-commands".into());
    }
    let threads = counted(needs.threads as usize, "thread");
    Some(match needs.gpus {
        0 => format!("{threads} on one worker"),
        gpus => format!("{threads} and {} on one worker", counted(gpus as usize, "GPU")),
    })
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
