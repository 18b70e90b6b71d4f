//! The CPU's training threads, which the executors take in the order that they ask.

use std::{
    any::Any,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
};

use latentsweep_engine::Crew;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

/// A step has too few tiles to keep more of them busy.
const MAX_HELPERS: usize = 15;

type Work = Box<dyn FnOnce() + Send>;

pub(crate) struct Threads {
    count: usize,
    /// Its lock keeps a reservation's requests together. Two that each held half could wait for ever.
    queue: Mutex<mpsc::Sender<Work>>,
    /// The work that is running or waiting, reservations included.
    taken: Arc<AtomicUsize>,
    /// They stand in for idle threads. A pool's thread that waits takes on other work, so trials do not run on them.
    helpers: ThreadPool,
}

/// Threads that stay idle until this is dropped, so that a child process can use their cores.
pub(crate) struct Reservation {
    _releases: Vec<oneshot::Sender<()>>,
}

impl Threads {
    pub(crate) fn start(count: usize) -> io::Result<Self> {
        let (queue, waiting) = mpsc::channel::<Work>();
        let waiting = Arc::new(Mutex::new(waiting));
        for index in 0..count {
            let waiting = Arc::clone(&waiting);
            let next = move || waiting.lock().ok()?.recv().ok();
            let serve = move || std::iter::from_fn(next).for_each(|work| work());
            thread::Builder::new().name(format!("train-{index}")).spawn(serve)?;
        }
        let helpers = ThreadPoolBuilder::new().num_threads(count.saturating_sub(1).clamp(1, MAX_HELPERS));
        let helpers =
            helpers.thread_name(|index| format!("help-{index}")).build().map_err(io::Error::other)?;
        Ok(Self { count, queue: Mutex::new(queue), taken: Arc::default(), helpers })
    }

    /// Runs `work` on the next free thread. An error gives the message with which it panicked.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, String> {
        let (finish, finished) = oneshot::channel();
        self.enqueue(&self.queue.lock().unwrap_or_else(PoisonError::into_inner), move || {
            finish.send(catch_unwind(AssertUnwindSafe(work)).map_err(panic_message)).ok();
        });
        finished.await.unwrap_or_else(|_| Err("its training thread ended".into()))
    }

    fn enqueue(&self, queue: &mpsc::Sender<Work>, work: impl FnOnce() + Send + 'static) {
        let taken = Arc::clone(&self.taken);
        taken.fetch_add(1, Relaxed);
        let counted = move || {
            work();
            taken.fetch_sub(1, Relaxed);
        };
        queue.send(Box::new(counted)).ok();
    }

    /// Waits until `count` threads are free, or all of them if there are fewer.
    pub(crate) async fn reserve(&self, count: u32) -> Reservation {
        let (arrivals, releases): (Vec<_>, Vec<_>) = {
            let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            (0..self.count.min(count as usize)).map(|_| self.idle_one(&queue)).unzip()
        };
        for arrival in arrivals {
            arrival.await.ok();
        }
        Reservation { _releases: releases }
    }

    /// The receiver hears when a thread has gone idle, and dropping the sender sets the thread free.
    fn idle_one(&self, queue: &mpsc::Sender<Work>) -> (oneshot::Receiver<()>, oneshot::Sender<()>) {
        let ((arrive, arrival), (release, released)) = (oneshot::channel(), oneshot::channel());
        self.enqueue(queue, move || {
            arrive.send(()).ok();
            released.blocking_recv().ok();
        });
        (arrival, release)
    }
}

/// Idle threads are shared evenly between the trials that are running.
impl Crew for Threads {
    fn threads(&self) -> usize {
        (self.count / self.taken.load(Relaxed).max(1)).clamp(1, 1 + MAX_HELPERS)
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        self.helpers.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| work()));
            work();
        });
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
    async fn a_trial_is_lent_only_threads_that_are_idle() {
        let threads = Threads::start(6).unwrap();
        let _one = threads.reserve(1).await;
        assert_eq!(threads.threads(), 6);
        let _two = threads.reserve(2).await;
        assert_eq!(threads.threads(), 2);
        let _three = threads.reserve(3).await;
        assert_eq!(threads.threads(), 1);
    }

    #[tokio::test]
    async fn a_panic_is_reported_and_the_thread_lives_on() {
        let threads = Threads::start(1).unwrap();
        assert_eq!(threads.run::<()>(|| panic!("bad")).await, Err("training panicked: bad".into()));
        assert_eq!(threads.run(|| 1).await, Ok(1));
    }
}
