//! A trial's weights and samples as plain arrays, for looking at. Training never uses them.

use latentsweep_common::Trial;

use crate::data::Source;
use crate::kernels::{Cpu, Simd, SimdError, TILE};
use crate::network::Network;
use crate::stream::Purpose;

/// The network `output_weights·σ(input_weights·x + hidden_biases) + output_bias`.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// Hidden units by features.
    pub input_weights: Vec<f32>,
    pub hidden_biases: Vec<f32>,
    pub output_weights: Vec<f32>,
    pub output_bias: f32,
}

/// Some samples of a trial's distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    /// Samples by features.
    pub features: Vec<f32>,
    /// Samples by latent bits, each ±1.
    pub latents: Vec<f32>,
    pub labels: Vec<f64>,
}

impl Weights {
    pub(crate) fn of(network: &Network) -> Self {
        let (d, width) = network.shape();
        let at = |unit: usize, row: usize| network.rows_of(unit / TILE)[row].0[unit % TILE];
        let across_units = |row| (0..width).map(|unit| at(unit, row)).collect();
        Self {
            input_weights: (0..width * d).map(|index| at(index / d, index % d)).collect(),
            hidden_biases: across_units(d),
            output_weights: across_units(d + 1),
            output_bias: network.output_bias,
        }
    }
}

impl Samples {
    /// The `batch` samples of the first training stream, which are those of a first step on fresh samples.
    pub fn first_batch(trial: &Trial, simd: Simd) -> Result<Self, SimdError> {
        let (cell, source) = (&trial.cell, Source::new(trial));
        let mut batch = source.empty_batch(cell.batch);
        source.draw(Cpu::new(simd)?, Purpose::Training, 0, &mut batch);
        let mut features = vec![0.0; cell.batch * cell.d];
        source.dense(&batch, &mut features);
        let latent = |index: usize| batch.latents.of(index % cell.latents)[index / cell.latents];
        let latents = (0..cell.batch * cell.latents).map(latent).collect();
        Ok(Self { features, latents, labels: batch.labels })
    }
}
