//! The scheduler's settings.

use std::time::Duration;

use bytesize::ByteSize;
use clap::Parser;
use latentsweep_coordinator::{Config, Policy};
use latentsweep_store::{Hold, Location};

use super::{at_least_a_second, bytes, seconds};

#[derive(Parser)]
#[command(next_help_heading = "Faults and checkpoints")]
pub(crate) struct PolicyArgs {
    /// Give a worker's trials to others once it has been silent for this long
    #[arg(long, value_name = "TIME", default_value = "20", value_parser = at_least_a_second)]
    lease: Duration,
    /// Count a trial as crashed once it has made no progress for this long
    #[arg(long, value_name = "TIME", default_value = "600", value_parser = at_least_a_second)]
    stall: Duration,
    /// Mark a trial as failed after this many crashes with no checkpoint between them, or later to rule out a faulty host
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(2..=1000))]
    max_attempts: u32,
    /// Save each running trial this often
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = seconds)]
    checkpoint_interval: Duration,
    /// The bytes a second that all periodic checkpoints share; beyond it they come less often
    #[arg(long, value_name = "SIZE", default_value = "16MiB", value_parser = bytes)]
    checkpoint_rate: ByteSize,
    /// The bytes that all stored checkpoints share; beyond it the oldest are dropped
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = bytes)]
    checkpoint_space: ByteSize,
}

impl PolicyArgs {
    /// A coordinator of all the store's campaigns, which expects no workers.
    pub(crate) fn config(&self, location: Location, hold: Hold) -> Config {
        let policy = Policy {
            lease: self.lease,
            stall: self.stall,
            max_attempts: self.max_attempts,
            checkpoint_interval: self.checkpoint_interval,
            checkpoint_rate: self.checkpoint_rate.0,
            checkpoint_space: self.checkpoint_space.0,
        };
        Config { location, hold, policy, only: None, shard: None, expects_workers: false, stands_by: false }
    }
}

impl Default for PolicyArgs {
    fn default() -> Self {
        Self::parse_from(["latentsweep"])
    }
}
