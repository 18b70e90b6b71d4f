//! Trains a trial in stages, and measures its first layer between them.

use latentsweep_common::{Cell, Fact, TrialStatus};
use latentsweep_engine::{Directions, Replica, Weights};

use crate::exit::{Exit, Result};

/// The alignment is measured whenever the steps have grown by one part in this many.
const GROWTH_DIVISOR: u64 = 4;

/// The first layer's alignment with the clusters, after some steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measurement {
    pub(super) step: u64,
    pub(super) samples: u64,
    /// The alignment of the weights.
    pub(super) weights: f64,
    /// That of their change since the start, or NaN while there is none and in a reduced simulation.
    pub(super) change: f64,
}

/// What a replay found.
#[derive(Clone, Debug)]
pub(super) struct Record {
    /// `None` if it was interrupted.
    pub(super) finding: Option<TrialStatus>,
    pub(super) measurements: Vec<Measurement>,
    pub(super) chance_alignment: f64,
    /// The steps whose weights were written, in ascending order.
    pub(super) saved_steps: Vec<u64>,
}

pub(super) fn weights_of(replica: &Replica) -> Result<Weights> {
    let refusal = "this trainer has no weights to write; `replay` takes one that trains a network";
    replica.weights().ok_or_else(|| Exit::bad_input(refusal))
}

/// Trains `replica`, whose input weights are `start`. `write` gets the weights at the start, at the end, and
/// after those of `steps` that the trial gets to. If `keep_going` says no, the record ends there.
pub(super) fn watch(
    cell: &Cell,
    replica: &mut Replica,
    start: &[f32],
    steps: &[u64],
    keep_going: impl Fn() -> bool,
    write: impl Fn(u64, &Weights) -> Result,
) -> Result<Record> {
    let directions = Directions::new(cell);
    // The coordinates of a reduced simulation turn as it goes, so its weights cannot be compared with their start.
    let start = if cell.is_reduced() { &[] } else { start };
    let (mut measurements, mut saved_steps, mut fact) = (Vec::new(), Vec::new(), None);
    loop {
        let (step, weights) = (replica.step(), weights_of(replica)?);
        measurements.push(measure(&directions, replica, &weights, start));
        // Whether this step is the last shows only once the trial has tried to take another.
        if fact.is_none() {
            fact = train(replica, next_stop(step, steps), &keep_going);
        }
        let is_last = replica.step() == step;
        if step == 0 || is_last || steps.contains(&step) {
            write(step, &weights)?;
            saved_steps.push(step);
        }
        if is_last {
            break;
        }
    }
    let finding = fact.and_then(|fact| fact.finding(cell.max_samples));
    Ok(Record { finding, measurements, chance_alignment: directions.chance(), saved_steps })
}

fn next_stop(step: u64, chosen: &[u64]) -> u64 {
    let later = chosen.iter().copied().filter(|&chosen| chosen > step);
    later.fold(step + step / GROWTH_DIVISOR + 1, u64::min)
}

/// Trains until `stop` steps are done, unless there is a fact or an interruption first.
fn train(replica: &mut Replica, stop: u64, keep_going: impl Fn() -> bool) -> Option<Fact> {
    while replica.step() < stop && keep_going() {
        let mut allowed = true;
        if let Some(fact) = replica.run(&mut || std::mem::take(&mut allowed)) {
            return Some(fact);
        }
    }
    None
}

fn measure(directions: &Directions, replica: &Replica, weights: &Weights, start: &[f32]) -> Measurement {
    let change: Vec<_> = weights.input_weights.iter().zip(start).map(|(now, then)| now - then).collect();
    Measurement {
        step: replica.step(),
        samples: replica.samples(),
        weights: directions.alignment(&weights.input_weights),
        change: directions.alignment(&change),
    }
}
