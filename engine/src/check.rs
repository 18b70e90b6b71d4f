//! When the test loss is checked, and the check itself, a slice of the test set at a time.

use latentsweep_common::Cell;

use crate::data::{Batch, Source};
use crate::kernels::units::PartialOutput;
use crate::kernels::{Cpu, Row};
use crate::network::Network;
use crate::stream::Purpose;

const SLICE_SAMPLES: usize = 64;

/// Where the checks stand: all that a checkpoint needs of them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The step of the last check that failed, or 0.
    pub(crate) failed_at: u64,
    /// The slices that the check under way has scored, and the sum of their squared errors.
    pub(crate) slices: u64,
    pub(crate) squared_errors: f64,
}

/// A check that ends the trial.
pub(crate) enum Ending {
    Passed { loss: f64 },
    NotFinite,
}

/// Each slice is drawn afresh from its own stream, so the test set is fixed and takes no memory.
pub(crate) struct Checker {
    cpu: Cpu,
    threshold: f64,
    test_size: usize,
    resolution: f64,
    pub(crate) progress: Progress,
    slice: Batch,
    preactivations: Vec<Row>,
    outputs: Vec<PartialOutput>,
}

impl Progress {
    /// Whether a trial of `cell` can be here after `steps` steps.
    pub(crate) fn is_possible(&self, cell: &Cell, steps: u64) -> bool {
        self.failed_at <= steps
            && self.slices < cell.test_size.div_ceil(SLICE_SAMPLES) as u64
            && (0.0..f64::INFINITY).contains(&self.squared_errors)
    }
}

impl Checker {
    pub(crate) fn new(cpu: Cpu, cell: &Cell, source: &Source, progress: Progress) -> Self {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        Self {
            cpu,
            threshold: cell.threshold,
            test_size: cell.test_size,
            resolution: cell.resolution,
            progress,
            slice: source.empty_batch(samples),
            preactivations: vec![Row::ZERO; samples],
            outputs: vec![PartialOutput::default(); samples],
        }
    }

    pub(crate) fn is_due(&self, steps: u64) -> bool {
        let last = self.progress.failed_at;
        // A quotient, because 7/700 rounds to 0.01 while 0.01·700 rounds to more than 7.
        steps > last && (last == 0 || (steps - last) as f64 / last as f64 >= self.resolution)
    }

    /// Scores the next slice. An ending is not recorded, so asking again gives it again.
    pub(crate) fn advance(&mut self, source: &Source, network: &mut Network, steps: u64) -> Option<Ending> {
        let Progress { slices, squared_errors, .. } = self.progress;
        let remaining = self.test_size - slices as usize * SLICE_SAMPLES;
        let squared_errors = squared_errors + self.score(source, network, slices, remaining);
        // The sum only grows, so this is a lower bound on the test loss until the last slice makes it exact.
        let loss = squared_errors / self.test_size as f64;
        if !loss.is_finite() {
            return Some(Ending::NotFinite);
        }
        if loss >= self.threshold {
            self.progress = Progress { failed_at: steps, ..Progress::default() };
        } else if remaining > SLICE_SAMPLES {
            self.progress = Progress { slices: slices + 1, squared_errors, ..self.progress };
        } else {
            return Some(Ending::Passed { loss });
        }
        None
    }

    /// The sum of the squared errors of a slice, or of its first `limit` samples if that is fewer.
    fn score(&mut self, source: &Source, network: &mut Network, slice: u64, limit: usize) -> f64 {
        source.draw(self.cpu, Purpose::Test, slice, &mut self.slice);
        let Self { cpu, slice, preactivations, outputs, .. } = self;
        outputs.fill(PartialOutput::default());
        for index in 0..network.tile_count() {
            network.tile(index).forward(*cpu, source.blocks(), slice, preactivations, outputs, |_, _| {});
        }
        let errors = outputs.iter().zip(&slice.labels).map(|(&output, &label)| network.error(output, label));
        errors.take(limit).map(|error| error * error).sum()
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;

    use super::*;

    fn next_check(resolution: f64, failed_at: u64) -> Option<u64> {
        let trial = Trial { cell: Cell { resolution, ..Cell::default() }, seed: 0 };
        let progress = Progress { failed_at, ..Progress::default() };
        let checker = Checker::new(Cpu::fastest(), &trial.cell, &Source::new(&trial), progress);
        (failed_at..).find(|&steps| checker.is_due(steps))
    }

    #[test]
    fn a_check_is_due_once_the_samples_have_grown_by_the_resolution() {
        for (resolution, last, next) in [
            (0.01, 0, 1),
            (0.01, 100, 101),
            (0.01, 101, 103),
            (0.01, 700, 707),
            (0.0, 900, 901),
            (1.0, 8, 16),
        ] {
            assert_eq!(next_check(resolution, last), Some(next), "{resolution} after {last}");
        }
    }
}
