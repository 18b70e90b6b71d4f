//! Drawing batches: latent bits, the labels they decide, and the features they are seen through.

mod batches;
mod bsc;
mod floats;
mod held;
mod rademacher;
#[cfg(test)]
mod tests;
mod toy_dataset;
mod uniform;

use std::ops::Range;

use latentsweep_common::{FeatureRun, Model, Trial};
use rand::Rng;

pub(crate) use self::batches::Batches;
pub(crate) use self::bsc::Odds;
pub(crate) use self::held::{HeldSamples, SLICE_SAMPLES};
pub(crate) use self::toy_dataset::ToyDataset;
use crate::kernels::{Cpu, Row, normal, sparse};
use crate::stream::{Purpose, Stream, stream};

/// Neighbouring features of one cluster, few enough that a tile's weights for them stay in the L1 cache.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// Its place among the blocks.
    index: usize,
    pub(crate) cluster: usize,
    pub(crate) features: Range<usize>,
}

/// A batch's features, held in whatever form multiplies fastest.
pub(crate) trait Features: Send {
    fn draw(&mut self, cpu: Cpu, blocks: &[Block], latents: &Latents, stream: &mut Stream);

    /// `preactivations[sample] += Σ x[sample][feature]·weights[feature]`, over the block's features.
    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]);

    /// `weights[feature] += Σ x[sample][feature]·pulls[sample]`, for the block's features.
    ///
    /// The same `pulls` go to every block in ascending order, and are not read again. So a model may
    /// reuse work between blocks, and keep it in `pulls`.
    fn update(&mut self, cpu: Cpu, block: &Block, latents: &Latents, weights: &mut [Row], pulls: &mut [Row]);

    /// Writes the block's columns of a `matrix` of samples by all features.
    fn write(&self, block: &Block, matrix: &mut [f32]);

    /// The room that [`Self::pack`] takes for one sample.
    fn packed_words(&self, blocks: &[Block]) -> usize;

    /// Writes as many of the samples as `packed` has room for, one after another.
    fn pack(&self, blocks: &[Block], packed: &mut [u32]);

    /// Takes the `packed` form of each sample.
    fn unpack<'a>(&mut self, blocks: &[Block], packed: &dyn Fn(usize) -> &'a [u32]);

    /// For each block in turn, a matrix of samples by features, if that is how they are held.
    fn floats(&self) -> Option<&[f32]> {
        None
    }
}

/// The latent bits of a batch as ±1, cluster by cluster.
pub(crate) struct Latents {
    values: Vec<f32>,
    samples: usize,
}

impl Latents {
    pub(crate) fn of(&self, cluster: usize) -> &[f32] {
        &self.values[cluster * self.samples..][..self.samples]
    }

    pub(crate) fn of_sample(&self, sample: usize) -> impl Iterator<Item = f32> + Clone {
        self.values[sample..].iter().step_by(self.samples).copied()
    }

    fn set(&mut self, sample: usize, values: impl Iterator<Item = f32>) {
        values.enumerate().for_each(|(cluster, value)| self.values[cluster * self.samples + sample] = value);
    }
}

/// The distribution that a trial's samples come from.
pub(crate) struct Sampler {
    seed: u64,
    model: Model,
    /// The δ that all features share, if they do. A tiny δ cannot be recovered from the mean 1-2δ.
    delta: Option<f64>,
    d: usize,
    clusters: usize,
    /// Of each feature's noise.
    pub(crate) means: Vec<f64>,
    pub(crate) deviations: Vec<f32>,
    truth_table: Vec<f64>,
    blocks: Vec<Block>,
}

/// Room for a fixed number of samples, drawn again and again.
pub(crate) struct Batch {
    pub(crate) labels: Vec<f64>,
    pub(crate) latents: Latents,
    pub(crate) features: Box<dyn Features>,
}

impl Sampler {
    pub(crate) fn new(Trial { cell, seed }: &Trial) -> Self {
        let runs = cell.feature_runs();
        let (mut means, mut deviations) = (vec![0.0; cell.d], vec![0.0; cell.d]);
        for run in &runs {
            means[run.features.clone()].fill(run.mean);
            deviations[run.features.clone()].fill(run.variance.sqrt() as f32);
        }
        Self {
            seed: *seed,
            model: cell.model,
            delta: cell.uniform_delta(),
            d: cell.d,
            clusters: cell.latents,
            means,
            deviations,
            truth_table: cell.labels(),
            blocks: blocks(&runs),
        }
    }

    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub(crate) fn empty_batch(&self, samples: usize) -> Batch {
        Batch {
            labels: vec![0.0; samples],
            latents: Latents { values: vec![0.0; self.clusters * samples], samples },
            features: match self.model {
                Model::Bsc => Box::new(bsc::Flips::new(self, samples)),
                Model::Gaussian => Box::new(floats::Values::new(self, samples, normal::fill)),
                Model::Uniform => Box::new(floats::Values::new(self, samples, uniform::fill)),
                Model::Rademacher => Box::new(floats::Values::new(self, samples, rademacher::fill)),
            },
        }
    }

    /// Fills `batch` from the stream that `purpose` and `index` name.
    pub(crate) fn draw(&self, cpu: Cpu, purpose: Purpose, index: u64, batch: &mut Batch) {
        let mut stream = stream(self.seed, purpose, index);
        for sample in 0..batch.labels.len() {
            let bits = stream.next_u32() as usize % self.truth_table.len();
            batch.labels[sample] = self.truth_table[bits];
            batch
                .latents
                .set(sample, (0..self.clusters).map(|bit| if bits >> bit & 1 == 1 { -1.0 } else { 1.0 }));
        }
        batch.features.draw(cpu, &self.blocks, &batch.latents, &mut stream);
    }

    /// Writes the features of `batch` to a `matrix` of samples by features.
    pub(crate) fn dense(&self, batch: &Batch, matrix: &mut [f32]) {
        assert_eq!(matrix.len(), batch.labels.len() * self.d);
        for block in &self.blocks {
            batch.features.write(block, matrix);
        }
    }
}

/// Cuts each cluster into blocks.
fn blocks(runs: &[FeatureRun]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for runs in runs.chunk_by(|a, b| a.cluster == b.cluster) {
        let end = runs[runs.len() - 1].features.end;
        for start in (runs[0].features.start..end).step_by(sparse::LINE_LENGTH) {
            let features = start..end.min(start + sparse::LINE_LENGTH);
            blocks.push(Block { index: blocks.len(), cluster: runs[0].cluster, features });
        }
    }
    blocks.shrink_to_fit();
    blocks
}

#[cfg(test)]
impl Sampler {
    /// The batch's features, samples by features, read back through products with unit vectors.
    pub(crate) fn matrix(&self, batch: &Batch) -> ndarray::Array2<f64> {
        let mut unit_vectors = [Row::ZERO; sparse::LINE_LENGTH];
        for (feature, row) in unit_vectors.iter_mut().enumerate() {
            row.0[feature] = 1.0;
        }
        let mut matrix = ndarray::Array2::zeros((batch.labels.len(), self.d));
        for block in &self.blocks {
            let mut rows = vec![Row::ZERO; batch.labels.len()];
            batch.features.forward(Cpu::fastest(), block, &mut rows, &unit_vectors[..block.features.len()]);
            for (sample, row) in rows.iter().enumerate() {
                for (feature, value) in block.features.clone().zip(row.0) {
                    matrix[[sample, feature]] = value.into();
                }
            }
        }
        matrix
    }
}
