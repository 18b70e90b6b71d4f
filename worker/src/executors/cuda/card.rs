//! The thread that drives one card: trials join it between turns, obey their orders, and leave.

use std::{
    collections::HashMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    time::{Duration, Instant},
};

use latentsweep_common::Metrics;
use latentsweep_cuda::{Card, CardError, Device, Ending, Replica, ReplicaId, device_bytes};
use tokio::sync::oneshot;

use crate::{
    checkpoints::Snapshot,
    executors::{Ended, Handover, Task},
    threads::panic_message,
};

/// A card that has had no trial for this long is closed, which frees its memory for other programs.
const CLOSE_AFTER: Duration = Duration::from_secs(2);
/// A card that another program had filled is tried again after this long. Any other fault is for good.
const RETRY_FULL_AFTER: Duration = Duration::from_secs(60);

pub(super) struct CardThread {
    arrivals: mpsc::Sender<Arrival>,
    health: Arc<Health>,
    memory: u64,
}

/// What the thread has found out about its card.
struct Health(Mutex<Findings>);

struct Findings {
    /// The trials that the card can hold, if more are as large as those on it.
    slots: u32,
    fault: Option<Fault>,
}

struct Fault {
    message: String,
    /// `None` if it is for good.
    until: Option<Instant>,
}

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
    device: &'a Device,
    health: &'a Health,
    seats: HashMap<ReplicaId, Seat>,
}

impl CardThread {
    pub(super) fn start(device: Device) -> io::Result<Self> {
        let (arrivals, receiver) = mpsc::channel();
        let health = Arc::new(Health(Mutex::new(Findings { slots: device.trials as u32, fault: None })));
        let handle = Self { arrivals, health: Arc::clone(&health), memory: device.memory_bytes };
        let thread = std::thread::Builder::new().name(format!("gpu-{}", device.index));
        thread.spawn(move || serve(&device, &health, &receiver))?;
        Ok(handle)
    }

    /// How many trials the card can hold now, or why it can hold none.
    pub(super) fn slots(&self) -> Result<u32, String> {
        self.health.slots()
    }

    /// A larger trial is left to a CPU, so a card that has no room for even one trial is short of memory itself.
    pub(super) fn could_hold(&self, bytes: u64) -> bool {
        bytes <= self.memory / 2
    }

    pub(super) async fn train(&self, task: Task, replica: Replica) -> Ended {
        let (ending, ended) = oneshot::channel();
        self.arrivals.send(Arrival { seat: Seat { task, progress: 0, ending }, replica }).ok();
        ended.await.unwrap_or(Ended::Stopped)
    }
}

/// Opens the card whenever a trial arrives, until the worker drops its end of `arrivals`.
fn serve(device: &Device, health: &Health, arrivals: &mpsc::Receiver<Arrival>) {
    for first in arrivals {
        // The trials that were granted before the coordinator heard of a fault just go back.
        if health.slots().is_err() {
            continue;
        }
        let work = || OpenCard::open(device, health)?.train_until_idle(first, arrivals);
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => health.lock().slots = device.trials as u32,
            Ok(Err(error @ CardError::Full)) => {
                health.fail(device, error.to_string(), Some(RETRY_FULL_AFTER))
            }
            Ok(Err(error)) => health.fail(device, error.to_string(), None),
            Err(panic) => health.fail(device, panic_message(panic), None),
        }
    }
}

impl Health {
    fn slots(&self) -> Result<u32, String> {
        let findings = self.lock();
        match &findings.fault {
            Some(fault) if fault.until.is_none_or(|until| Instant::now() < until) => {
                Err(fault.message.clone())
            }
            _ => Ok(findings.slots),
        }
    }

    fn fail(&self, device: &Device, message: String, duration: Option<Duration>) {
        let mut findings = self.lock();
        if findings.fault.as_ref().is_none_or(|earlier| earlier.message != message) {
            tracing::warn!(
                "GPU {} ({}) is not used, and its trials go elsewhere: {message}",
                device.index,
                device.name
            );
        }
        findings.fault = Some(Fault { message, until: duration.map(|duration| Instant::now() + duration) });
    }

    fn lock(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> OpenCard<'a> {
    /// Fails unless the card gives the known answers.
    fn open(device: &'a Device, health: &'a Health) -> Result<Self, CardError> {
        let card = device.open()?;
        tracing::debug!(gpu = device.index, name = device.name, "a GPU passed the known-answer test");
        Ok(Self { card, device, health, seats: HashMap::new() })
    }

    fn train_until_idle(
        &mut self,
        first: Arrival,
        arrivals: &mpsc::Receiver<Arrival>,
    ) -> Result<(), CardError> {
        self.admit(first)?;
        loop {
            if self.seats.is_empty() {
                let Ok(arrival) = arrivals.recv_timeout(CLOSE_AFTER) else { return Ok(()) };
                self.admit(arrival)?;
            }
            for arrival in arrivals.try_iter().take(self.device.trials) {
                self.admit(arrival)?;
            }
            for (id, ending) in self.card.turn()? {
                self.conclude(id, ending)?;
            }
            self.obey_orders()?;
        }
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
                self.health.lock().slots = self.seats.len() as u32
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
        for (&id, Seat { task, progress, .. }) in &mut self.seats {
            if std::mem::replace(progress, self.card.progress(id)) != *progress {
                task.count_progress();
            }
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
        self.health.lock().slots =
            more.saturating_add(self.seats.len() as u64).min(self.device.trials as u64) as u32;
    }
}
