//! A trial's weights and samples as plain arrays, for looking at. Training never uses them.

use latentsweep_common::Trial;

use crate::check::SLICE_SAMPLES;
use crate::data::{Batch, Source};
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

/// Draws any batch of a trial's training samples, or any slice of its test set.
pub struct SampleStream {
    cpu: Cpu,
    source: Source,
    purpose: Purpose,
    batch: Batch,
    d: usize,
    latents: usize,
}

impl SampleStream {
    /// Batch `n` of this stream is what step `n` trains on, counting from 0, if its samples are fresh.
    pub fn training(trial: &Trial, simd: Simd) -> Result<Self, SimdError> {
        Self::new(trial, simd, Purpose::Training, trial.cell.batch)
    }

    /// The test set is the first `test_size` samples of this stream.
    pub fn test(trial: &Trial, simd: Simd) -> Result<Self, SimdError> {
        Self::new(trial, simd, Purpose::Test, trial.cell.test_size.min(SLICE_SAMPLES))
    }

    fn new(trial: &Trial, simd: Simd, purpose: Purpose, samples: usize) -> Result<Self, SimdError> {
        let (cpu, source) = (Cpu::new(simd)?, Source::new(trial));
        let batch = source.empty_batch(samples);
        Ok(Self { cpu, source, purpose, batch, d: trial.cell.d, latents: trial.cell.latents })
    }

    pub fn draw(&mut self, index: u64) -> Samples {
        self.source.draw(self.cpu, self.purpose, index, &mut self.batch);
        let labels = self.batch.labels.clone();
        let mut features = vec![0.0; labels.len() * self.d];
        self.source.dense(&self.batch, &mut features);
        let latent = |at: usize| self.batch.latents.of(at % self.latents)[at / self.latents];
        let latents = (0..labels.len() * self.latents).map(latent).collect();
        Samples { features, latents, labels }
    }
}
