//! A replica on a card: the jobs that it needs, and what it makes of their results.

use std::ops::Range;

use latentsweep_common::Fact;
use latentsweep_engine::{Due, Logbook, Offload};

use crate::card::ReplicaId;
use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{Job, Purpose, SIDE};
use crate::layout::Layout;
use crate::upload::upload;

/// How a replica's time on a card ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Found(Fact),
    /// A loss was not finite, and only a CPU may say what that means. The trial must go on there from its
    /// last checkpoint, or from its start.
    NeedsCpu,
}

pub(crate) struct Resident {
    pub(crate) logbook: Logbook,
    pub(crate) ending: Option<Ending>,
    /// The steps and the slices of tests since it joined.
    pub(crate) progress: u64,
    layout: Layout,
    /// What all of its jobs have in common.
    job: Job,
    /// The slices that the last check needed for its verdict. The next will need about as many.
    slices_last_needed: u64,
}

impl Resident {
    pub(crate) fn new(driver: &mut Driver, id: ReplicaId, replica: Offload) -> Result<Self, CardError> {
        let layout = Layout::of(&replica.logbook.trial.cell);
        let (job, logbook) = (upload(driver, id, &replica, &layout)?, replica.logbook);
        Ok(Self { logbook, ending: None, progress: 0, layout, job, slices_last_needed: 0 })
    }

    pub(crate) fn tile_count(&self) -> usize {
        self.job.tile_count() as usize
    }

    /// The steps up to its next check, as far as its buffers go.
    pub(crate) fn training_job(&self) -> Option<Job> {
        let Due::Steps(steps) = self.due(self.layout.steps)? else { return None };
        let batch = self.logbook.trial.cell.batch;
        Some(self.job_for(Purpose::Training, steps, batch, batch))
    }

    /// The slices that its check is likely to need still, if one is due.
    pub(crate) fn test_job(&self) -> Option<Job> {
        let Due::Slices(left) = self.due(1)? else { return None };
        let likely = (self.slices_last_needed * 5 / 4 + 1).max(3 * left.start);
        let end = likely.min(left.start + self.layout.slices as u64).min(left.end);
        let size = self.logbook.trial.cell.test_size;
        let last_samples = SIDE.min(size - (end as usize - 1) * SIDE);
        Some(self.job_for(Purpose::Test, left.start..end, SIDE.min(size), last_samples))
    }

    /// Takes the sum of the squared errors on each batch of a training job.
    pub(crate) fn record_steps(&mut self, errors: &[f64]) {
        for &errors in errors {
            if !errors.is_finite() {
                self.ending = Some(Ending::NeedsCpu);
                return;
            }
            self.logbook.record_step(errors / self.logbook.trial.cell.batch as f64);
            self.progress += 1;
        }
    }

    /// Takes the squared error on each sample of a test job. Slices after the verdict are ignored, as if they had not been scored.
    pub(crate) fn record_slices(&mut self, errors: &[f64]) {
        for errors in errors.chunks(SIDE) {
            let Some(Due::Slices(left)) = self.due(1) else { return };
            self.ending = match errors.iter().all(|error| error.is_finite()) {
                true => self.logbook.record_errors(errors).map(Ending::Found),
                false => Some(Ending::NeedsCpu),
            };
            self.progress += 1;
            if !matches!(self.due(1), Some(Due::Slices(_))) {
                self.slices_last_needed = left.start + 1;
            }
        }
    }

    pub(crate) fn end_if_budget_is_spent(&mut self) {
        if let Some(Due::Nothing(fact)) = self.due(1) {
            self.ending = Some(Ending::Found(fact));
        }
    }

    pub(crate) fn checkpoint(&self, driver: &mut Driver) -> Result<Vec<u8>, CardError> {
        self.logbook.checkpoint(|network| driver.read(self.job.network, network))
    }

    fn due(&self, most_steps: usize) -> Option<Due> {
        self.ending.is_none().then(|| self.logbook.due(most_steps as u64))
    }

    fn job_for(&self, purpose: Purpose, batches: Range<u64>, samples: usize, last_samples: usize) -> Job {
        Job {
            purpose: purpose as u32,
            first_batch: batches.start,
            batches: (batches.end - batches.start) as u32,
            samples: samples as u32,
            last_samples: last_samples as u32,
            ..self.job
        }
    }
}
