//! A worker: it pulls trials from a coordinator and trains them on a rayon pool.
//!
//! Heartbeats and delivery run on tokio and never wait for training.

mod appetite;
mod calibration;
mod checkpoints;
mod datasets;
mod holdings;
mod job;
mod memory;
mod session;
mod training;

use std::{num::NonZeroUsize, sync::Arc, time::Duration};

use latentsweep_engine::{SelfTestError, Simd, SimdError};
use latentsweep_proto::{Connector, v1};
use tokio_util::sync::CancellationToken;

pub use crate::calibration::{Seconds, Speed, calibrate};
use crate::session::Session;

#[derive(Clone, Debug)]
pub struct Config {
    /// `None` takes what the affinity mask and the cgroup allow.
    pub threads: Option<NonZeroUsize>,
    /// The bytes that its trials may need together. `None` takes what the cgroup and the machine allow.
    pub memory: Option<u64>,
    /// The name of an instruction set. `None` takes the best.
    pub simd: Option<String>,
    /// `None` takes the system's host name.
    pub host: Option<String>,
    /// End once the coordinator has had no work for this long.
    pub exit_when_idle: Option<Duration>,
    /// End once the coordinator has been out of reach for this long, and nothing would be lost.
    pub give_up_after: Option<Duration>,
    /// How long checkpoints and deliveries may take once it is told to stop.
    pub drain: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error(transparent)]
    SelfTest(#[from] SelfTestError),
    #[error("cannot start the training threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("a training thread has hung, and only a new process can replace it")]
    Hung,
    /// The coordinator refused the worker, or stayed out of reach.
    #[error("{0}")]
    Coordinator(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Idle,
    Stopped,
}

pub struct Worker {
    config: Config,
    info: v1::WorkerInfo,
    simd: Simd,
    pool: Arc<rayon::ThreadPool>,
}

impl Worker {
    /// Fails on a machine that computes wrong answers, before it can take any trial.
    pub fn new(config: Config) -> Result<Self, Error> {
        let simd = Simd::choose(config.simd.as_deref())?;
        latentsweep_engine::self_test(simd)?;
        let threads =
            config.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("train-{index}"))
            .build()?;
        let info = v1::WorkerInfo {
            id: rand::random(),
            host: config
                .host
                .clone()
                .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned()),
            threads: threads as u32,
            memory: config.memory.unwrap_or_else(memory::for_trials),
            simd: simd.to_string(),
            version: env!("CARGO_PKG_VERSION").into(),
        };
        Ok(Self { config, info, simd, pool: Arc::new(pool) })
    }

    /// Works until it is idle, or until `stop` and then for as long as handing back its trials takes.
    pub async fn run(self, connector: Connector, stop: CancellationToken) -> Result<Ending, Error> {
        let v1::WorkerInfo { id, threads, memory, simd, .. } = &self.info;
        tracing::info!(worker = %format_args!("{id:016x}"), threads, memory, simd, coordinator = %connector, "the worker started");
        Session::new(self, connector, stop).run().await
    }
}
