//! The classifier's checkpoint.
//!
//! After the usual opening, and little-endian: the steps done, the test examples classified, the epoch's and the
//! curve's open sums, each class's hits, the curve's losses, and line by line the parameters and their two moments.

use bytemuck::{cast_slice, cast_slice_mut};
use latentsweep_common::{LabelledRows, Trial};

use super::Classifier;
use super::lines::lines;
use crate::checkpoint::{self, CheckpointError, float_bytes, take};
use crate::curve::Curve;
use crate::kernels::{Cpu, Row};
use crate::pace::Pace;

impl Classifier {
    pub(super) fn save(&self) -> Vec<u8> {
        let (shape, mut bytes) = (self.network.shape(), checkpoint::opening(&self.trial));
        let counts =
            [self.steps, self.tested as u64, self.epoch_loss.to_bits(), self.curve.open_sum.to_bits()];
        let floats = self.curve.points().len() + (1 + self.optimizer.moments.len()) * shape.parameter_count();
        bytes.reserve_exact(size_of_val(&counts) + size_of_val(&self.hits[..]) + floats * size_of::<f32>());
        bytes.extend(counts.iter().chain(&self.hits).flat_map(|count| count.to_le_bytes()));
        bytes.extend(self.curve.points().iter().flat_map(|point| float_bytes(point.loss)));
        for (_, line) in lines(shape) {
            for rows in [&self.network.rows].into_iter().chain(&self.optimizer.moments) {
                let values =
                    line.clone().into_iter().flatten().map(|place| cast_slice::<Row, f32>(rows)[place]);
                bytes.extend(values.flat_map(float_bytes));
            }
        }
        bytes
    }

    pub(super) fn restore(
        trial: &Trial,
        cpu: Cpu,
        data: &dyn LabelledRows,
        bytes: &[u8],
    ) -> Result<Self, CheckpointError> {
        let state = checkpoint::after_opening(trial, bytes)?;
        Self::new(trial, cpu, data).with_state(state)
    }

    fn with_state(mut self, mut bytes: &[u8]) -> Result<Self, CheckpointError> {
        let bytes = &mut bytes;
        self.steps = u64::from_le_bytes(take(bytes)?);
        self.tested = usize::try_from(u64::from_le_bytes(take(bytes)?)).unwrap_or(usize::MAX);
        self.epoch_loss = f64::from_le_bytes(take(bytes)?);
        let open_sum = f64::from_le_bytes(take(bytes)?);
        for hits in &mut self.hits {
            *hits = u64::from_le_bytes(take(bytes)?);
        }
        if !self.is_possible() {
            return Err(CheckpointError::Malformed);
        }
        let mut next_float = || take(bytes).map(f32::from_le_bytes);
        let losses: Result<Vec<_>, _> =
            (0..Curve::point_count_after(self.epochs_done())).map(|_| next_float()).collect();
        self.curve = Curve::new(Pace::even(self.train_size as u64), losses?, open_sum);
        for (_, line) in lines(self.network.shape()) {
            for rows in [&mut self.network.rows].into_iter().chain(&mut self.optimizer.moments) {
                for place in line.clone().into_iter().flatten() {
                    cast_slice_mut::<Row, f32>(rows)[place] = next_float()?;
                }
            }
        }
        self.shuffle_epoch();
        if bytes.is_empty() { Ok(self) } else { Err(CheckpointError::Malformed) }
    }

    /// Whether a run could have given these counts.
    fn is_possible(&self) -> bool {
        let testable = if self.steps == self.last_step() { self.test_labels().len() } else { 0 };
        let mut tested = self.tested as u64;
        let hits_were_tested = self.hits.iter().zip(self.test_sizes()).all(|(&hits, size)| {
            let of_class = size.min(tested);
            tested -= of_class;
            hits <= of_class
        });
        self.steps <= self.last_step() && self.tested <= testable && hits_were_tested
    }
}
