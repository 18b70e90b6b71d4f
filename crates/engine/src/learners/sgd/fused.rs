//! Plain SGD on one hidden layer and the squared loss, in one pass over the weights a step.

use latentsweep_common::Cell;

use super::tabled::{TILES_AT_ONCE, TabledUpdate};
use crate::data::{Batch, Sampler};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row};
use crate::network::Network;
use crate::objective::Objective;
use crate::stream::Purpose;

/// It is always half a step ahead: it holds the forward pass of the batch it will step on.
/// So a step can update a block of weights and, while it is in the cache, use it for the next batch.
pub(super) struct Fused {
    cpu: Cpu,
    lr: f64,
    objective: Objective,
    steps: u64,
    batch: Batch,
    spent_batch: Batch,
    /// For each tile, a row for each sample of `batch`.
    preactivations: Vec<Row>,
    outputs: Vec<PartialOutput>,
    /// For each sample, -lr times the derivative of the batch's loss by its output.
    pulls: Vec<f32>,
    /// The same by one tile's preactivations.
    hidden_pulls: Vec<Row>,
    tabled: Option<TabledUpdate>,
    /// The metric on `batch`.
    loss: f64,
}

impl Fused {
    /// Takes up training from a `network` that has had `steps` steps.
    pub(super) fn new(cpu: Cpu, cell: &Cell, sampler: &Sampler, network: &mut Network, steps: u64) -> Self {
        let batch = sampler.empty_batch(cell.batch);
        let mut fused = Self {
            cpu,
            lr: cell.lr,
            objective: Objective::of(cell),
            steps,
            tabled: TabledUpdate::if_suited(cell),
            batch,
            spent_batch: sampler.empty_batch(cell.batch),
            preactivations: vec![Row::ZERO; network.tile_count() * cell.batch],
            outputs: vec![PartialOutput::default(); cell.batch],
            pulls: vec![0.0; cell.batch],
            hidden_pulls: vec![Row::ZERO; cell.batch],
            loss: 0.0,
        };
        sampler.draw(cpu, Purpose::Training, steps, &mut fused.batch);
        for (index, preactivations) in fused.preactivations.chunks_exact_mut(cell.batch).enumerate() {
            let mut tile = network.tile(index);
            tile.forward(cpu, sampler.blocks(), &fused.batch, preactivations, &mut fused.outputs, |_, _| {});
        }
        fused.score_batch(network);
        fused
    }

    /// Takes a step, and gives the batch's metric before it. If that is not finite, nothing changes.
    pub(super) fn step(&mut self, sampler: &Sampler, network: &mut Network) -> f64 {
        let loss = self.loss;
        if !loss.is_finite() {
            return loss;
        }
        let cpu = self.cpu;
        self.steps += 1;
        std::mem::swap(&mut self.batch, &mut self.spent_batch);
        sampler.draw(cpu, Purpose::Training, self.steps, &mut self.batch);

        *network.output_bias() += self.pulls.iter().sum::<f32>();
        self.outputs.fill(PartialOutput::default());
        match self.tabled.take() {
            None => self.step_tile_by_tile(sampler, network),
            Some(mut tabled) => {
                self.step_from_tables(sampler, network, &mut tabled);
                self.tabled = Some(tabled);
            }
        }
        self.score_batch(network);
        loss
    }

    fn step_tile_by_tile(&mut self, sampler: &Sampler, network: &mut Network) {
        let Self { cpu, batch, preactivations, outputs, pulls, hidden_pulls, .. } = self;
        let Batch { features, latents, .. } = &mut self.spent_batch;
        for (index, preactivations) in preactivations.chunks_exact_mut(pulls.len()).enumerate() {
            let mut tile = network.tile(index);
            tile.backpropagate(*cpu, hidden_pulls, preactivations, pulls);
            tile.forward(*cpu, sampler.blocks(), batch, preactivations, outputs, |block, weights| {
                features.update(*cpu, block, latents, weights, hidden_pulls);
            });
        }
    }

    /// Takes several tiles through each block together, because they share its tables.
    fn step_from_tables(&mut self, sampler: &Sampler, network: &mut Network, tabled: &mut TabledUpdate) {
        let Self { cpu, batch, spent_batch, preactivations, outputs, pulls, hidden_pulls, .. } = self;
        let (cpu, samples) = (*cpu, pulls.len());
        for (index, preactivations) in preactivations.chunks_mut(TILES_AT_ONCE * samples).enumerate() {
            let tiles = index * TILES_AT_ONCE..index * TILES_AT_ONCE + preactivations.len() / samples;
            for (index, rows) in tiles.clone().zip(preactivations.chunks_exact_mut(samples)) {
                let mut tile = network.tile(index);
                tabled.start_tile(cpu, index, rows, tile.output_weights);
                tile.backpropagate(cpu, hidden_pulls, rows, pulls);
                units::start_at_biases(cpu, rows, tile.biases);
            }
            for block in sampler.blocks() {
                tabled.update(cpu, network, tiles.clone(), block, spent_batch, pulls);
                for (index, rows) in tiles.clone().zip(preactivations.chunks_exact_mut(samples)) {
                    let weights = &network.tile(index).input_weights[block.features.clone()];
                    batch.features.forward(cpu, block, rows, weights);
                }
            }
            for (index, rows) in tiles.zip(preactivations.chunks_exact(samples)) {
                units::add_relu_outputs(cpu, outputs, rows, network.tile(index).output_weights);
            }
        }
    }

    fn score_batch(&mut self, network: &Network) {
        let samples = self.pulls.len() as f64;
        let pull_per_error = -2.0 * self.lr / samples;
        let mut sum = 0.0;
        for ((pull, &output), &label) in self.pulls.iter_mut().zip(&self.outputs).zip(&self.batch.labels) {
            let prediction = network.prediction(output);
            sum += self.objective.measure(prediction, label);
            *pull = (pull_per_error * (f64::from(prediction) - label)) as f32;
        }
        self.loss = sum / samples;
    }
}
