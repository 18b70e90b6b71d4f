//! Features that are held as floats, and what a data model must do to fill them.

use std::ops::Range;
use std::sync::Arc;

use super::batch::{Block, Draw, Features, Latents};
use crate::kernels::{Cpu, Row, dense, normal};

pub(super) const RUN: usize = normal::RUN;

/// A data model's way to draw the features of a batch, given its latents.
pub(super) trait FloatModel: Send + Sync {
    fn draw(&self, matrices: &mut Matrices, draw: Draw);
}

/// For each block in turn, a matrix of samples by features.
pub(super) struct Matrices {
    model: Arc<dyn FloatModel>,
    d: usize,
    pub(super) runs: Vec<[f32; RUN]>,
    pub(super) samples: usize,
    /// The features from here on have weights of 0, so a block that starts among them adds nothing to the output.
    pub(super) weighted: usize,
    /// Those from here on are 0, and a block that starts among them need not be filled.
    pub(super) drawn: usize,
}

impl Matrices {
    pub(super) fn new(model: Arc<dyn FloatModel>, d: usize, samples: usize) -> Self {
        let runs = bytemuck::zeroed_vec((samples * d).div_ceil(RUN));
        Self { model, d, runs, samples, weighted: d, drawn: d }
    }

    fn span(&self, block: &Block) -> Range<usize> {
        block.features.start * self.samples..block.features.end * self.samples
    }

    pub(super) fn of(&self, block: &Block) -> &[f32] {
        &self.runs.as_flattened()[self.span(block)]
    }

    pub(super) fn of_mut(&mut self, block: &Block) -> &mut [f32] {
        let span = self.span(block);
        &mut self.runs.as_flattened_mut()[span]
    }
}

impl Features for Matrices {
    fn draw(&mut self, draw: Draw) {
        Arc::clone(&self.model).draw(self, draw);
    }

    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]) {
        if block.features.start < self.weighted {
            dense::add_product(cpu, preactivations, self.of(block), weights);
        }
    }

    fn update(
        &self,
        cpu: Cpu,
        block: &Block,
        _: &Latents,
        weights: &mut [Row],
        pulls: &mut [Row],
        _: &mut [Row],
    ) {
        if !self.has_ended_before(block) {
            dense::add_transposed_product(cpu, weights, self.of(block), pulls);
        }
    }

    fn has_ended_before(&self, block: &Block) -> bool {
        block.features.start >= self.drawn
    }

    fn write(&self, block: &Block, matrix: &mut [f32]) {
        let lines = self.of(block).chunks_exact(block.features.len());
        for (sample, line) in matrix.chunks_exact_mut(self.d).zip(lines) {
            let sample = &mut sample[block.features.clone()];
            if self.has_ended_before(block) { sample.fill(0.0) } else { sample.copy_from_slice(line) }
        }
    }

    fn packed_words(&self, _: &[Block]) -> usize {
        self.d
    }

    fn pack(&self, blocks: &[Block], packed: &mut [u32]) {
        for block in blocks {
            self.write(block, bytemuck::cast_slice_mut(packed));
        }
    }

    fn unpack<'a>(&mut self, blocks: &[Block], packed: &dyn Fn(usize) -> &'a [u32]) {
        for block in blocks {
            for (sample, line) in self.of_mut(block).chunks_exact_mut(block.features.len()).enumerate() {
                line.copy_from_slice(bytemuck::cast_slice(&packed(sample)[block.features.clone()]));
            }
        }
    }

    fn floats(&self) -> Option<&[f32]> {
        Some(self.runs.as_flattened())
    }
}
