//! Samples that are drawn once and kept, in a compact form from which any of them can be put in a batch.

use latentsweep_common::Cell;

use super::{Batch, Source};
use crate::kernels::Cpu;
use crate::stream::Purpose;

/// The samples that are drawn from one stream, of a set that is not a batch.
pub(crate) const SLICE_SAMPLES: usize = 64;

pub(crate) struct HeldSamples {
    /// For each sample, `stride` words of features.
    packed: Vec<u32>,
    stride: usize,
    /// Each sample's latent bits, as an index into the truth table.
    bits: Vec<u16>,
}

impl HeldSamples {
    /// The first `count` samples of the streams for `purpose`.
    pub(crate) fn draw(cpu: Cpu, source: &Source, purpose: Purpose, count: usize) -> Self {
        let mut slice = source.empty_batch(SLICE_SAMPLES);
        let stride = slice.features.packed_words(source.blocks());
        let (mut packed, mut bits) = (vec![0; count * stride], vec![0; count]);
        let slices = packed.chunks_mut(SLICE_SAMPLES * stride).zip(bits.chunks_mut(SLICE_SAMPLES));
        for (index, (packed, bits)) in (0..).zip(slices) {
            source.draw(cpu, purpose, index, &mut slice);
            slice.features.pack(source.blocks(), packed);
            for (sample, bits) in bits.iter_mut().enumerate() {
                let is_set = |&cluster: &usize| slice.latents.of(cluster)[sample] < 0.0;
                *bits = (0..source.clusters).filter(is_set).map(|cluster| 1 << cluster).sum();
            }
        }
        Self { packed, stride, bits }
    }

    /// What [`Self::draw`] keeps.
    pub(crate) fn bytes(cell: &Cell, count: usize) -> usize {
        count * (Source::packed_bytes(cell) + size_of::<u16>())
    }

    /// Puts the `chosen` samples in `batch`, which is then ready to go forward. If they are too few to fill it,
    /// the last is repeated.
    pub(crate) fn load(&self, source: &Source, chosen: &[u32], batch: &mut Batch) {
        let held = |sample: usize| chosen[sample.min(chosen.len() - 1)] as usize;
        for sample in 0..batch.labels.len() {
            source.set_latents(batch, sample, self.bits[held(sample)].into());
        }
        batch
            .features
            .unpack(source.blocks(), &|sample| &self.packed[held(sample) * self.stride..][..self.stride]);
    }
}
