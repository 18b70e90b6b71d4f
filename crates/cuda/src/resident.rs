//! A replica on a card: its buffers, the jobs that it needs, and what it makes of their results.

use std::ops::Range;

use bytemuck::{NoUninit, Zeroable};
use latentsweep_common::{Activation, Fact, Model, Trial};
use latentsweep_engine::{Due, Logbook, Recipe};

use crate::backend::Backend;
use crate::error::CardError;
use crate::job::{self, Address, Block, Job, Purpose, SIDE};
use crate::layout::Layout;
use crate::replica::{Replica, padded_length, parameter_spans};

/// How a replica's time on a card ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Found(Fact),
    /// A loss was not finite, and only a CPU may say what that means. The trial must go on there from its
    /// last checkpoint, or from its start.
    NeedsCpu,
}

pub(crate) struct Resident {
    pub(crate) trial: Trial,
    pub(crate) logbook: Logbook,
    pub(crate) ending: Option<Ending>,
    /// The steps and the slices of tests since it joined.
    pub(crate) progress: u64,
    layout: Layout,
    /// What all of its jobs have in common.
    job: Job,
    buffers: Vec<Address>,
    /// The slices that the last check needed for its verdict. The next will need about as many.
    slices_last_needed: u64,
}

impl Resident {
    /// Leaves nothing on the card if it fails.
    pub(crate) fn upload(backend: &mut dyn Backend, replica: Replica) -> Result<Self, CardError> {
        let Replica { trial, logbook, network } = replica;
        let layout = Layout::of(&trial.cell);
        let mut buffers = Buffers { backend, made: Vec::new() };
        let job = common_job(&trial, &layout, &network, &mut buffers)?;
        let buffers = std::mem::take(&mut buffers.made);
        Ok(Self { trial, logbook, ending: None, progress: 0, layout, job, buffers, slices_last_needed: 0 })
    }

    pub(crate) fn free(self, backend: &mut dyn Backend) {
        drop(Buffers { backend, made: self.buffers });
    }

    pub(crate) fn tile_count(&self) -> usize {
        self.job.tile_count() as usize
    }

    /// The steps up to its next check, as far as its buffers go.
    pub(crate) fn training_job(&self) -> Option<Job> {
        let Due::Steps(steps) = self.due()? else { return None };
        let batch = self.trial.cell.batch;
        Some(self.job_for(Purpose::Training, steps, batch, batch))
    }

    /// The slices that its check is likely to need still, if one is due.
    pub(crate) fn test_job(&self) -> Option<Job> {
        let Due::Slices(left) = self.due()? else { return None };
        let likely = self.slices_last_needed.max(left.start);
        let end = (likely + likely / 4 + 1).min(left.start + self.layout.slices as u64).min(left.end);
        let size = self.trial.cell.test_size;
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
            self.logbook.record_step(errors / self.trial.cell.batch as f64);
            self.progress += 1;
        }
    }

    /// The same for a test job. Slices after the verdict are ignored, as if they had not been scored.
    pub(crate) fn record_slices(&mut self, errors: &[f64]) {
        for &errors in errors {
            let Some(Due::Slices(left)) = self.due() else { return };
            self.ending = match errors.is_finite() {
                true => self.logbook.record_slice(errors).map(Ending::Found),
                false => Some(Ending::NeedsCpu),
            };
            self.progress += 1;
            if !matches!(self.due(), Some(Due::Slices(_))) {
                self.slices_last_needed = left.start + 1;
            }
        }
    }

    pub(crate) fn end_if_budget_is_spent(&mut self) {
        if let Some(Due::Nothing(fact)) = self.due() {
            self.ending = Some(Ending::Found(fact));
        }
    }

    pub(crate) fn checkpoint(&self, backend: &mut dyn Backend) -> Result<Vec<u8>, CardError> {
        let mut network = vec![0.0_f32; padded_length(&self.trial.cell)];
        backend.read(self.job.network, bytemuck::cast_slice_mut(&mut network))?;
        let mut parameters = Vec::with_capacity(network.len());
        parameter_spans(&self.trial.cell).for_each(|span| parameters.extend_from_slice(&network[span]));
        Ok(self.logbook.checkpoint(&parameters))
    }

    fn due(&self) -> Option<Due> {
        self.ending.is_none().then(|| self.logbook.due(self.layout.steps as u64))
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

fn common_job(
    trial: &Trial,
    layout: &Layout,
    network: &[f32],
    buffers: &mut Buffers,
) -> Result<Job, CardError> {
    let (cell, recipe) = (&trial.cell, Recipe::of(trial));
    let (mut blocks, mut digits) = (Vec::new(), Vec::<u64>::new());
    for block in &recipe.blocks {
        blocks.push(Block {
            first: block.features.start as u32,
            count: block.features.len() as u32,
            cluster: block.cluster as u32,
            first_digit: digits.len() as u32,
            digit_count: block.digits.len() as u32,
            polarity: block.polarity,
        });
        digits.extend(&block.digits);
    }
    let (labels, polynomial) = (cell.labels(), recipe.polynomial.unwrap_or_default());
    Ok(Job {
        blocks: buffers.filled(&blocks)?,
        digits: buffers.filled(&digits)?,
        moments: buffers.filled(&recipe.moments)?,
        labels: buffers.filled(&labels)?,
        polynomial: buffers.filled(&polynomial.concat())?,
        network: buffers.filled(network)?,
        latents: buffers.empty(layout.latents)?,
        features: buffers.empty(layout.features)?,
        preactivations: buffers.empty(layout.preactivations)?,
        pulls: buffers.empty(layout.pulls)?,
        open_sums: buffers.empty(layout.open_sums)?,
        seed: trial.seed,
        pull_per_error: -2.0 * cell.lr / cell.batch as f64,
        d: cell.d as u32,
        width: cell.width as u32,
        block_count: blocks.len() as u32,
        label_count: labels.len() as u32,
        model: match cell.model {
            Model::Bsc => job::Model::Bsc,
            Model::Gaussian => job::Model::Gaussian,
            Model::Uniform => job::Model::Uniform,
            Model::Rademacher => job::Model::Rademacher,
        } as u32,
        activation: match cell.activation {
            Activation::Relu => job::Activation::Relu,
            Activation::Tanh => job::Activation::Tanh,
            Activation::Exp8 | Activation::Poly(_) | Activation::Hermite(_) => job::Activation::Polynomial,
        } as u32,
        terms: polynomial[0].len() as u32,
        is_tabled: recipe.is_tabled.into(),
        ..Job::zeroed()
    })
}

/// Buffers that are freed when this is dropped. One of no bytes is not made, and has the address 0.
struct Buffers<'a> {
    backend: &'a mut dyn Backend,
    made: Vec<Address>,
}

impl Buffers<'_> {
    fn empty(&mut self, bytes: usize) -> Result<Address, CardError> {
        if bytes == 0 {
            return Ok(0);
        }
        let buffer = self.backend.allocate(bytes)?;
        self.made.push(buffer);
        Ok(buffer)
    }

    fn filled<T: NoUninit>(&mut self, values: &[T]) -> Result<Address, CardError> {
        let buffer = self.empty(size_of_val(values))?;
        if !values.is_empty() {
            self.backend.write(buffer, bytemuck::cast_slice(values))?;
        }
        Ok(buffer)
    }
}

impl Drop for Buffers<'_> {
    fn drop(&mut self) {
        self.made.drain(..).for_each(|buffer| self.backend.free(buffer));
    }
}
