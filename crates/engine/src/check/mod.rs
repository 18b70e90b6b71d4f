//! When the test loss is checked, and the verdict, which is reached a slice of the test set at a time.

mod anchor;
mod ranked;
mod slice;
mod test_set;

use latentsweep_common::Cell;

use self::ranked::Ranked;
pub(crate) use self::test_set::TestSet;
use crate::data::SLICE_SAMPLES;
use crate::pace::Pace;

/// Where the checks stand: all that a checkpoint needs of them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The step of the last check that failed, or 0.
    pub(crate) failed_at: u64,
    /// The slices that the check under way has scored, and the sum of their errors.
    pub(crate) slices: u64,
    pub(crate) errors: f64,
}

/// The errors on one slice of a test. Its loss is the sum over all slices, divided by `cases`.
pub(crate) struct Score {
    pub(crate) errors: f64,
    pub(crate) cases: usize,
    pub(crate) is_last: bool,
}

/// The schedule and the verdict, which are the same for every trainer.
pub(crate) struct Checker {
    pace: Pace,
    threshold: f64,
    resolution: f64,
}

impl Progress {
    /// Whether a trial of `cell` can be here after `steps` steps.
    pub(crate) fn is_possible(&self, cell: &Cell, steps: u64) -> bool {
        let slices = if Ranked::suits(cell) { 1 } else { cell.test_size.div_ceil(SLICE_SAMPLES) };
        self.failed_at <= steps && self.slices < slices as u64 && (0.0..f64::INFINITY).contains(&self.errors)
    }
}

impl Checker {
    pub(crate) fn new(cell: &Cell) -> Self {
        Self { pace: Pace::of(cell), threshold: cell.threshold, resolution: cell.resolution }
    }

    pub(crate) fn is_due(&self, progress: &Progress, steps: u64) -> bool {
        let (last, now) = (self.pace.samples(progress.failed_at), self.pace.samples(steps));
        // A quotient, because 7/700 rounds to 0.01 while 0.01·700 rounds to more than 7.
        now > last && (last == 0 || (now - last) as f64 / last as f64 >= self.resolution)
    }

    /// Takes the next slice's `score`, and gives the test loss if the check has passed. That is not recorded, so
    /// scoring the slice again gives it again.
    pub(crate) fn judge(&self, progress: &mut Progress, score: Score, steps: u64) -> Option<f64> {
        let errors = progress.errors + score.errors;
        // The sum only grows, so this is a lower bound on the test loss until the last slice makes it exact.
        let loss = errors / score.cases as f64;
        // NaN only fails. Were it to end the trial, the order of the test samples could decide a fact.
        if loss >= self.threshold || loss.is_nan() {
            *progress = Progress { failed_at: steps, ..Progress::default() };
        } else if score.is_last {
            return Some(loss);
        } else {
            *progress = Progress { slices: progress.slices + 1, errors, ..*progress };
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_check(resolution: f64, failed_at: u64) -> Option<u64> {
        let checker = Checker::new(&Cell { resolution, ..Cell::default() });
        let progress = Progress { failed_at, ..Progress::default() };
        (failed_at..).find(|&steps| checker.is_due(&progress, steps))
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
