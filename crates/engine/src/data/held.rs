//! Samples that are drawn once and kept, in a compact form from which any of them can be put in a batch.

use std::sync::Arc;

use super::batch::Batch;
use super::sampler::Sampler;
use crate::stream::Purpose;

/// The test set, a fixed training set and a first batch are drawn in slices of this size, each from its own stream.
pub(crate) const SLICE_SAMPLES: usize = 64;

pub(crate) struct HeldSamples {
    /// For each sample, `stride` words of features.
    packed: Vec<u32>,
    stride: usize,
    /// Samples by clusters.
    latents: Vec<f32>,
    labels: Vec<f64>,
}

impl HeldSamples {
    /// The first `count` samples of the streams for `purpose`.
    pub(crate) fn draw(sampler: &Arc<Sampler>, purpose: Purpose, count: usize) -> Self {
        let mut slice = sampler.empty_batch(SLICE_SAMPLES);
        let stride = slice.features.packed_words(&sampler.blocks);
        let mut packed = vec![0; count * stride];
        let (mut latents, mut labels) =
            (Vec::with_capacity(count * sampler.clusters), Vec::with_capacity(count));
        for (index, packed) in (0..).zip(packed.chunks_mut(SLICE_SAMPLES * stride)) {
            slice.draw(purpose, index);
            slice.features.pack(&sampler.blocks, packed);
            let samples = packed.len() / stride;
            latents.extend((0..samples).flat_map(|sample| slice.latents.of_sample(sample)));
            labels.extend(&slice.labels[..samples]);
        }
        Self { packed, stride, latents, labels }
    }

    /// Fills `batch` with the `chosen` samples.
    pub(crate) fn load(&self, chosen: &[u32], Batch { sampler, labels, latents, features, .. }: &mut Batch) {
        for (sample, held) in chosen.iter().map(|&held| held as usize).enumerate() {
            labels[sample] = self.labels[held];
            latents.set(sample, |cluster| self.latents[held * sampler.clusters + cluster]);
        }
        let packed = |sample: usize| &self.packed[chosen[sample] as usize * self.stride..][..self.stride];
        features.unpack(&sampler.blocks, &packed);
    }
}
