//! The thread that drives one card: trials join it between turns, obey their orders, and leave.

use std::{
    collections::HashMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc,
    },
    time::Duration,
};

use latentsweep_common::Metrics;
use latentsweep_cuda::{Card, CardError, Device, Ending, Replica, ReplicaId, device_bytes};
use tokio::sync::oneshot;

use super::health::{Activity, Health};
use crate::{
    checkpoints::Snapshot,
    executors::{Ended, Handover, Task},
    meter::products,
    threads::panic_message,
};

/// A card that has had no trial for this long is closed, which frees it for other programs.
const CLOSE_AFTER: Duration = Duration::from_secs(2);

pub(super) struct CardThread {
    requests: mpsc::Sender<Request>,
    shared: Arc<Shared>,
}

struct Shared {
    device: Device,
    health: Mutex<Health>,
    /// The requests to close that have not been answered. While there is one, no trial is started.
    closings: AtomicUsize,
}

enum Request {
    Train(Box<Arrival>),
    Close(Closing),
}

/// A request to close the card, which is answered once the driver has released it.
type Closing = oneshot::Sender<()>;

struct Arrival {
    seat: Seat,
    replica: Replica,
}

/// A trial in the thread's hands. Dropping it ends the trial as [`Ended::Stopped`].
struct Seat {
    task: Task,
    /// The card's count of its steps and test slices, when it was last looked at.
    progress: u64,
    ending: oneshot::Sender<Ended>,
}

/// A card from its opening until it is idle or fails.
struct OpenCard<'a> {
    card: Card,
    shared: &'a Shared,
    seats: HashMap<ReplicaId, Seat>,
}

impl CardThread {
    pub(super) fn start(device: Device) -> io::Result<Self> {
        let (requests, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name(format!("gpu-{}", device.index));
        let shared = Arc::new(Shared { health: Health::new(&device).into(), device, closings: 0.into() });
        let handle = Self { requests, shared: Arc::clone(&shared) };
        thread.spawn(move || shared.serve(&receiver))?;
        Ok(handle)
    }

    pub(super) fn health(&self) -> MutexGuard<'_, Health> {
        self.shared.health()
    }

    /// A trial of over half of the card's memory is left to a CPU. So if an empty card cannot take a trial, another
    /// program has filled it.
    pub(super) fn could_hold(&self, bytes: u64) -> bool {
        bytes <= self.shared.device.memory_bytes / 2
    }

    pub(super) async fn train(&self, task: Task, replica: Replica) -> Ended {
        let (ending, ended) = oneshot::channel();
        let arrival = Arrival { seat: Seat { task, progress: 0, ending }, replica };
        self.requests.send(Request::Train(arrival.into())).ok();
        ended.await.unwrap_or(Ended::Stopped)
    }

    /// Stops any trials and releases the card. The receiver hears when that is done.
    pub(super) fn close(&self) -> oneshot::Receiver<()> {
        let (closing, closed) = oneshot::channel();
        self.shared.closings.fetch_add(1, SeqCst);
        self.requests.send(Request::Close(closing)).ok();
        closed
    }
}

impl Shared {
    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_closing(&self) -> bool {
        self.closings.load(SeqCst) > 0
    }

    /// Opens the card whenever a trial arrives, until the worker drops its end of `requests`.
    fn serve(self: Arc<Self>, requests: &mpsc::Receiver<Request>) {
        for request in requests {
            let closing = match request {
                Request::Close(closing) => Some(closing),
                // The trials that were granted before the coordinator heard of a fault just go back.
                Request::Train(_) if self.is_closing() || self.health().error().is_some() => None,
                Request::Train(first) if first.seat.task.must_stop() || first.seat.ending.is_closed() => None,
                Request::Train(first) => self.open_until_idle(*first, requests),
            };
            if let Some(closing) = closing {
                self.closings.fetch_sub(1, SeqCst);
                closing.send(()).ok();
            }
        }
    }

    /// Opens the card and trains until it is idle or fails. Gives the request to close it, if that is why it stopped.
    fn open_until_idle(
        self: &Arc<Self>,
        first: Arrival,
        requests: &mpsc::Receiver<Request>,
    ) -> Option<Closing> {
        self.health().begin(Activity::Opening, 0.0);
        let work = || {
            let shared = Arc::clone(self);
            let card = self.device.open_until(move || shared.is_closing())?;
            tracing::debug!(
                gpu = self.device.index,
                name = self.device.name,
                "a GPU passed the known-answer test"
            );
            OpenCard { card, shared: self, seats: HashMap::new() }.train_until_idle(first, requests)
        };
        let ended = catch_unwind(AssertUnwindSafe(work));
        let mut health = self.health();
        health.slots = self.device.trials as u32;
        health.begin(Activity::Idle, 0.0);
        match ended.unwrap_or_else(|panic| Err(CardError::Panicked(panic_message(panic)))) {
            Ok(closing) => return closing,
            Err(CardError::Unwanted) => {}
            Err(error) => health.fail(&self.device, error),
        }
        None
    }
}

impl OpenCard<'_> {
    fn train_until_idle(
        &mut self,
        first: Arrival,
        requests: &mpsc::Receiver<Request>,
    ) -> Result<Option<Closing>, CardError> {
        let (mut next, mut products) = (Some(Request::Train(first.into())), 0.0);
        loop {
            self.shared.health().begin(Activity::Turn, products);
            for request in next.take().into_iter().chain(requests.try_iter()).take(self.shared.device.trials)
            {
                match request {
                    Request::Train(arrival) => self.admit(*arrival)?,
                    Request::Close(closing) => return Ok(Some(closing)),
                }
            }
            let endings = self.card.turn()?;
            products = self.count_progress();
            for (id, ending) in endings {
                self.conclude(id, ending)?;
            }
            self.obey_orders()?;
            if self.seats.is_empty() {
                self.shared.health().begin(Activity::Idle, products);
                let Ok(request) = requests.recv_timeout(CLOSE_AFTER) else { return Ok(None) };
                next = Some(request);
            }
        }
    }

    /// Counts the last turn's progress for each task, and gives its products of a weight and a feature.
    fn count_progress(&mut self) -> f64 {
        let counted = self.seats.iter_mut().map(|(&id, Seat { task, progress, .. })| {
            let steps = self.card.progress(id) - std::mem::replace(progress, self.card.progress(id));
            task.count_steps(steps);
            products(&task.trial.cell, steps)
        });
        counted.sum()
    }

    fn admit(&mut self, Arrival { mut seat, replica }: Arrival) -> Result<(), CardError> {
        if seat.task.must_stop() {
            return Ok(());
        }
        match self.card.join(replica) {
            Ok(id) => {
                seat.task.begin();
                self.seats.insert(id, seat);
                self.recount_slots();
            }
            // The trial goes back to the queue, and the card asks for no other until one leaves.
            Err(CardError::Full) if !self.seats.is_empty() => {
                self.shared.health().slots = self.seats.len() as u32
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn conclude(&mut self, id: ReplicaId, ending: Ending) -> Result<(), CardError> {
        let Some(Seat { task, .. }) = self.seats.get_mut(&id) else { return Ok(()) };
        let ended = match ending {
            Ending::NeedsCpu => Ended::Declined,
            Ending::Found(fact) => {
                let step = self.card.step(id);
                if task.wants_last_state(&fact, step) {
                    task.save(step, self.card.checkpoint(id)?);
                }
                let (curve, time) = (self.card.curve(id).to_vec(), task.time());
                let state = task.wants_handover(&fact).then(|| self.card.checkpoint(id)).transpose()?;
                let handover = state.map(|state| Handover::Engine(Box::new(Snapshot { step, time, state })));
                Ended::Finished { fact, metrics: Metrics::default(), curve, time, handover }
            }
        };
        self.dismiss(id, ended);
        Ok(())
    }

    fn obey_orders(&mut self) -> Result<(), CardError> {
        let mut stopped = Vec::new();
        for (&id, Seat { task, .. }) in &mut self.seats {
            let step = self.card.step(id);
            task.answer_inquiry(|| self.card.curve(id).to_vec());
            let order = task.take_order(step);
            if order.save {
                task.save(step, self.card.checkpoint(id)?);
            }
            stopped.extend(order.stop.then_some(id));
        }
        stopped.into_iter().for_each(|id| self.dismiss(id, Ended::Stopped));
        Ok(())
    }

    fn dismiss(&mut self, id: ReplicaId, ended: Ended) {
        self.card.leave(id);
        let seat = self.seats.remove(&id);
        self.recount_slots();
        if let Some(seat) = seat {
            seat.ending.send(ended).ok();
        }
    }

    fn recount_slots(&self) {
        let largest = self.seats.values().map(|seat| device_bytes(&seat.task.trial.cell)).max();
        let more = largest.map_or(u64::MAX, |bytes| self.card.free_bytes() / bytes.max(1));
        self.shared.health().slots =
            more.saturating_add(self.seats.len() as u64).min(self.shared.device.trials as u64) as u32;
    }
}
