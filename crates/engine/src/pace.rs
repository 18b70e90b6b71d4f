//! How steps add up to samples.

use latentsweep_common::Cell;

/// The samples in the first step, and in each later one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    pub(crate) first: u64,
    pub(crate) later: u64,
}

impl Pace {
    pub(crate) fn of(cell: &Cell) -> Self {
        Self { first: cell.first_step_samples() as u64, later: cell.batch as u64 }
    }

    /// The samples in the first `steps` steps.
    pub(crate) fn samples(self, steps: u64) -> u64 {
        steps.checked_sub(1).map_or(0, |later_steps| self.first + later_steps * self.later)
    }

    /// The most steps that take no more than `samples`.
    pub(crate) fn steps_within(self, samples: u64) -> u64 {
        samples.checked_sub(self.first).map_or(0, |rest| 1 + rest / self.later)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_step_has_its_own_size() {
        let pace = Pace { first: 100, later: 8 };
        assert_eq!([0, 1, 2, 3].map(|steps| pace.samples(steps)), [0, 100, 108, 116]);
        assert_eq!([0, 99, 100, 107, 108].map(|samples| pace.steps_within(samples)), [0, 0, 1, 1, 2]);
    }
}
