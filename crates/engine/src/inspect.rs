//! A trial's weights and samples as plain arrays, for looking at. Training never uses them.

use std::ops::Range;

use latentsweep_common::Trial;

use crate::data::{Batch, Batches, SLICE_SAMPLES, Sampler};
use crate::kernels::{Cpu, Simd, SimdError, TILE};
use crate::network::Network;
use crate::stream::Purpose;

/// The network `output_weights·σ(input_weights·x + hidden_biases) + output_bias`, with any `later_layers`
/// between the first σ and the output.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// Hidden units by features, or by the coordinates of a reduced simulation.
    pub input_weights: Vec<f32>,
    pub hidden_biases: Vec<f32>,
    /// Each has weights, units by the units of the layer before, and biases.
    pub later_layers: Vec<(Vec<f32>, Vec<f32>)>,
    pub output_weights: Vec<f32>,
    pub output_bias: f32,
}

/// Some samples of a trial's distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// Samples by features.
    pub features: Vec<f32>,
    /// Samples by latents.
    pub latents: Vec<f32>,
    pub labels: Vec<f64>,
}

impl Weights {
    pub(crate) fn of(network: &Network) -> Self {
        let shape = network.shape();
        let by_unit = |rows_of: &dyn Fn(usize) -> Range<usize>| {
            let of_unit = |unit| network.rows[rows_of(unit / TILE)].iter().map(move |row| row.0[unit % TILE]);
            (0..shape.width).flat_map(of_unit).collect()
        };
        let layer = |layer| {
            let biases = |tile| shape.biases(layer, tile)..shape.biases(layer, tile) + 1;
            (by_unit(&|tile| shape.weights(layer, tile)), by_unit(&biases))
        };
        let (input_weights, hidden_biases) = layer(0);
        Self {
            input_weights,
            hidden_biases,
            later_layers: (1..shape.depth).map(layer).collect(),
            output_weights: by_unit(&|tile| shape.output_weights(tile)),
            output_bias: network.output_biases()[0],
        }
    }
}

/// Draws any batch of a trial's training samples, or any slice of its test set.
pub struct SampleStream {
    cpu: Cpu,
    sampler: Sampler,
    samples: Origin,
    d: usize,
    latents: usize,
}

enum Origin {
    Training(Box<Batches>),
    Test(Batch),
}

impl SampleStream {
    /// Batch `n` of this stream is what step `n` trains on, counting from 0, unless the first step is special.
    pub fn training(trial: &Trial, simd: Simd) -> Result<Self, SimdError> {
        Self::new(trial, simd, |cpu, sampler| Origin::Training(Batches::new(cpu, trial, sampler).into()))
    }

    /// The test set is the first `test_size` samples of this stream.
    pub fn test(trial: &Trial, simd: Simd) -> Result<Self, SimdError> {
        Self::new(trial, simd, |_, sampler| {
            Origin::Test(sampler.empty_batch(trial.cell.test_size.min(SLICE_SAMPLES)))
        })
    }

    fn new(trial: &Trial, simd: Simd, origin: impl Fn(Cpu, &Sampler) -> Origin) -> Result<Self, SimdError> {
        let (cpu, sampler) = (Cpu::new(simd)?, Sampler::new(trial));
        Ok(Self {
            cpu,
            samples: origin(cpu, &sampler),
            sampler,
            d: trial.cell.inputs(),
            latents: trial.cell.latents,
        })
    }

    pub fn draw(&mut self, index: u64) -> Samples {
        let batch = match &mut self.samples {
            Origin::Training(batches) => batches.after(&self.sampler, index),
            Origin::Test(slice) => {
                self.sampler.draw(self.cpu, Purpose::Test, index, slice);
                slice
            }
        };
        let labels = batch.labels.clone();
        let mut features = vec![0.0; labels.len() * self.d];
        self.sampler.dense(batch, &mut features);
        let latent = |at: usize| batch.latents.of(at % self.latents)[at / self.latents];
        let latents = (0..labels.len() * self.latents).map(latent).collect();
        Samples { features, latents, labels }
    }
}
