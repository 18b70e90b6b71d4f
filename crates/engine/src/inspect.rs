//! A trial's weights and samples as plain arrays, for looking at. Training never uses them.

use std::ops::Range;

use latentsweep_common::Trial;

use crate::data::{Batch, Batches, SLICE_SAMPLES, Sampler};
use crate::kernels::{Cpu, TILE};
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
        let shape = network.shape;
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
pub struct SampleStream(Origin);

enum Origin {
    Training(Box<Batches>),
    Test(Batch),
}

impl SampleStream {
    /// Batch `n` of this stream is what step `n` trains on, counting from 0, unless the first step is special.
    pub fn batches(trial: &Trial) -> Self {
        Self(Origin::Training(Batches::new(&trial.cell, &Sampler::new(Cpu::fastest(), trial)).into()))
    }

    /// The test set is the first `test_size` samples of this stream.
    pub fn test_set(trial: &Trial) -> Self {
        let samples = trial.cell.test_size.min(SLICE_SAMPLES);
        Self(Origin::Test(Sampler::new(Cpu::fastest(), trial).empty_batch(samples)))
    }

    pub fn draw(&mut self, index: u64) -> Samples {
        let batch = match &mut self.0 {
            Origin::Training(batches) => batches.after(index),
            Origin::Test(slice) => {
                slice.draw(Purpose::Test, index);
                slice
            }
        };
        let labels = batch.labels.clone();
        let mut features = vec![0.0; labels.len() * batch.sampler.d];
        batch.write(&mut features);
        let latents = (0..labels.len()).flat_map(|sample| batch.latents.of_sample(sample)).collect();
        Samples { features, latents, labels }
    }
}
