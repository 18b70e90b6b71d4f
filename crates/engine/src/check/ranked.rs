//! A test set that is kept in memory and scored hardest first, so that a check fails after few samples.
//!
//! A few samples hold most of the error, and they stay the same from one check to the next. The order
//! decides only how soon a failure is certain, so it needs no place in a checkpoint.

use std::collections::BinaryHeap;
use std::iter::from_fn;

use latentsweep_common::Cell;

use super::SLICE_SAMPLES;
use super::test_set::Slice;
use crate::data::Source;
use crate::network::Network;

/// More than any two orders of one sum can differ by.
const ROUNDING: f64 = 1e-9;

/// The bits of a sample's last error as an `f32`, which order as it does, above its index.
type Rank = u64;

pub(super) struct Ranked {
    /// A sum of errors that rules out the threshold, in whatever order it was taken.
    too_much: f64,
    /// So many words for each sample.
    packed: Vec<u32>,
    stride: usize,
    labels: Vec<f64>,
    /// Each sample's squared error when it was last scored.
    errors: Vec<f64>,
    /// Errors fall, so a sample that has not been scored for long comes to the top again.
    hardest: BinaryHeap<Rank>,
    /// Those that the check under way has taken from `hardest`.
    scored: Vec<u32>,
}

impl Ranked {
    pub(super) fn new(cell: &Cell, source: &Source, slice: &mut Slice) -> Self {
        let (size, stride) = (cell.test_size, slice.batch.features.packed_words(source.blocks()));
        let (mut packed, mut labels) = (vec![0; size * stride], vec![0.0; size]);
        let slices = packed.chunks_mut(SLICE_SAMPLES * stride).zip(labels.chunks_mut(SLICE_SAMPLES));
        for (index, (packed, labels)) in (0..).zip(slices) {
            slice.draw(source, index);
            slice.batch.features.pack(source.blocks(), packed);
            labels.copy_from_slice(&slice.batch.labels[..labels.len()]);
        }
        Self {
            too_much: cell.threshold * size as f64 * (1.0 + ROUNDING),
            packed,
            stride,
            labels,
            errors: vec![f64::INFINITY; size],
            hardest: BinaryHeap::with_capacity(size),
            scored: (0..size as u32).collect(),
        }
    }

    /// The sum of the squared errors, as slices in their own order give it, or any sum that is too much.
    pub(super) fn errors(&mut self, source: &Source, network: &mut Network, slice: &mut Slice) -> f64 {
        let rank = |sample: u32| {
            u64::from((self.errors[sample as usize] as f32).to_bits()) << 32 | u64::from(sample)
        };
        self.hardest.extend(self.scored.drain(..).map(rank));
        let mut sum = 0.0;
        while !self.hardest.is_empty() {
            let first = self.scored.len();
            self.scored.extend(from_fn(|| self.hardest.pop()).take(SLICE_SAMPLES).map(|rank| rank as u32));
            let samples = &self.scored[first..];
            let mut rows = [&self.packed[..self.stride]; SLICE_SAMPLES];
            for ((row, label), &sample) in rows.iter_mut().zip(&mut slice.batch.labels).zip(samples) {
                *row = &self.packed[sample as usize * self.stride..][..self.stride];
                *label = self.labels[sample as usize];
            }
            slice.batch.features.unpack(source.blocks(), &rows);
            for (error, &sample) in slice.squared_errors(source, network).zip(samples) {
                self.errors[sample as usize] = error;
                sum += error;
            }
            if sum > self.too_much || sum.is_nan() {
                return sum;
            }
        }
        self.errors.chunks(SLICE_SAMPLES).map(|errors| errors.iter().sum::<f64>()).sum()
    }
}
