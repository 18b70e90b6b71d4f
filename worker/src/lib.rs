//! A worker pulls trials from a coordinator, runs them, and delivers their outcomes.
//!
//! [`Worker::new`] looks at the machine, within the limits of a [`Config`], and tests its arithmetic.
//! [`Worker::run`] then works until there is an [`Ending`] or an [`Error`].
//!
//! ```no_run
//! use latentsweep_proto::Connector;
//! use latentsweep_worker::{Config, Worker};
//! use tokio_util::sync::CancellationToken;
//!
//! # async fn work(config: Config, token: latentsweep_proto::Token) -> Result<(), Box<dyn std::error::Error>> {
//! let coordinator = Connector::new("localhost:7411", Some(token), None)?;
//! Worker::new(config)?.run(coordinator, CancellationToken::new()).await?;
//! # Ok(())
//! # }
//! ```
//!
//! Inside, the `Session` talks to the coordinator on tokio, and never waits for training. `Holdings` turns each
//! lease into a `Job`, which hands its trial to an `Executor`. `executors/mod.rs` has their whole contract.

mod calibration;
mod checkpoints;
mod downloads;
mod executors;
mod gpus;
mod guard;
mod holdings;
mod job;
mod memory;
mod meter;
mod prefetch;
mod resting;
mod session;
mod threads;

use std::{io, num::NonZeroUsize, sync::Arc, time::Duration};

use latentsweep_common::{Capacity, Device, ExecutorKind, Space};
use latentsweep_engine::{SelfTestError, Simd, SimdError};
use latentsweep_proto::{Connector, v1};
use tokio_util::sync::CancellationToken;

pub use crate::{
    calibration::{Seconds, Speed, calibrate},
    executors::command::Commands,
    gpus::{Gpus, GpusError},
};
use crate::{
    executors::{Executor, command::CommandExecutor, cpu::Cpu, cuda::Cuda},
    meter::Meter,
    session::Session,
    threads::Threads,
};

#[derive(Clone, Debug)]
pub struct Config {
    /// `None` takes what the affinity mask and the cgroup allow.
    pub threads: Option<NonZeroUsize>,
    /// The bytes that its trials may need together. `None` takes what the cgroup and the machine allow.
    pub memory: Option<u64>,
    pub gpus: Gpus,
    pub commands: Commands,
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
    #[error(transparent)]
    Gpus(#[from] GpusError),
    #[error("cannot start the training threads: {0}")]
    Threads(io::Error),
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
    /// The machine's devices, before any executor has offered to use them.
    devices: Capacity,
    executors: Vec<Arc<dyn Executor>>,
    cuda: Arc<Cuda>,
    /// Of one thread, on the trials that a GPU could run.
    thread_meter: Meter,
}

impl Worker {
    /// Fails on a machine that computes wrong answers, before it can take any trial.
    pub fn new(config: Config) -> Result<Self, Error> {
        let simd = Simd::choose(config.simd.as_deref())?;
        latentsweep_engine::self_test(simd)?;
        let count =
            config.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let threads =
            Arc::new(Threads::start(count).map_err(|error| Error::Threads(io::Error::other(error)))?);
        let cards = config.gpus.find()?;
        let cuda = Arc::new(Cuda::start(cards.clone()).map_err(Error::Threads)?);
        let size = Space { slots: count as u32, memory: config.memory.unwrap_or_else(memory::for_trials) };
        let cpu = Device { model: simd.to_string(), size, ..Device::default() };
        let mut executors: Vec<Arc<dyn Executor>> =
            vec![Arc::new(Cpu { simd, threads: Arc::clone(&threads) })];
        if !matches!(config.commands, Commands::None) {
            let names = cards.iter().map(gpus::name_for_children).collect();
            executors.push(Arc::new(CommandExecutor::new(config.commands.clone(), threads, names)));
        }
        // This one is last, so that it can withdraw a broken card from the others.
        executors.push(Arc::<Cuda>::clone(&cuda));
        let info = v1::WorkerInfo {
            id: rand::random(),
            host: config
                .host
                .clone()
                .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned()),
            version: env!("CARGO_PKG_VERSION").into(),
            capacity: None,
        };
        Ok(Self {
            config,
            info,
            devices: Capacity { cpu, gpus: cards.iter().map(gpus::describe).collect() },
            executors,
            cuda,
            thread_meter: Meter::default(),
        })
    }

    /// Works until it is idle, or until `stop` and then for as long as handing back its trials takes.
    pub async fn run(self, connector: Connector, stop: CancellationToken) -> Result<Ending, Error> {
        let (id, Device { model: simd, size, .. }) = (self.info.id, &self.devices.cpu);
        let gpus = self.devices.gpus.len();
        tracing::info!(worker = %format_args!("{id:016x}"), threads = size.slots, memory = size.memory, simd, gpus, coordinator = %connector, "the worker started");
        let cuda = Arc::clone(&self.cuda);
        let ending = Session::new(self, connector, stop).run().await;
        // CUDA does not say what happens if the process exits while a thread is in the driver.
        cuda.close(0..gpus as u32).await;
        ending
    }

    /// What it can run now.
    fn capacity(&self) -> Capacity {
        let mut capacity = self.devices.clone();
        capacity.cpu.speed = self.thread_meter.speed(Duration::ZERO);
        self.executors.iter().for_each(|executor| executor.offer(&mut capacity));
        capacity
    }

    fn executor(&self, kind: ExecutorKind) -> Option<Arc<dyn Executor>> {
        self.executors.iter().find(|executor| executor.kind() == kind).cloned()
    }
}
