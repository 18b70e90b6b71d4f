//! Where each step's batch comes from: fresh samples, or a fixed set that is shuffled for each epoch.

use std::sync::Arc;

use latentsweep_common::Cell;

use super::batch::Batch;
use super::held::HeldSamples;
use super::sampler::Sampler;
use crate::stream::{Purpose, shuffle_for_epoch};

pub(crate) struct Batches {
    batch: Batch,
    fixed: Option<FixedSet>,
}

struct FixedSet {
    samples: HeldSamples,
    /// The order of the samples in `epoch`.
    order: Vec<u32>,
    epoch: Option<u64>,
    /// For the end of an epoch, if whole batches leave some samples over.
    short_batch: Option<Batch>,
}

impl Batches {
    pub(crate) fn new(cell: &Cell, sampler: &Arc<Sampler>) -> Self {
        let whole = cell.step_samples();
        let short = cell.fixed_samples.unwrap_or(0) as usize % whole;
        let fixed = cell.fixed_samples.map(|count| FixedSet {
            samples: HeldSamples::draw(sampler, Purpose::FixedSet, count as usize),
            order: vec![0; count as usize],
            epoch: None,
            short_batch: (short > 0).then(|| sampler.empty_batch(short)),
        });
        Self { batch: sampler.empty_batch(whole), fixed }
    }

    /// The batch of the step that follows the `steps` done.
    pub(crate) fn after(&mut self, steps: u64) -> &mut Batch {
        let Some(set) = &mut self.fixed else {
            self.batch.draw(Purpose::Training, steps);
            return &mut self.batch;
        };
        let whole = self.batch.labels.len();
        let steps_per_epoch = set.order.len().div_ceil(whole) as u64;
        let epoch = steps / steps_per_epoch;
        if set.epoch.replace(epoch) != Some(epoch) {
            shuffle_for_epoch(&mut set.order, self.batch.sampler.seed, epoch);
        }
        let unused = &set.order[(steps % steps_per_epoch) as usize * whole..];
        let batch = set.short_batch.as_mut().filter(|_| unused.len() < whole).unwrap_or(&mut self.batch);
        set.samples.load(&unused[..batch.labels.len()], batch);
        batch
    }
}
