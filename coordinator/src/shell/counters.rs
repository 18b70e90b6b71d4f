//! What the coordinator counts for its metrics.

use prometheus_client::metrics::counter::Counter;

/// Events since the process started.
#[derive(Default)]
pub(crate) struct Counters {
    pub(crate) leases: Counter,
    pub(crate) outcomes: Counter,
    pub(crate) redundant_outcomes: Counter,
    pub(crate) rejected_outcomes: Counter,
    pub(crate) contradictions: Counter,
    pub(crate) differing_reruns: Counter,
    pub(crate) commit_errors: Counter,
    pub(crate) checkpoints: Counter,
    pub(crate) checkpoint_bytes: Counter,
    pub(crate) damaged_checkpoints: Counter,
}
