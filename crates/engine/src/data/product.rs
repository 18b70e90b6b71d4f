//! The models in which a feature is a latent times mean + deviation·noise, and their kinds of noise.

use latentsweep_common::Cell;
use rand::{Rng, RngExt};

use super::batch::Draw;
use super::floats::{FloatModel, Matrices, RUN};
use super::moments::Moments;
use crate::kernels::{Cpu, normal};
use crate::stream::{Stream, symmetric_uniform};

/// Draws independent values of mean 0 and variance 1. It is all that sets these models apart.
pub(super) type Noise = fn(Cpu, &mut [[f32; RUN]], &mut Stream);

pub(super) struct Product {
    noise: Noise,
    means: Vec<f32>,
    deviations: Vec<f32>,
    is_flips: bool,
    reassign: f64,
}

impl Product {
    pub(super) fn new(cell: &Cell, moments: &Moments, noise: Noise) -> Self {
        let means = moments.means.iter().map(|&mean| mean as f32).collect();
        Self {
            noise,
            means,
            deviations: moments.deviations.clone(),
            is_flips: cell.model.is_flips,
            reassign: cell.reassign,
        }
    }
}

impl FloatModel for Product {
    fn draw(&self, matrices: &mut Matrices, Draw { cpu, blocks, latents, mut stream, .. }: Draw) {
        (self.noise)(cpu, &mut matrices.runs, &mut stream);
        for block in blocks {
            let (matrix, features) = (matrices.of_mut(block), block.features.clone());
            let (means, deviations) = (&self.means[features.clone()], &self.deviations[features]);
            if self.reassign == 0.0 {
                normal::shift_and_sign(cpu, matrix, means, deviations, latents.of(block.cluster));
                continue;
            }
            for (sample, line) in matrix.chunks_exact_mut(means.len()).enumerate() {
                match self.is_flips {
                    true => line.iter_mut().zip(means).for_each(|(value, mean)| *value = flip(*value, *mean)),
                    false => normal::shift_and_sign(cpu, line, means, deviations, &[1.0]),
                }
                // A random word picks each feature's latent. The lowest share `reassign` of words is split evenly
                // between the clusters, and the rest index copies of the feature's own latent.
                let (mut choices, mut words) = ([latents.of(block.cluster)[sample]; 32], [0_u32; RUN]);
                choices
                    .iter_mut()
                    .zip(latents.of_sample(sample))
                    .for_each(|(choice, latent)| *choice = latent);
                let per_word = latents.clusters as f64 / self.reassign / (1_u64 << u32::BITS) as f64;
                stream.fill(&mut words[..line.len()]);
                for (value, word) in line.iter_mut().zip(words) {
                    *value *= choices[((f64::from(word) + 0.5) * per_word).min(31.0) as u8 as usize % 32];
                }
            }
        }
    }
}

/// ±1 with this `mean`, from a value of [`uniform`].
fn flip(uniform: f32, mean: f32) -> f32 {
    if uniform < 3.0_f32.sqrt() * mean { 1.0 } else { -1.0 }
}

/// Even over ±√3.
pub(super) fn uniform(_: Cpu, runs: &mut [[f32; RUN]], stream: &mut Stream) {
    let mut words = [0; RUN];
    for run in runs {
        stream.fill(&mut words);
        *run = words.map(|word| 3.0_f32.sqrt() * symmetric_uniform(word));
    }
}

/// ±1 with equal chances.
pub(super) fn rademacher(_: Cpu, runs: &mut [[f32; RUN]], stream: &mut Stream) {
    for half in runs.as_flattened_mut().as_chunks_mut::<{ u32::BITS as usize }>().0 {
        let word = stream.next_u32();
        *half = std::array::from_fn(|bit| if word & (1 << bit) == 0 { 1.0 } else { -1.0 });
    }
}
