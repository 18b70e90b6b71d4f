//! What a card's thread has found out about its card: its faults, its room and its speed.

use std::time::{Duration, Instant};

use latentsweep_common::{self as common, ExecutorKind};
use latentsweep_cuda::{CardError, Device};

use crate::meter::Meter;

/// A card that another program holds is tried again after the first of these, and then ever more rarely.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Other programs come and go, so an idle card's speed is forgotten after this long.
const SPEED_LASTS: Duration = Duration::from_secs(30);

pub(super) struct Health {
    /// The trials that the card can hold, if more are as large as those on it.
    pub(super) slots: u32,
    fault: Option<Fault>,
    meter: Meter,
    activity: Activity,
    /// When the activity began.
    since: Instant,
}

#[derive(Clone, Copy)]
pub(super) enum Activity {
    Idle,
    Opening,
    Turn,
}

struct Fault {
    error: CardError,
    at: Instant,
    lasts: Duration,
}

impl Health {
    pub(super) fn new(device: &Device) -> Self {
        let (slots, meter) = (device.trials as u32, Meter::default());
        let mut health = Self { slots, fault: None, meter, activity: Activity::Idle, since: Instant::now() };
        if let Some(error) = device.too_old.clone() {
            health.fail(device, error);
        }
        health
    }

    pub(super) fn error(&self) -> Option<&CardError> {
        self.fault.as_ref().filter(|fault| fault.at.elapsed() < fault.lasts).map(|fault| &fault.error)
    }

    /// Enters the card in `gpu`, which already lists the other executors.
    pub(super) fn offer(&self, gpu: &mut common::Device) {
        let Some(error) = self.error() else {
            gpu.executors.push(ExecutorKind::Cuda);
            gpu.size.slots = self.slots;
            gpu.speed = match self.activity {
                Activity::Idle => {
                    self.meter.speed(Duration::ZERO).filter(|_| self.since.elapsed() < SPEED_LASTS)
                }
                Activity::Opening => Some(0),
                Activity::Turn => self.meter.speed(self.since.elapsed()),
            };
            return;
        };
        gpu.fault = Some(error.to_string());
        // Such a card would spoil a user's trainer too.
        if matches!(error, CardError::WrongBits(_) | CardError::Failed(_)) {
            gpu.executors.clear();
        }
    }

    /// Ends the last activity, which computed that many `products`.
    pub(super) fn begin(&mut self, activity: Activity, products: f64) {
        match self.activity {
            Activity::Idle => {}
            Activity::Opening => self.meter = Meter::default(),
            Activity::Turn => self.meter.add(products, self.since.elapsed()),
        }
        (self.activity, self.since) = (activity, Instant::now());
    }

    pub(super) fn fail(&mut self, device: &Device, error: CardError) {
        let repeated = self.fault.take().filter(|earlier| earlier.error == error);
        if repeated.is_none() {
            tracing::warn!("GPU {} ({}) gets no built-in trials: {error}", device.index, device.name);
        }
        let lasts = match error {
            CardError::Busy | CardError::Full => {
                let recent = repeated.filter(|earlier| earlier.at.elapsed() < 2 * LONGEST_PAUSE);
                recent.map_or(FIRST_PAUSE, |earlier| LONGEST_PAUSE.min(2 * earlier.lasts))
            }
            _ => Duration::MAX,
        };
        self.fault = Some(Fault { error, at: Instant::now(), lasts });
    }
}
