//! From the times of a trial's parts to the time of the whole.

use latentsweep_common::Cell;

use super::workload;

/// The engine tests this many samples at a time.
pub(super) const SLICE_SAMPLES: usize = 64;

/// Most checks fail on their first slice. Those near the threshold score about so many whole test sets between them.
const WHOLE_TESTS: f64 = 3.0;

/// The seconds that the parts of one cell's trials take.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    pub(super) setup: f64,
    /// Of a trainer whose first step is unlike the rest.
    pub(super) first_step: f64,
    pub(super) step: f64,
    /// One slice of a network's test, or the whole of a baseline's.
    pub(super) slice: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seconds {
    pub likely: f64,
    /// With every check scoring the whole test set.
    pub most: f64,
}

impl Speed {
    /// The speed of `cell`, if this is that of `timed`.
    pub(super) fn scaled(self, timed: &Cell, cell: &Cell) -> Self {
        let ratio = |size: fn(&Cell) -> usize| size(cell) as f64 / size(timed) as f64;
        let weights = workload::weights(cell) / workload::weights(timed);
        Self {
            setup: self.setup * weights,
            first_step: self.first_step * weights * ratio(Cell::first_step_samples),
            step: self.step * weights * ratio(workload::batch),
            slice: self.slice * weights * ratio(|cell| cell.test_size.min(SLICE_SAMPLES)),
        }
    }

    /// For a trial of `cell` that ends after `samples`. One that has epochs always takes them all.
    pub fn seconds(self, cell: &Cell, samples: f64) -> Seconds {
        if cell.has_epochs() {
            let batch = workload::batch(cell);
            let tested = cell.dataset.as_ref().map_or(0, |dataset| dataset.id.cells - dataset.id.train_cells);
            let test_steps = tested as f64 / batch as f64;
            let steps = cell.epochs as f64 * cell.train_cells() as f64 / batch as f64;
            let most = cell.epochs as f64 * cell.train_cells().div_ceil(batch) as f64;
            let seconds = |steps: f64| self.setup + (steps + test_steps) * self.step;
            // An epoch's short last batch still updates every weight.
            return Seconds { likely: seconds(steps.midpoint(most)), most: seconds(most) };
        }
        let (first, batch) = (cell.first_step_samples() as f64, cell.step_samples() as f64);
        if samples < first {
            return Seconds { likely: self.setup, most: self.setup };
        }
        let first_step = if cell.trainer.first_step.is_some() { self.first_step } else { self.step };
        let training = self.setup + first_step + (samples - first) / batch * self.step;
        let slices =
            if cell.trainer.takes("test_size") { cell.test_size.div_ceil(SLICE_SAMPLES) as f64 } else { 1.0 };
        let checks = checks(first, batch, cell.resolution, samples);
        Seconds {
            likely: training + (checks + WHOLE_TESTS * slices).min(checks * slices) * self.slice,
            most: training + checks * slices * self.slice,
        }
    }
}

/// A close upper bound on the checks up to `samples`: one a step, until a step is less than the resolution.
fn checks(first: f64, batch: f64, resolution: f64, samples: f64) -> f64 {
    let turn = (batch / resolution).clamp(first, samples);
    let later = if turn < samples { (samples / turn).ln() / resolution.ln_1p() } else { 0.0 };
    1.0 + (turn - first) / batch + later
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;
    use latentsweep_engine::{Replica, Simd};

    use super::*;

    /// With each part taking a second, the time is a count of the parts that the engine runs.
    #[test]
    fn the_parts_are_those_that_the_engine_runs() {
        let speed = Speed { setup: 0.0, first_step: 1.0, step: 1.0, slice: 1.0 };
        for settings in
            ["width=1 batch=8", "width=1 resolution=0", "width=1 resolution=0.2", "trainer=spectral"]
        {
            let mut trial: Trial = format!("d=6 delta=0.5 seed=0 {settings}").parse().unwrap();
            trial.cell = Cell { threshold: 0.0, max_samples: 20_000, ..trial.cell };
            let mut parts = 0.0;
            Replica::new(&trial, Simd::choose(None).unwrap(), None).run(&mut || {
                parts += 1.0;
                true
            });
            let short_test = Cell { test_size: 1, ..trial.cell };
            let expected = speed.seconds(&short_test, 20_000.0).most;
            assert!((1.0..1.03).contains(&(expected / parts)), "{settings}: {expected} for {parts}");
        }
    }
}
