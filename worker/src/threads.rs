//! The CPU's training threads, which the executors take in the order that they ask.

use std::{
    any::Any,
    cell::Cell,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use latentsweep_engine::Crew;
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};
use tokio::sync::oneshot;

/// A step has too few tiles to keep more helpers busy.
const MAX_HELPERS: usize = 15;

/// A thread that shares a trial waits this long for the next step before it sleeps. Waking it would cost a good part
/// of a step, and Linux often puts a woken thread on the core of the one that woke it.
const AWAKE_FOR: Duration = Duration::from_millis(20);

thread_local! {
    /// Whether this is a helper with nothing else on its stack, which may therefore wait for steps.
    static MAY_WAIT: Cell<bool> = const { Cell::new(true) };
}

type Work = Box<dyn FnOnce() + Send>;

pub(crate) struct Threads {
    /// Its lock keeps a reservation's requests together. Two that each held half could wait for ever.
    queue: Mutex<mpsc::Sender<Work>>,
    load: Arc<Load>,
    /// The training threads, and then helpers that use the cores of the idle ones. They share a pool so that a trial
    /// can take back a share that no helper has started.
    pool: ThreadPool,
}

#[derive(Default)]
struct Load {
    count: usize,
    /// The work that is running or waiting, reservations included.
    taken: AtomicUsize,
    /// The helpers that are waiting for a step.
    awake: AtomicUsize,
}

/// Threads that stay idle until this is dropped, so that a child process can use their cores.
pub(crate) struct Reservation {
    _releases: Vec<oneshot::Sender<()>>,
}

impl Threads {
    pub(crate) fn start(count: usize) -> io::Result<Self> {
        let (queue, waiting) = mpsc::channel::<Work>();
        let waiting = Mutex::new(waiting);
        let pool = ThreadPoolBuilder::new().num_threads(count + MAX_HELPERS.min(count - 1));
        let pool = pool.thread_name(|index| format!("train-{index}")).build().map_err(io::Error::other)?;
        // Trials have a queue of their own, or a thread that waits for its helpers would start another trial.
        pool.spawn_broadcast(move |thread| {
            if thread.index() < count {
                MAY_WAIT.set(false);
                std::iter::from_fn(|| waiting.lock().ok()?.recv().ok()).for_each(|work| work());
            }
        });
        Ok(Self { queue: Mutex::new(queue), load: Arc::new(Load { count, ..Load::default() }), pool })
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
        let load = Arc::clone(&self.load);
        load.taken.fetch_add(1, Relaxed);
        let counted = move || {
            work();
            load.taken.fetch_sub(1, Relaxed);
        };
        queue.send(Box::new(counted)).ok();
    }

    /// Waits until `count` threads are free, or all of them if there are fewer.
    pub(crate) async fn reserve(&self, count: u32) -> Reservation {
        let (arrivals, releases): (Vec<_>, Vec<_>) = {
            let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            (0..self.load.count.min(count as usize)).map(|_| self.idle_one(&queue)).unzip()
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
        (self.load.count / self.load.taken.load(Relaxed).max(1)).clamp(1, 1 + MAX_HELPERS)
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        if helpers == 0 {
            return work();
        }
        let unfinished = AtomicUsize::new(helpers);
        self.pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    work();
                    unfinished.fetch_sub(1, Relaxed);
                    if MAY_WAIT.get() {
                        let load = Arc::clone(&self.load);
                        self.pool.spawn(move || load.wait_for_steps());
                    }
                });
            }
            work();
            stay_awake(|| unfinished.load(Relaxed) > 0);
        });
    }
}

impl Load {
    /// Keeps a helper awake between steps, if there is an idle core for it.
    fn wait_for_steps(&self) {
        if MAY_WAIT.replace(false) {
            self.awake.fetch_add(1, Relaxed);
            stay_awake(|| self.taken.load(Relaxed) + self.awake.load(Relaxed) <= self.count);
            self.awake.fetch_sub(1, Relaxed);
            MAY_WAIT.set(true);
        }
    }
}

/// Takes shares of steps while it `is_wanted`, until there has been none for [`AWAKE_FOR`].
fn stay_awake(is_wanted: impl Fn() -> bool) {
    let mut since = Instant::now();
    while is_wanted() && since.elapsed() < AWAKE_FOR {
        match rayon::yield_now() {
            Some(Yield::Executed) => since = Instant::now(),
            _ => thread::yield_now(),
        }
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
