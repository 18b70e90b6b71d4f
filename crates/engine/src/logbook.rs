//! The course of a trial: what it does next, the verdicts of its checks, and its curve. Every trainer and device uses it.

use std::ops::Range;

use latentsweep_common::{CurvePoint, Fact, Trial};

use crate::bet::Bet;
use crate::curve::Curve;
use crate::data::SLICE_SAMPLES;
use crate::learner::Score;
use crate::pace::Pace;

/// All of a trial's state but the learner's own. `checkpoint.rs` saves and restores it.
pub struct Logbook {
    pub trial: Trial,
    pub(crate) steps: u64,
    pub(crate) progress: Progress,
    pub(crate) curve: Curve,
    pub(crate) pace: Pace,
    last_step: u64,
    /// For a trial that trains for its epochs and is then tested once, the steps in each.
    pub(crate) epoch_steps: Option<u64>,
    bet: Bet,
}

/// Where the checks stand.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The step of the last check that failed, or 0.
    pub(crate) failed_at: u64,
    /// The slices that the check under way has scored, and the sum of their errors.
    pub(crate) slices: u64,
    pub(crate) errors: f64,
}

/// What a trial needs next.
#[derive(Clone, Debug, PartialEq)]
pub enum Due {
    /// The losses of the training batches with these indices, each taken before its step.
    Steps(Range<u64>),
    /// The errors on these slices of the test set, until the check has a verdict.
    Slices(Range<u64>),
    /// Nothing, since the budget is spent.
    Nothing(Fact),
}

impl Logbook {
    pub(crate) fn new(trial: &Trial) -> Self {
        let (cell, pace, epoch) = (&trial.cell, Pace::of(&trial.cell), trial.cell.train_cells() as u64);
        let epoch_steps = cell.has_epochs().then(|| pace.steps_within(epoch));
        let (last_step, curve) = match epoch_steps {
            None => (pace.steps_within(cell.max_samples), Curve::new(pace)),
            // The curve takes each epoch as one step.
            Some(each) => (each * cell.epochs as u64, Curve::new(Pace::Fresh { first: epoch, later: epoch })),
        };
        let (trial, progress) = (trial.clone(), Progress::default());
        Self { trial, steps: 0, progress, curve, pace, last_step, epoch_steps, bet: Bet::NEW }
    }

    /// Asks for no more than `most_steps` steps, and for none beyond the next check or the budget.
    pub fn due(&self, most_steps: u64) -> Due {
        let (cell, steps) = (&self.trial.cell, self.steps);
        if steps <= self.last_step && self.is_checked_at(steps) {
            Due::Slices(self.progress.slices..cell.test_size.div_ceil(SLICE_SAMPLES) as u64)
        } else if steps >= self.last_step {
            Due::Nothing(Fact::Survived { samples: cell.max_samples })
        } else {
            let end = self.last_step.min(steps + most_steps);
            Due::Steps(steps..(steps + 1..end).find(|&step| self.is_checked_at(step)).unwrap_or(end))
        }
    }

    fn is_checked_at(&self, steps: u64) -> bool {
        if self.epoch_steps.is_some() {
            return steps == self.last_step;
        }
        let (last, now) = (self.pace.samples(self.progress.failed_at), self.pace.samples(steps));
        // This divides, because 7/700 rounds to 0.01 while 0.01·700 rounds to more than 7.
        now > last && (last == 0 || (now - last) as f64 / last as f64 >= self.trial.cell.resolution)
    }

    /// Takes the finite `loss` of the next step.
    pub fn record_step(&mut self, loss: f64) {
        self.steps += 1;
        let each = self.epoch_steps.unwrap_or(1);
        if self.steps.is_multiple_of(each) {
            self.curve.record(self.steps / each, loss);
        }
    }

    /// The fact of a trial whose next step has a loss that is not finite.
    pub(crate) fn divergence(&self) -> Fact {
        Fact::Diverged { samples: self.pace.samples(self.epoch_steps.unwrap_or(self.steps + 1)) }
    }

    /// Takes the error on each sample of the next slice of the test set, and gives the fact if the check has passed.
    pub fn record_errors(&mut self, errors: &[f64]) -> Option<Fact> {
        let cases = self.trial.cell.test_size;
        let is_last = (self.progress.slices as usize + 1) * SLICE_SAMPLES >= cases;
        self.judge(&Score { errors, cases, is_last })
    }

    /// A check that passes changes no state, so judging its last slice again gives the same fact.
    pub(crate) fn judge(&mut self, &Score { errors, cases, is_last }: &Score) -> Option<Fact> {
        let Self { steps, progress, .. } = self;
        let sum = progress.errors + errors.iter().sum::<f64>();
        if let Some(each) = self.epoch_steps {
            let completed = is_last.then(|| Fact::Completed { samples: self.pace.samples(each) });
            return if sum.is_finite() { completed } else { Some(self.divergence()) };
        }
        // The sum only grows, so this is a lower bound on the test loss until the last slice makes it exact.
        let (loss, threshold) = (sum / cases as f64, self.trial.cell.threshold);
        if loss < threshold && is_last {
            return Some(Fact::Reached { samples: self.pace.samples(*steps), loss });
        }
        // A NaN fails the check and does not end the trial. Otherwise the order of the test samples could decide a fact.
        let unscored = || cases - progress.slices as usize * SLICE_SAMPLES;
        if loss < threshold
            && !self.bet.wins_on(errors, unscored(), threshold * cases as f64 - progress.errors)
        {
            *progress = Progress { slices: progress.slices + 1, errors: sum, ..*progress };
        } else {
            (*progress, self.bet) = (Progress { failed_at: *steps, ..Progress::default() }, Bet::NEW);
        }
        None
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub(crate) fn samples(&self) -> u64 {
        self.pace.samples(self.steps)
    }

    pub fn curve(&self) -> &[CurvePoint] {
        self.curve.points()
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Cell;

    use super::*;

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
            let trial = Trial { cell: Cell { resolution, ..Cell::default() }, seed: 0 };
            let mut logbook = Logbook::new(&trial);
            (logbook.steps, logbook.progress.failed_at) = (last, last);
            assert_eq!(logbook.due(1000), Due::Steps(last..next), "{resolution}");
        }
    }
}
