//! The `gaussian` model: each feature is its cluster's bit times N(1-2δ, 4δ(1-δ)).

use std::ops::Range;

use super::{Block, Features, Latents, Source};
use crate::kernels::{Cpu, Row, dense, normal};
use crate::stream::Stream;

pub(super) struct Values {
    mean: f32,
    deviation: f32,
    samples: usize,
    /// For each block in turn, a matrix of samples by features.
    runs: Vec<[f32; normal::RUN]>,
}

impl Values {
    pub(super) fn new(source: &Source, samples: usize) -> Self {
        let delta = source.delta;
        Self {
            mean: (1.0 - 2.0 * delta) as f32,
            deviation: (4.0 * delta * (1.0 - delta)).sqrt() as f32,
            samples,
            runs: vec![[0.0; normal::RUN]; (samples * source.d).div_ceil(normal::RUN)],
        }
    }

    fn span(&self, block: &Block) -> Range<usize> {
        block.features.start * self.samples..block.features.end * self.samples
    }
}

impl Features for Values {
    fn draw(&mut self, cpu: Cpu, blocks: &[Block], latents: &Latents, stream: &mut Stream) {
        normal::fill(cpu, &mut self.runs, stream);
        for block in blocks {
            let span = self.span(block);
            let matrix = &mut self.runs.as_flattened_mut()[span];
            normal::shift_and_sign(cpu, matrix, self.mean, self.deviation, latents.of(block.cluster));
        }
    }

    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]) {
        dense::add_product(cpu, preactivations, &self.runs.as_flattened()[self.span(block)], weights);
    }

    fn update(&mut self, cpu: Cpu, block: &Block, _: &Latents, weights: &mut [Row], pulls: &mut [Row]) {
        dense::add_transposed_product(cpu, weights, &self.runs.as_flattened()[self.span(block)], pulls);
    }

    fn write(&self, block: &Block, matrix: &mut [f32]) {
        let d = matrix.len() / self.samples;
        let lines = self.runs.as_flattened()[self.span(block)].chunks_exact(block.features.len());
        for (sample, line) in matrix.chunks_exact_mut(d).zip(lines) {
            sample[block.features.clone()].copy_from_slice(line);
        }
    }

    fn floats(&self) -> Option<&[f32]> {
        Some(self.runs.as_flattened())
    }
}
