//! What a worker may use of its machine.

use std::{num::NonZeroUsize, time::Duration};

use bytesize::ByteSize;
use latentsweep_worker::{Commands, Config, Gpus};

use super::{at_least_a_second, bytes, variable};
use crate::exit::Result;

#[derive(clap::Args)]
pub(crate) struct TrainingArgs {
    /// Trials to train at once on the CPU [default: what the CPU affinity and the cgroup allow]
    #[arg(long, value_name = "N", env = "LATENTSWEEP_THREADS", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// The memory that they may need together [default: what the cgroup and the machine allow]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<ByteSize>,
    /// The NVIDIA cards to train on as well: `auto` for any that work, `all` to fail without one, `none`, or numbers such as `0,1`
    #[arg(long, value_name = "WHICH", env = "LATENTSWEEP_GPUS", default_value = "auto")]
    gpus: Gpus,
    /// After SIGTERM or Ctrl-C, spend at most this long on saving checkpoints and outcomes
    #[arg(long, value_name = "TIME", default_value = "4", value_parser = at_least_a_second)]
    drain: Duration,
}

impl TrainingArgs {
    /// A worker that runs until it is stopped.
    pub(crate) fn config(&self) -> Result<Config> {
        Ok(Config {
            threads: self.threads.and_then(|threads| NonZeroUsize::new(threads.into())),
            memory: self.memory.map(|memory| memory.0),
            gpus: self.gpus.clone(),
            commands: Commands::None,
            simd: variable("LATENTSWEEP_SIMD")?,
            host: variable("LATENTSWEEP_HOST")?,
            exit_when_idle: None,
            give_up_after: None,
            drain: self.drain,
        })
    }
}
