//! How steps add up to samples.

use latentsweep_common::Cell;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// The samples in the first step, and in each later one.
    Fresh { first: u64, later: u64 },
    /// A set of `size` samples is used again and again, and the last batch of an epoch may be short.
    Epochs { size: u64, batch: u64 },
}

impl Pace {
    pub(crate) fn of(cell: &Cell) -> Self {
        match cell.fixed_samples.or(cell.has_epochs().then(|| cell.train_cells() as u64)) {
            None => Self::Fresh { first: cell.first_step_samples() as u64, later: cell.batch as u64 },
            Some(size) => Self::Epochs { size, batch: cell.batch as u64 },
        }
    }

    /// The samples in the first `steps` steps.
    pub(crate) fn samples(self, steps: u64) -> u64 {
        match self {
            Self::Fresh { first, later } => steps.checked_sub(1).map_or(0, |rest| first + rest * later),
            Self::Epochs { size, batch } => {
                let per_epoch = size.div_ceil(batch);
                steps / per_epoch * size + steps % per_epoch * batch
            }
        }
    }

    /// The most steps that take no more than `samples`.
    pub(crate) fn steps_within(self, samples: u64) -> u64 {
        match self {
            Self::Fresh { first, later } => samples.checked_sub(first).map_or(0, |rest| 1 + rest / later),
            Self::Epochs { size, batch } => samples / size * size.div_ceil(batch) + samples % size / batch,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_step_has_its_own_size() {
        let pace = Pace::Fresh { first: 100, later: 8 };
        assert_eq!([0, 1, 2, 3].map(|steps| pace.samples(steps)), [0, 100, 108, 116]);
        assert_eq!([0, 99, 100, 107, 108].map(|samples| pace.steps_within(samples)), [0, 0, 1, 1, 2]);
    }

    #[test]
    fn the_last_batch_of_an_epoch_may_be_short() {
        let pace = Pace::Epochs { size: 20, batch: 8 };
        assert_eq!([0, 1, 2, 3, 4].map(|steps| pace.samples(steps)), [0, 8, 16, 20, 28]);
        assert_eq!([7, 19, 20, 27, 28].map(|samples| pace.steps_within(samples)), [0, 2, 3, 3, 4]);
        let one_batch = Pace::Epochs { size: 5, batch: 8 };
        assert_eq!((one_batch.samples(3), one_batch.steps_within(14)), (15, 2));
    }
}
