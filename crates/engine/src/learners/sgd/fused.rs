//! Joint SGD on both layers, in one pass over the weights a step.

use latentsweep_common::Cell;

use super::tabled::TabledUpdate;
use crate::data::{Batch, Source};
use crate::kernels::units::PartialOutput;
use crate::kernels::{Cpu, Row};
use crate::network::Network;
use crate::stream::Purpose;

/// The trainer is always half a step ahead: it holds the forward pass of the batch it will step on.
/// So a step can update a block of weights and, while it is in the cache, use it for the next batch.
pub(super) struct Fused {
    cpu: Cpu,
    lr: f64,
    pub(super) network: Network,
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
    loss: f64,
}

impl Fused {
    /// Takes up training from a `network` that has had `steps` steps.
    pub(super) fn new(cpu: Cpu, cell: &Cell, source: &Source, network: Network, steps: u64) -> Self {
        let batch = source.empty_batch(cell.batch);
        let mut fused = Self {
            cpu,
            lr: cell.lr,
            steps,
            tabled: TabledUpdate::if_suited(cell),
            batch,
            spent_batch: source.empty_batch(cell.batch),
            preactivations: vec![Row::ZERO; network.tile_count() * cell.batch],
            outputs: vec![PartialOutput::default(); cell.batch],
            pulls: vec![0.0; cell.batch],
            hidden_pulls: vec![Row::ZERO; cell.batch],
            loss: 0.0,
            network,
        };
        source.draw(cpu, Purpose::Training, steps, &mut fused.batch);
        for (index, preactivations) in fused.preactivations.chunks_exact_mut(cell.batch).enumerate() {
            let mut tile = fused.network.tile(index);
            tile.forward(cpu, source.blocks(), &fused.batch, preactivations, &mut fused.outputs, |_, _| {});
        }
        fused.score_batch();
        fused
    }

    /// The mean squared error on the batch of the coming step, which the network has not seen.
    pub(super) fn fresh_loss(&self) -> f64 {
        self.loss
    }

    pub(super) fn step(&mut self, source: &Source) {
        let cpu = self.cpu;
        self.steps += 1;
        std::mem::swap(&mut self.batch, &mut self.spent_batch);
        source.draw(cpu, Purpose::Training, self.steps, &mut self.batch);

        if let Some(tabled) = &mut self.tabled {
            tabled.start_step(cpu, source.blocks(), &self.spent_batch, &self.pulls);
        }
        let Batch { features, latents, .. } = &mut self.spent_batch;
        self.network.output_bias += self.pulls.iter().sum::<f32>();
        self.outputs.fill(PartialOutput::default());
        for (index, preactivations) in self.preactivations.chunks_exact_mut(self.pulls.len()).enumerate() {
            let mut tile = self.network.tile(index);
            if let Some(tabled) = &mut self.tabled {
                tabled.start_tile(cpu, preactivations, tile.output_weights);
            }
            let hidden_pulls = &mut self.hidden_pulls;
            tile.backpropagate(cpu, hidden_pulls, preactivations, &self.pulls);
            tile.forward(
                cpu,
                source.blocks(),
                &self.batch,
                preactivations,
                &mut self.outputs,
                |block, weights| match &self.tabled {
                    Some(tabled) => tabled.update(cpu, block, weights),
                    None => features.update(cpu, block, latents, weights, hidden_pulls),
                },
            );
        }
        self.score_batch();
    }

    fn score_batch(&mut self) {
        let samples = self.pulls.len() as f64;
        let pull_per_error = -2.0 * self.lr / samples;
        let mut squared_errors = 0.0;
        for ((pull, &output), &label) in self.pulls.iter_mut().zip(&self.outputs).zip(&self.batch.labels) {
            let error = self.network.error(output, label);
            squared_errors += error * error;
            *pull = (pull_per_error * error) as f32;
        }
        self.loss = squared_errors / samples;
    }
}
