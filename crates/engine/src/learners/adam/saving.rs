//! The classifier's checkpoint.
//!
//! After the usual opening, and little-endian: the steps done, the test cells classified, the epoch's and the
//! curve's open sums, each class's hits, the curve's losses, and each parameter with its two moments.

use latentsweep_common::{LabelledRows, Trial};

use super::Classifier;
use crate::checkpoint::{self, CheckpointError, float_bytes, take};
use crate::curve::Curve;
use crate::kernels::Cpu;
use crate::kernels::moments::Moments;

impl Classifier {
    pub(super) fn save(&self) -> Vec<u8> {
        let (layout, mut bytes) = (self.settings.layout, checkpoint::opening(&self.trial));
        let counts =
            [self.steps, self.tested as u64, self.epoch_loss.to_bits(), self.curve.open_sum.to_bits()];
        let parameters: usize = (0..layout.lines()).map(|line| layout.used(line)).sum();
        let floats = self.curve.points().len() + 3 * parameters;
        bytes.reserve_exact(size_of_val(&counts) + size_of_val(&self.hits[..]) + floats * size_of::<f32>());
        bytes.extend(counts.iter().chain(&self.hits).flat_map(|count| count.to_le_bytes()));
        bytes.extend(self.curve.points().iter().flat_map(|point| float_bytes(point.loss)));
        for (line, (weights, Moments { mean, square })) in
            self.parameters.iter().zip(&self.moments).enumerate()
        {
            for band in [weights, mean, square] {
                bytes.extend(band.0[..layout.used(line)].iter().flat_map(|&value| float_bytes(value)));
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
        let (layout, bytes) = (self.settings.layout, &mut bytes);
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
        self.curve = Curve::new(self.settings.pace(), losses?, open_sum);
        for (line, (weights, moments)) in self.parameters.iter_mut().zip(&mut self.moments).enumerate() {
            for band in [weights, &mut moments.mean, &mut moments.square] {
                for value in &mut band.0[..layout.used(line)] {
                    *value = next_float()?;
                }
            }
        }
        self.shuffle_epoch();
        if bytes.is_empty() { Ok(self) } else { Err(CheckpointError::Malformed) }
    }

    /// Whether a run could have given these counts.
    fn is_possible(&self) -> bool {
        let testable = if self.steps == self.settings.steps() { self.test_labels().len() } else { 0 };
        let mut tested = self.tested as u64;
        let hits_were_tested = self.hits.iter().zip(self.test_sizes()).all(|(&hits, size)| {
            let of_class = size.min(tested);
            tested -= of_class;
            hits <= of_class
        });
        self.steps <= self.settings.steps() && self.tested <= testable && hits_were_tested
    }
}
