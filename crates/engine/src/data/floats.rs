//! The models whose features are floats: a cluster's bit times mean + deviation·noise.

use std::ops::Range;

use super::{Block, Features, Latents, Sampler};
use crate::kernels::{Cpu, Row, dense, normal};
use crate::stream::Stream;

pub(super) const RUN: usize = normal::RUN;

/// Draws independent values of mean 0 and variance 1. It is all that sets these models apart.
pub(super) type Noise = fn(Cpu, &mut [[f32; RUN]], &mut Stream);

pub(super) struct Values {
    noise: Noise,
    means: Vec<f32>,
    deviations: Vec<f32>,
    samples: usize,
    /// For each block in turn, a matrix of samples by features.
    runs: Vec<[f32; RUN]>,
}

impl Values {
    pub(super) fn new(sampler: &Sampler, samples: usize, noise: Noise) -> Self {
        Self {
            noise,
            means: sampler.means.iter().map(|&mean| mean as f32).collect(),
            deviations: sampler.deviations.clone(),
            samples,
            runs: vec![[0.0; RUN]; (samples * sampler.d).div_ceil(RUN)],
        }
    }

    fn span(&self, block: &Block) -> Range<usize> {
        block.features.start * self.samples..block.features.end * self.samples
    }
}

impl Features for Values {
    fn draw(&mut self, cpu: Cpu, blocks: &[Block], latents: &Latents, stream: &mut Stream) {
        (self.noise)(cpu, &mut self.runs, stream);
        for block in blocks {
            let span = self.span(block);
            let matrix = &mut self.runs.as_flattened_mut()[span];
            let means = &self.means[block.features.clone()];
            let deviations = &self.deviations[block.features.clone()];
            normal::shift_and_sign(cpu, matrix, means, deviations, latents.of(block.cluster));
        }
    }

    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]) {
        dense::add_product(cpu, preactivations, &self.runs.as_flattened()[self.span(block)], weights);
    }

    fn update(&mut self, cpu: Cpu, block: &Block, _: &Latents, weights: &mut [Row], pulls: &mut [Row]) {
        dense::add_transposed_product(cpu, weights, &self.runs.as_flattened()[self.span(block)], pulls);
    }

    fn write(&self, block: &Block, matrix: &mut [f32]) {
        let d = self.means.len();
        let lines = self.runs.as_flattened()[self.span(block)].chunks_exact(block.features.len());
        for (sample, line) in matrix.chunks_exact_mut(d).zip(lines) {
            sample[block.features.clone()].copy_from_slice(line);
        }
    }

    fn packed_words(&self, _: &[Block]) -> usize {
        self.means.len()
    }

    fn pack(&self, blocks: &[Block], packed: &mut [u32]) {
        for block in blocks {
            self.write(block, bytemuck::cast_slice_mut(packed));
        }
    }

    fn unpack<'a>(&mut self, blocks: &[Block], packed: &dyn Fn(usize) -> &'a [u32]) {
        for block in blocks {
            let span = self.span(block);
            let lines = self.runs.as_flattened_mut()[span].chunks_exact_mut(block.features.len());
            for (sample, line) in lines.enumerate() {
                line.copy_from_slice(bytemuck::cast_slice(&packed(sample)[block.features.clone()]));
            }
        }
    }

    fn floats(&self) -> Option<&[f32]> {
        Some(self.runs.as_flattened())
    }
}
