//! A batch, and a value of every hidden unit for each of its samples.

use latentsweep_common::Trial;

use crate::data::{Batch, Sampler};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row};
use crate::network::ActivationFn;
use crate::network::{Architecture, Network};
use crate::stream::Purpose;

pub(super) struct Hidden {
    cpu: Cpu,
    shape: Architecture,
    pub(super) activation: ActivationFn,
    pub(super) batch: Batch,
    /// For each tile, a row for each sample.
    rows: Vec<Row>,
    outputs: Vec<PartialOutput>,
}

impl Hidden {
    pub(super) fn new(cpu: Cpu, trial: &Trial, sampler: &Sampler, samples: usize) -> Self {
        let shape = Architecture::of(&trial.cell);
        Self {
            cpu,
            shape,
            activation: ActivationFn::new(trial),
            batch: sampler.empty_batch(samples),
            rows: vec![Row::ZERO; shape.tiles() * samples],
            outputs: vec![PartialOutput::default(); samples],
        }
    }

    pub(super) fn draw(&mut self, sampler: &Sampler, purpose: Purpose, index: u64) {
        sampler.draw(self.cpu, purpose, index, &mut self.batch);
    }

    /// Each tile's rows, and how many of its units are not padding.
    pub(super) fn tiles(&self) -> impl Iterator<Item = (&[Row], usize)> {
        self.rows.chunks_exact(self.outputs.len()).zip(self.shape.units_per_tile())
    }

    /// Sets the values to the preactivations of `network`.
    pub(super) fn project(&mut self, sampler: &Sampler, network: &mut Network) {
        for (index, rows) in self.rows.chunks_exact_mut(self.outputs.len()).enumerate() {
            let tile = network.tile(index);
            units::start_at_biases(self.cpu, rows, tile.biases);
            for block in sampler.blocks() {
                self.batch.features.forward(
                    self.cpu,
                    block,
                    rows,
                    &tile.input_weights[block.features.clone()],
                );
            }
        }
    }

    /// Turns the preactivations into features.
    pub(super) fn activate(&mut self) {
        self.activation.apply(self.cpu, &mut self.rows);
    }

    /// From the preactivations, fills `residuals` with y - ŷ and returns the sum of their squares.
    pub(super) fn find_residuals(&mut self, network: &mut Network, residuals: &mut [f32]) -> f64 {
        self.outputs.fill(PartialOutput::default());
        for (index, rows) in self.rows.chunks_exact(self.outputs.len()).enumerate() {
            self.activation.add_outputs(
                self.cpu,
                &mut self.outputs,
                rows,
                network.tile(index).output_weights,
            );
        }
        let mut squares = 0.0;
        for ((residual, &output), &label) in residuals.iter_mut().zip(&self.outputs).zip(&self.batch.labels) {
            let error = f64::from(network.prediction(output)) - label;
            *residual = -error as f32;
            squares += error * error;
        }
        squares
    }

    /// Uses up the preactivations z to add Σ residual·σ′(z)·x to the input weights of `sums`.
    pub(super) fn add_correlations(&mut self, sampler: &Sampler, residuals: &[f32], sums: &mut Network) {
        self.activation.derivative(self.cpu, &mut self.rows);
        let Batch { features, latents, carry, .. } = &mut self.batch;
        for (index, pulls) in self.rows.chunks_exact_mut(self.outputs.len()).enumerate() {
            let (used, unused) = pulls.split_at_mut(residuals.len());
            unused.fill(Row::ZERO);
            for (pull, residual) in used.iter_mut().zip(residuals) {
                pull.0 = pull.0.map(|slope| slope * residual);
            }
            let weights = sums.tile(index).input_weights;
            for block in sampler.blocks() {
                features.update(self.cpu, block, latents, &mut weights[block.features.clone()], pulls, carry);
            }
        }
    }
}
