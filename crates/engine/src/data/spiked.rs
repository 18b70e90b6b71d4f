//! The `spiked` model: standard normal features, except that a cluster's projection is √(1+θ) times its latent.

use latentsweep_common::Cell;

use super::batch::Draw;
use super::floats::{FloatModel, Matrices, RUN};
use crate::kernels::normal;

pub(super) struct Spiked {
    /// √(1+θ).
    gain: f32,
}

impl Spiked {
    pub(super) fn new(cell: &Cell) -> Self {
        Self { gain: (1.0 + cell.spike()).sqrt() as f32 }
    }
}

impl FloatModel for Spiked {
    fn draw(&self, matrices: &mut Matrices, Draw { cpu, blocks, latents, mut stream, .. }: Draw) {
        normal::fill(cpu, &mut matrices.runs, &mut stream);
        for blocks in blocks.chunk_by(|a, b| a.cluster == b.cluster) {
            let size = (blocks[blocks.len() - 1].features.end - blocks[0].features.start) as f32;
            for (sample, latent) in latents.of(blocks[0].cluster).iter().enumerate() {
                let line = |width: usize| sample * width..(sample + 1) * width;
                let mut sums = [0.0; RUN];
                for block in blocks {
                    let values = &matrices.of(block)[line(block.features.len())];
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
                for half in [32, 16, 8, 4, 2, 1] {
                    (0..half).for_each(|lane| sums[lane] += sums[lane + half]);
                }
                // This takes out the projection that was drawn, and puts in the latent's.
                let shift = (self.gain * latent * size.sqrt() - sums[0]) / size;
                for block in blocks {
                    matrices.of_mut(block)[line(block.features.len())]
                        .iter_mut()
                        .for_each(|value| *value += shift);
                }
            }
        }
    }
}
