//! A test set that is kept in memory and scored hardest first, so that a check fails after few samples.
//!
//! A few samples hold most of the error, and they stay the same from one check to the next. The order
//! decides only how soon a failure is certain, so it needs no place in a checkpoint.

use std::collections::BinaryHeap;
use std::iter::from_fn;

use latentsweep_common::Cell;

use super::anchor::Anchor;
use super::slice::Slice;
use crate::data::{HeldSamples, SLICE_SAMPLES, Source};
use crate::kernels::{Cpu, TILE};
use crate::network::{Network, Shape};
use crate::stream::Purpose;

/// More than any two orders of one sum can differ by.
const ROUNDING: f64 = 1e-9;
/// The most that is kept, counting each sample's features and [`BYTES_PER_SAMPLE`].
const MAX_BYTES: usize = 48 << 20;
const BYTES_PER_SAMPLE: usize = 28;
/// A kept set is scored without a pause, so it may take only a fraction of a second.
const MAX_PRODUCTS: usize = 1 << 34;

/// The bits of a sample's last error as an `f32`, which order as it does, above its index.
type Rank = u64;

pub(super) struct Ranked {
    /// A sum of errors that rules out the threshold, in whatever order it was taken.
    too_much: f64,
    samples: HeldSamples,
    /// Each sample's error when it was last scored.
    errors: Vec<f64>,
    /// Errors fall, so a sample that has not been scored for long comes to the top again.
    hardest: BinaryHeap<Rank>,
    /// Those that the check under way has taken from `hardest`.
    scored: Vec<u32>,
    /// While there is one, a check scores every sample or none.
    anchor: Option<Anchor>,
}

impl Ranked {
    /// Whether the test set is small enough to keep, and large enough to gain by that. A checkpoint from the
    /// middle of a check is valid only where this is false, so no released cell's answer may change.
    pub(super) fn suits(cell: &Cell) -> bool {
        let Shape { d, width, depth, .. } = Shape::of(cell);
        let products = cell.test_size.saturating_mul((d + TILE + (depth - 1) * width) * width);
        let bytes = cell.test_size * (Source::packed_bytes(cell) + BYTES_PER_SAMPLE);
        cell.test_size > 2 * SLICE_SAMPLES && bytes <= MAX_BYTES && products <= MAX_PRODUCTS
    }

    pub(super) fn new(cpu: Cpu, cell: &Cell, source: &Source, network: &Network) -> Self {
        let size = cell.test_size;
        Self {
            too_much: cell.threshold * size as f64 * (1.0 + ROUNDING),
            samples: HeldSamples::draw(cpu, source, Purpose::Test, size),
            errors: vec![f64::INFINITY; size],
            hardest: BinaryHeap::with_capacity(size),
            anchor: Anchor::suits(cell).then(|| Anchor::new(cpu, cell, source, network)),
            scored: (0..size as u32).collect(),
        }
    }

    /// What [`Self::new`] keeps.
    pub(super) fn bytes(cell: &Cell) -> usize {
        let per_sample = size_of::<f64>() + size_of::<Rank>() + size_of::<u32>();
        let anchor = if Anchor::suits(cell) { Anchor::bytes(cell) } else { 0 };
        HeldSamples::bytes(cell, cell.test_size) + cell.test_size * per_sample + anchor
    }

    /// The sum of the errors, as slices in their own order give it, or any sum that is too much.
    pub(super) fn errors(&mut self, source: &Source, network: &mut Network, slice: &mut Slice) -> f64 {
        let size = self.errors.len() as f64;
        if self.anchor.as_mut().is_some_and(|anchor| anchor.rules_out(network, self.too_much / size)) {
            return f64::INFINITY;
        }
        self.anchor.take_if(|anchor| !anchor.has_served());
        slice.hidden_squares = self.anchor.as_ref().map(|_| 0.0);
        let rank = |sample: u32| {
            u64::from((self.errors[sample as usize] as f32).to_bits()) << 32 | u64::from(sample)
        };
        self.hardest.extend(self.scored.drain(..).map(rank));
        let mut sum = 0.0;
        while !self.hardest.is_empty() {
            let first = self.scored.len();
            self.scored.extend(from_fn(|| self.hardest.pop()).take(SLICE_SAMPLES).map(|rank| rank as u32));
            let samples = &self.scored[first..];
            self.samples.load(source, samples, &mut slice.batch);
            for (error, &sample) in slice.errors(source, network).zip(samples) {
                self.errors[sample as usize] = error;
                sum += error;
            }
            if self.anchor.is_none() && (sum > self.too_much || sum.is_nan()) {
                return sum;
            }
        }
        if let Some((anchor, hidden_squares)) = self.anchor.as_mut().zip(slice.hidden_squares) {
            anchor.place(network, sum / size, hidden_squares / size);
        }
        self.errors.chunks(SLICE_SAMPLES).map(|errors| errors.iter().sum::<f64>()).sum()
    }
}
