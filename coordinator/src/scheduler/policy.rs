//! The scheduler's settings.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Policy {
    /// A worker that is silent for this long is lost, and its trials go to others.
    pub lease: Duration,
    /// A trial that makes no progress for this long has hung.
    pub stall: Duration,
    /// The crashes, with no checkpoint between them, after which a trial has failed.
    pub max_attempts: u32,
    /// The least time between two checkpoints of a trial.
    pub checkpoint_interval: Duration,
    /// The bytes a second that all periodic checkpoints share.
    pub checkpoint_rate: u64,
    /// The bytes that all stored checkpoints share.
    pub checkpoint_space: u64,
}
