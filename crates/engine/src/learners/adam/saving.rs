//! What the classifier saves.
//!
//! Its counts are the test examples classified, the bits of the epoch's open sum, and each class's hits. Its floats
//! are, line by line, the parameters and their two moments.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Classifier;
use super::lines::lines;
use crate::checkpoint::{CheckpointError, Saved};
use crate::kernels::Row;

impl Classifier {
    pub(super) fn save_floats(&self, put: &mut dyn FnMut(f32)) {
        for (_, line) in lines(self.network.shape) {
            for rows in [&self.network.rows].into_iter().chain(&self.optimizer.moments) {
                line.clone().into_iter().flatten().for_each(|place| put(cast_slice::<Row, f32>(rows)[place]));
            }
        }
    }

    pub(crate) fn restored(mut self, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let Some(mut saved) = saved else { return Ok(self) };
        self.tested = usize::try_from(saved.take_count()?).unwrap_or(usize::MAX);
        self.epoch_loss = f64::from_bits(saved.take_count()?);
        for hits in &mut self.hits {
            *hits = saved.take_count()?;
        }
        if !self.is_possible(saved.steps) {
            return Err(CheckpointError::Malformed);
        }
        let shape = self.network.shape;
        let mut floats = saved.floats((1 + self.optimizer.moments.len()) * shape.parameter_count())?;
        for (_, line) in lines(shape) {
            for rows in [&mut self.network.rows].into_iter().chain(&mut self.optimizer.moments) {
                for (place, value) in line.clone().into_iter().flatten().zip(&mut floats) {
                    cast_slice_mut::<Row, f32>(rows)[place] = value;
                }
            }
        }
        Ok(self)
    }

    /// Whether a run could have given these counts.
    fn is_possible(&self, steps: u64) -> bool {
        let last_step = self.trial.cell.epochs as u64 * self.epoch_steps();
        let testable = if steps == last_step { self.test_labels().len() } else { 0 };
        let mut tested = self.tested as u64;
        let hits_were_tested = self.hits.iter().zip(self.test_sizes()).all(|(&hits, size)| {
            let of_class = size.min(tested);
            tested -= of_class;
            hits <= of_class
        });
        steps <= last_step && self.tested <= testable && hits_were_tested
    }
}
