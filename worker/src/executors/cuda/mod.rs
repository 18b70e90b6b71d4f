//! The built-in trials that suit a GPU, many at once on each card.
//!
//! Each card has a thread, which `card.rs` runs. A trial's weights are made or read here, off that thread, so that
//! a trial that joins does not hold up those that are training.

mod card;
mod health;
#[cfg(test)]
mod tests;

use std::{io, time::Duration};

use latentsweep_common::{Capacity, ExecutorKind};
use latentsweep_cuda::{Device, Replica, device_bytes};
use tokio::sync::Semaphore;

use self::card::CardThread;
use super::{Ended, Executor, Task};

/// The trials whose weights are made at once. They take the cores from the CPU's trials for some milliseconds each.
const PREPARING_AT_ONCE: usize = 8;
/// How long to wait for the driver to release the cards.
const CLOSING_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Cuda {
    /// In the order of the capacity's GPUs.
    cards: Vec<CardThread>,
    preparing: Semaphore,
}

impl Cuda {
    /// No device is opened until it is given a trial.
    pub(crate) fn start(devices: Vec<Device>) -> io::Result<Self> {
        let cards = devices.into_iter().map(CardThread::start).collect::<Result<_, _>>()?;
        Ok(Self { cards, preparing: Semaphore::new(PREPARING_AT_ONCE) })
    }

    /// Releases the cards at these positions, for another process or before this one exits.
    pub(crate) async fn close(&self, positions: impl IntoIterator<Item = u32>) {
        let cards = positions.into_iter().filter_map(|position| self.cards.get(position as usize));
        let deadline = tokio::time::Instant::now() + CLOSING_PATIENCE;
        for closed in cards.map(CardThread::close).collect::<Vec<_>>() {
            if tokio::time::timeout_at(deadline, closed).await.is_err() {
                tracing::warn!("the NVIDIA driver has not released a GPU within {CLOSING_PATIENCE:?}");
            }
        }
    }

    /// Makes or reads the trial's weights. If it cannot, the error says how the trial ends.
    async fn prepare(&self, task: &mut Task) -> Result<Replica, Ended> {
        let _turn = task.unless_stopped(self.preparing.acquire()).await.ok_or(Ended::Stopped)?;
        let (trial, resume) = (task.trial.clone(), task.resume.take());
        let prepared = tokio::task::spawn_blocking(move || match resume {
            None => Ok(Replica::new(&trial)),
            Some(snapshot) => Replica::restore(&trial, &snapshot.state).map_err(|_| Ended::BadCheckpoint),
        });
        // If that panicked, the CPU either runs the trial or shows that the fault is the trial's own.
        prepared.await.unwrap_or(Err(Ended::Declined))
    }
}

#[tonic::async_trait]
impl Executor for Cuda {
    fn kind(&self) -> ExecutorKind {
        ExecutorKind::Cuda
    }

    fn offer(&self, capacity: &mut Capacity) {
        for (gpu, card) in capacity.gpus.iter_mut().zip(&self.cards) {
            card.health().offer(gpu);
        }
    }

    async fn run(&self, mut task: Task) -> Ended {
        let cell = &task.trial.cell;
        let card = task.gpus.first().and_then(|&position| self.cards.get(position as usize));
        let suits =
            |card: &&CardThread| cell.unknown_to_gpus().is_none() && card.could_hold(device_bytes(cell));
        let Some(card) = card.filter(suits) else { return Ended::Declined };
        match self.prepare(&mut task).await {
            Ok(replica) => card.train(task, replica).await,
            Err(ended) => ended,
        }
    }
}
