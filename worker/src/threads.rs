//! The CPU's training threads, which the executors take in the order that they ask.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, PoisonError},
};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::sync::oneshot;

pub(crate) struct Threads {
    pool: ThreadPool,
    /// Keeps a reservation's requests together in the queue. Two that each held half could wait for ever.
    reserving: Mutex<()>,
}

/// Threads that stay idle until this is dropped, so that a child process can use their cores.
pub(crate) struct Reservation {
    _releases: Vec<oneshot::Sender<()>>,
}

impl Threads {
    pub(crate) fn start(count: usize) -> Result<Self, ThreadPoolBuildError> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("train-{index}"))
            .build()?;
        Ok(Self { pool, reserving: Mutex::default() })
    }

    /// Runs `work` on the next free thread. An error gives the message with which it panicked.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, String> {
        let (finish, finished) = oneshot::channel();
        self.pool.spawn_fifo(move || {
            finish.send(catch_unwind(AssertUnwindSafe(work)).map_err(panic_message)).ok();
        });
        finished.await.unwrap_or_else(|_| Err("its training thread ended".into()))
    }

    /// Waits until `count` threads are free, or all of them if there are fewer.
    pub(crate) async fn reserve(&self, count: u32) -> Reservation {
        let (arrivals, releases): (Vec<_>, Vec<_>) = {
            let _reserving = self.reserving.lock().unwrap_or_else(PoisonError::into_inner);
            (0..self.pool.current_num_threads().min(count as usize)).map(|_| self.idle_one()).unzip()
        };
        for arrival in arrivals {
            arrival.await.ok();
        }
        Reservation { _releases: releases }
    }

    /// The receiver hears when a thread has gone idle, and dropping the sender sets the thread free.
    fn idle_one(&self) -> (oneshot::Receiver<()>, oneshot::Sender<()>) {
        let ((arrive, arrival), (release, released)) = (oneshot::channel(), oneshot::channel());
        self.pool.spawn_fifo(move || {
            arrive.send(()).ok();
            released.blocking_recv().ok();
        });
        (arrival, release)
    }
}

pub(crate) fn panic_message(panic: Box<dyn Any + Send>) -> String {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("training panicked: {}", message.unwrap_or("no message"))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn reserved_threads_run_nothing_until_they_are_released() {
        let threads = Threads::start(3).unwrap();
        let two = threads.reserve(2).await;
        assert_eq!(threads.run(|| 1).await, Ok(1));
        let _third = threads.reserve(1).await;
        let mut queued = std::pin::pin!(threads.run(|| 2));
        assert!(tokio::time::timeout(Duration::from_millis(50), &mut queued).await.is_err());
        drop(two);
        assert_eq!(queued.await, Ok(2));
    }

    #[tokio::test]
    async fn a_panic_is_reported_and_the_thread_lives_on() {
        let threads = Threads::start(1).unwrap();
        assert_eq!(threads.run::<()>(|| panic!("bad")).await, Err("training panicked: bad".into()));
        assert_eq!(threads.run(|| 1).await, Ok(1));
    }
}
