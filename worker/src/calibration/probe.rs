//! Times the parts of one trial, on a smaller copy if the trial is large.

use std::time::{Duration, Instant};

use latentsweep_common::{Cell, LabelledRows, Trial};
use latentsweep_engine::{Replica, Simd};

use super::blank_cells::BlankCells;
use super::speed::{SLICE_SAMPLES, Speed};
use super::workload;

/// Steps are repeated for this long, and at least [`LEAST_ROUNDS`] times.
const TIMED_FOR: Duration = Duration::from_millis(25);
const LEAST_ROUNDS: usize = 3;

const MAX_WEIGHTS: usize = 1 << 21;
const MAX_BATCH: usize = 256;
const MAX_DEPTH: usize = 3;
/// Keeps the later layers of a deep network within [`MAX_WEIGHTS`].
const MAX_DEEP_WIDTH: usize = 1024;
const MAX_CLASSES: usize = 64;
const MAX_BASELINE_FEATURES: usize = 512;
/// Wide enough for the kernels of wide networks.
const LEAST_WIDTH: usize = 320;
/// Keeps a narrow network's batches as small as a wide one's.
const MAX_FEATURES: usize = 1 << 13;

/// The cell that was timed in place of `cell`, and its speed.
pub(super) fn time(cell: &Cell, simd: Simd) -> (Cell, Speed) {
    let mut small = shrunk(cell);
    let data = cell.dataset.as_ref().map(|dataset| {
        let classes = (dataset.id.classes as usize).min(MAX_CLASSES);
        let data = BlankCells::new(small.batch, small.d, classes, workload::density(cell));
        (small.dataset, small.train_size) = (Some(data.dataset.clone()), Some(small.batch));
        data
    });
    let trial = Trial { cell: small, seed: 0 };
    let data = data.as_ref().map(|data| data as &dyn LabelledRows);

    let (mut replica, mut setup, mut first_step) = start(&trial, simd, data);
    for _ in 1..LEAST_ROUNDS {
        let again = start(&trial, simd, data);
        (replica, setup, first_step) = (again.0, setup.min(again.1), first_step.min(again.2));
    }
    let (mut steps, mut slices, started) = (Vec::new(), Vec::new(), Instant::now());
    while steps.len() < LEAST_ROUNDS || started.elapsed() < TIMED_FOR {
        let before = replica.step();
        let (seconds, has_ended) = advance(&mut replica);
        // A trial that diverges even at this tiny rate will also diverge at once when it is really run.
        if has_ended {
            steps.push(seconds);
            break;
        }
        (if replica.step() > before { &mut steps } else { &mut slices }).push(seconds);
    }
    // Some steps of a reduced simulation also pack its weights, so whole cycles of them are compared.
    let cycle = if cell.is_reduced() { trial.cell.coordinates().cycle.min(steps.len()) } else { 1 };
    let steps = steps.chunks_exact(cycle).map(|steps| steps.iter().sum::<f64>() / cycle as f64).collect();
    (trial.cell, Speed { setup, first_step, step: undisturbed(steps), slice: undisturbed(slices) })
}

/// A replica that is ready for its ordinary steps, and the seconds for its setup and any first step unlike them.
fn start(trial: &Trial, simd: Simd, data: Option<&dyn LabelledRows>) -> (Replica, f64, f64) {
    let started = Instant::now();
    let mut replica = Replica::new(trial, simd, data);
    let setup = started.elapsed().as_secs_f64();
    while trial.cell.trainer.first_step.is_some() && replica.step() == 0 && !advance(&mut replica).1 {}
    (replica, setup, started.elapsed().as_secs_f64() - setup)
}

/// Times one step, part of a step or slice of a test, and says whether the trial ended.
fn advance(replica: &mut Replica) -> (f64, bool) {
    let (mut is_first, started) = (true, Instant::now());
    let fact = replica.run(&mut || std::mem::take(&mut is_first));
    (started.elapsed().as_secs_f64(), fact.is_some())
}

/// The lower quartile, which leaves out the times that another process had the core.
fn undisturbed(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 4).copied().unwrap_or_default()
}

/// A cell of bounded size that never ends, and in which steps and single slices of the test take turns.
fn shrunk(cell: &Cell) -> Cell {
    let width =
        cell.width.min(if cell.is_reduced() { LEAST_WIDTH } else { (MAX_WEIGHTS / cell.d).max(LEAST_WIDTH) });
    let width = if cell.depth > 1 { width.min(MAX_DEEP_WIDTH) } else { width };
    let most = if cell.trainer.takes("width") { MAX_WEIGHTS / width } else { MAX_BASELINE_FEATURES };
    let d = if cell.is_reduced() { cell.d } else { cell.d.min(most.min(MAX_FEATURES)) };
    // Settings such as `sizes` or `informative` may not fit another `d`, so a shrunk cell keeps only these.
    let features = if d == cell.d {
        cell.clone()
    } else {
        let Cell { latent_law, reassign, .. } = *cell;
        let Cell { model, latents, optimizer, momentum, weight_decay, loss, frozen, .. } = *cell;
        let plain = Cell { latent_law, reassign, ..Cell::for_trainer(cell.trainer) };
        let delta = cell.uniform_delta().unwrap_or(plain.delta);
        let activation = cell.activation.clone();
        Cell { model, latents, delta, activation, optimizer, momentum, weight_decay, loss, frozen, ..plain }
    };
    let batch = workload::batch(cell).min(MAX_BATCH);
    Cell {
        d,
        width,
        depth: cell.depth.min(MAX_DEPTH),
        batch,
        fixed_samples: cell.fixed_samples.map(|_| batch as u64),
        first_batch: cell.first_batch.min(SLICE_SAMPLES),
        lr: 1e-9 / d as f64,
        input_lr: None,
        tau: None,
        gamma1: None,
        gamma2: None,
        epochs: 1_000_000,
        threshold: 0.0,
        resolution: 0.0,
        max_samples: 1 << 40,
        ..features
    }
}
