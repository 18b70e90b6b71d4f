//! Samples that are drawn once and kept, in a compact form from which any of them can be put in a batch.

use super::batch::Batch;
use super::sampler::Sampler;
use crate::kernels::Cpu;
use crate::stream::Purpose;

/// The samples that are drawn from one stream, of a set that is not a batch.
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
    pub(crate) fn draw(cpu: Cpu, sampler: &Sampler, purpose: Purpose, count: usize) -> Self {
        let mut slice = sampler.empty_batch(SLICE_SAMPLES);
        let stride = slice.features.packed_words(sampler.blocks());
        let mut packed = vec![0; count * stride];
        let (mut latents, mut labels) =
            (Vec::with_capacity(count * sampler.clusters), Vec::with_capacity(count));
        for (index, packed) in (0..).zip(packed.chunks_mut(SLICE_SAMPLES * stride)) {
            sampler.draw(cpu, purpose, index, &mut slice);
            slice.features.pack(sampler.blocks(), packed);
            let samples = packed.len() / stride;
            latents.extend((0..samples).flat_map(|sample| slice.latents.of_sample(sample)));
            labels.extend(&slice.labels[..samples]);
        }
        Self { packed, stride, latents, labels }
    }

    /// Fills `batch` with the `chosen` samples.
    pub(crate) fn load(&self, sampler: &Sampler, chosen: &[u32], batch: &mut Batch) {
        for (sample, held) in chosen.iter().map(|&held| held as usize).enumerate() {
            batch.labels[sample] = self.labels[held];
            batch.latents.set(sample, |cluster| self.latents[held * sampler.clusters + cluster]);
        }
        let packed = |sample: usize| &self.packed[chosen[sample] as usize * self.stride..][..self.stride];
        batch.features.unpack(sampler.blocks(), &packed);
    }
}
