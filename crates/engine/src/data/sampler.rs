//! The distribution that a trial's samples come from, and the table of the data models.

use std::ops::Range;
use std::sync::Arc;

use latentsweep_common::{Cell, LatentLaw, Model, Trial};

use super::batch::{Batch, Block, Features, Latents};
use super::bsc::Flips;
use super::floats::{FloatModel, Matrices};
use super::labels::Labels;
use super::moments::Moments;
use super::product::{self, Product};
use super::reduced::Reduced;
use super::spiked::Spiked;
use crate::kernels::{Cpu, Row, normal, sparse};

pub(crate) struct Sampler {
    pub(super) cpu: Cpu,
    pub(super) seed: u64,
    /// The features, or the coordinates that stand for them.
    pub(crate) d: usize,
    pub(crate) clusters: usize,
    has_signs: bool,
    /// Empty in a reduced simulation.
    pub(crate) moments: Moments,
    pub(super) labels: Labels,
    pub(crate) blocks: Vec<Block>,
    /// `None` where a batch is held as masks of its flips.
    floats: Option<Arc<dyn FloatModel>>,
}

fn float_model(cell: &Cell, moments: &Moments) -> Arc<dyn FloatModel> {
    let product = |noise| Arc::new(Product::new(cell, moments, noise));
    match cell.model {
        _ if cell.is_reduced() => Arc::new(Reduced::new(cell)),
        // A feature is flipped where its uniform value is high enough.
        Model::Bsc | Model::Uniform => product(product::uniform),
        Model::Gaussian => product(normal::fill),
        Model::Rademacher => product(product::rademacher),
        Model::Spiked => Arc::new(Spiked::new(cell)),
    }
}

impl Sampler {
    pub(crate) fn new(cpu: Cpu, Trial { cell, seed }: &Trial) -> Arc<Self> {
        let (moments, blocks) = match cell.is_reduced() {
            true => (Moments::default(), blocks(std::iter::once(0..cell.inputs()))),
            false => {
                let runs = cell.feature_runs();
                let clusters = runs.chunk_by(|a, b| a.cluster == b.cluster);
                let blocks =
                    blocks(clusters.map(|runs| runs[0].features.start..runs[runs.len() - 1].features.end));
                // The runs can be as large as the moments, which take their place.
                drop(runs);
                (Moments::of(cell), blocks)
            }
        };
        Arc::new(Self {
            cpu,
            seed: *seed,
            d: cell.inputs(),
            clusters: cell.latents,
            has_signs: cell.law() == LatentLaw::Sign,
            labels: Labels::new(cell),
            blocks,
            floats: (!cell.has_flip_masks()).then(|| float_model(cell, &moments)),
            moments,
        })
    }

    pub(crate) fn empty_batch(self: &Arc<Self>, samples: usize) -> Batch {
        let features: Box<dyn Features> = match &self.floats {
            Some(model) => Box::new(Matrices::new(Arc::clone(model), self.d, samples)),
            None => Box::new(Flips::new(&self.moments, &self.blocks, samples, self.has_signs)),
        };
        let (labels, latents) = (vec![0.0; samples], Latents::new(self.clusters, samples));
        Batch {
            sampler: Arc::clone(self),
            labels,
            latents,
            carry: vec![Row::ZERO; features.carry_rows()],
            features,
        }
    }
}

/// Cuts the features of each cluster into blocks.
fn blocks(clusters: impl Iterator<Item = Range<usize>>) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (cluster, all) in clusters.enumerate() {
        for start in all.clone().step_by(sparse::LINE_LENGTH) {
            let features = start..all.end.min(start + sparse::LINE_LENGTH);
            blocks.push(Block { index: blocks.len(), cluster, starts_cluster: start == all.start, features });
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
            batch.features.forward(self.cpu, block, &mut rows, &unit_vectors[..block.features.len()]);
            for (sample, row) in rows.iter().enumerate() {
                for (feature, value) in block.features.clone().zip(row.0) {
                    matrix[[sample, feature]] = value.into();
                }
            }
        }
        matrix
    }
}
