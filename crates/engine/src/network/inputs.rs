//! A batch as the first layer sees it, whatever form its features are held in.

use crate::data::Batch;
use crate::kernels::{Cpu, Row, TILE};

/// The most features whose gradient is found at a time.
pub(crate) const MAX_BLOCK: usize = 2 * TILE;

/// The two products of a batch with one tile of the first layer.
pub(crate) trait Inputs {
    fn samples(&self) -> usize;

    /// `preactivations[sample] += Σ x[sample][feature]·weights[feature]`.
    fn forward(&mut self, cpu: Cpu, preactivations: &mut [Row], weights: &[Row]);

    /// Finds `Σ x[sample][feature]·slopes[sample]` for a block of features at a time, in `room`, and gives
    /// `visit` the first feature and the sums. The `slopes` are used up.
    fn backward(
        &mut self,
        cpu: Cpu,
        slopes: &mut [Row],
        room: &mut [Row; MAX_BLOCK],
        visit: impl FnMut(usize, &[Row]),
    );
}

/// The first `count` of some `rows`, set to zero.
pub(crate) fn zeroed(rows: &mut [Row], count: usize) -> &mut [Row] {
    rows[..count].fill(Row::ZERO);
    &mut rows[..count]
}

impl Inputs for Batch {
    fn samples(&self) -> usize {
        self.labels.len()
    }

    fn forward(&mut self, cpu: Cpu, preactivations: &mut [Row], weights: &[Row]) {
        for block in &self.sampler.blocks {
            self.features.forward(cpu, block, preactivations, &weights[block.features.clone()]);
        }
    }

    fn backward(
        &mut self,
        cpu: Cpu,
        slopes: &mut [Row],
        room: &mut [Row; MAX_BLOCK],
        mut visit: impl FnMut(usize, &[Row]),
    ) {
        let Self { sampler, features, latents, carry, .. } = self;
        for block in sampler.blocks.iter().take_while(|block| !features.has_ended_before(block)) {
            let sums = zeroed(room, block.features.len());
            features.update(cpu, block, latents, sums, slopes, carry);
            visit(block.features.start, sums);
        }
    }
}
