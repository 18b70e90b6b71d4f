//! Room for some samples, and what the network may ask of their features.

use std::ops::Range;
use std::sync::Arc;

use super::sampler::Sampler;
use crate::kernels::{Cpu, Row, normal};
use crate::stream::{Purpose, Stream, stream};

/// Room for a fixed number of samples, drawn again and again.
pub(crate) struct Batch {
    pub(crate) sampler: Arc<Sampler>,
    pub(crate) labels: Vec<f64>,
    pub(crate) latents: Latents,
    pub(crate) features: Box<dyn Features>,
    /// What [`Features::update`] keeps from one block to the next.
    pub(crate) carry: Vec<Row>,
}

impl Batch {
    /// Fills it from the stream that `purpose` and `index` name.
    pub(crate) fn draw(&mut self, purpose: Purpose, index: u64) {
        let Self { sampler, labels, latents, features, .. } = self;
        let (cpu, mut stream) = (sampler.cpu, stream(sampler.seed, purpose, index));
        sampler.labels.draw(cpu, &mut stream, labels, latents);
        features.draw(Draw { cpu, blocks: &sampler.blocks, latents, stream, purpose, index });
    }

    /// Writes its features to a `matrix` of samples by features.
    pub(crate) fn write(&self, matrix: &mut [f32]) {
        assert_eq!(matrix.len(), self.labels.len() * self.sampler.d);
        self.sampler.blocks.iter().for_each(|block| self.features.write(block, matrix));
    }
}

/// Neighbouring features of one cluster, few enough that a tile's weights for them stay in the L1 cache.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// Its place among the blocks.
    pub(super) index: usize,
    pub(crate) cluster: usize,
    pub(super) starts_cluster: bool,
    pub(crate) features: Range<usize>,
}

/// What the features of one batch are drawn from.
pub(crate) struct Draw<'a> {
    pub(super) cpu: Cpu,
    pub(super) blocks: &'a [Block],
    pub(super) latents: &'a Latents,
    pub(super) stream: Stream,
    /// These two name the stream.
    pub(super) purpose: Purpose,
    pub(super) index: u64,
}

/// A batch's features, held in whatever form multiplies fastest.
pub(crate) trait Features: Send + Sync {
    fn draw(&mut self, draw: Draw);

    /// `preactivations[sample] += Σ x[sample][feature]·weights[feature]`, over the block's features.
    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]);

    /// `weights[feature] += Σ x[sample][feature]·pulls[sample]`, for the block's features.
    ///
    /// The same `pulls` and `carry` go to every block in ascending order, and are not read again. So a model may
    /// reuse work between blocks, and keep it in them.
    fn update(
        &self,
        cpu: Cpu,
        block: &Block,
        latents: &Latents,
        weights: &mut [Row],
        pulls: &mut [Row],
        carry: &mut [Row],
    );

    /// How many rows [`Self::update`] needs in `carry`.
    fn carry_rows(&self) -> usize {
        0
    }

    /// Whether all of the block's features, and those of the later blocks, are 0.
    fn has_ended_before(&self, _: &Block) -> bool {
        false
    }

    /// Writes the block's columns of a `matrix` of samples by all features.
    fn write(&self, block: &Block, matrix: &mut [f32]);

    /// The room that [`Self::pack`] takes for one sample.
    fn packed_words(&self, blocks: &[Block]) -> usize;

    /// Writes as many of the samples as `packed` has room for, one after another.
    fn pack(&self, blocks: &[Block], packed: &mut [u32]);

    /// Fills the batch from samples that [`Self::pack`] wrote. `packed` gives the words for each place.
    fn unpack<'a>(&mut self, blocks: &[Block], packed: &dyn Fn(usize) -> &'a [u32]);

    /// For each block in turn, a matrix of samples by features, if that is how they are held.
    fn floats(&self) -> Option<&[f32]> {
        None
    }
}

/// The latents of a batch, cluster by cluster.
pub(crate) struct Latents {
    pub(super) runs: Vec<[f32; normal::RUN]>,
    pub(super) samples: usize,
    pub(super) clusters: usize,
}

impl Latents {
    pub(super) fn new(clusters: usize, samples: usize) -> Self {
        Self { runs: vec![[0.0; normal::RUN]; (clusters * samples).div_ceil(normal::RUN)], samples, clusters }
    }

    pub(crate) fn of(&self, cluster: usize) -> &[f32] {
        &self.runs.as_flattened()[cluster * self.samples..][..self.samples]
    }

    pub(crate) fn of_sample(&self, sample: usize) -> impl Iterator<Item = f32> {
        (0..self.clusters).map(move |cluster| self.of(cluster)[sample])
    }

    pub(super) fn set(&mut self, sample: usize, mut value: impl FnMut(usize) -> f32) {
        let values = self.runs.as_flattened_mut();
        (0..self.clusters).for_each(|cluster| values[cluster * self.samples + sample] = value(cluster));
    }
}
