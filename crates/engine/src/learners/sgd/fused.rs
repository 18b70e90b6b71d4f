//! Plain SGD on one hidden layer and the squared loss, in one pass over the weights a step.

use std::sync::{Mutex, PoisonError};

use latentsweep_common::Cell;

use super::tabled::{TILES_AT_ONCE, TabledUpdate};
use crate::crew::Crew;
use crate::data::{Batch, Block, Sampler};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row};
use crate::network::{Network, Tiles};
use crate::objective::Objective;
use crate::stream::Purpose;

/// A thread's share of a step is at least so many products of a weight and a feature, which repay waking it.
const LEAST_SHARE: usize = 1 << 23;

/// It is always half a step ahead: it holds the forward pass of the batch it will step on.
/// So a step can update a block of weights and, while it is in the cache, use it for the next batch.
pub(super) struct Fused {
    cpu: Cpu,
    lr: f64,
    /// The input weights' rate, as a multiple of `lr`.
    input_share: f32,
    objective: Objective,
    steps: u64,
    batch: Batch,
    spent_batch: Batch,
    /// For each tile, a row for each sample of `batch`.
    preactivations: Vec<Row>,
    outputs: Vec<PartialOutput>,
    /// For each sample, -lr times the derivative of the batch's loss by its output.
    pulls: Vec<f32>,
    /// One for each thread that has ever shared a step.
    rooms: Vec<Room>,
    most_threads: usize,
    /// The metric on `batch`.
    loss: f64,
}

/// What one thread needs to step its tiles.
#[derive(Clone)]
struct Room {
    /// How each sample pulls on one tile's preactivations.
    hidden_pulls: Vec<Row>,
    carry: Vec<Row>,
    tabled: Option<TabledUpdate>,
}

/// What all tiles of a step read.
#[derive(Clone, Copy)]
struct Stepping<'a> {
    cpu: Cpu,
    blocks: &'a [Block],
    spent: &'a Batch,
    next: &'a Batch,
    pulls: &'a [f32],
    input_share: f32,
}

impl Fused {
    /// Takes up training from a `network` that has had `steps` steps.
    pub(super) fn new(cpu: Cpu, cell: &Cell, sampler: &Sampler, network: &mut Network, steps: u64) -> Self {
        let batch = sampler.empty_batch(cell.batch);
        let (hidden_pulls, tabled) = (vec![Row::ZERO; cell.batch], TabledUpdate::if_suited(cell));
        let mut fused = Self {
            cpu,
            lr: cell.lr,
            input_share: cell.input_lr.map_or(1.0, |rate| (rate / cell.lr) as f32),
            objective: Objective::of(cell),
            steps,
            rooms: vec![Room { hidden_pulls, carry: batch.carry.clone(), tabled }],
            most_threads: (cell.d * cell.width * cell.batch / LEAST_SHARE).clamp(1, network.tile_count()),
            batch,
            spent_batch: sampler.empty_batch(cell.batch),
            preactivations: vec![Row::ZERO; network.tile_count() * cell.batch],
            outputs: vec![PartialOutput::default(); cell.batch],
            pulls: vec![0.0; cell.batch],
            loss: 0.0,
        };
        sampler.draw(cpu, Purpose::Training, steps, &mut fused.batch);
        for (index, preactivations) in fused.preactivations.chunks_exact_mut(cell.batch).enumerate() {
            network.tile(index).forward(cpu, sampler.blocks(), &fused.batch, preactivations, |_, _| {});
        }
        fused.score_batch(network, 0);
        fused
    }

    /// Takes a step, and gives the batch's metric before it. If that is not finite, nothing changes.
    pub(super) fn step(&mut self, sampler: &Sampler, network: &mut Network, crew: &dyn Crew) -> f64 {
        let loss = self.loss;
        if !loss.is_finite() {
            return loss;
        }
        self.steps += 1;
        std::mem::swap(&mut self.batch, &mut self.spent_batch);
        sampler.draw(self.cpu, Purpose::Training, self.steps, &mut self.batch);
        *network.output_bias() += self.pulls.iter().sum::<f32>();
        self.outputs.fill(PartialOutput::default());

        let threads = if self.most_threads > 1 { crew.threads().clamp(1, self.most_threads) } else { 1 };
        let share = network.tile_count().div_ceil(threads);
        let threads = network.tile_count().div_ceil(share);
        while self.rooms.len() < threads {
            self.rooms.push(self.rooms[0].clone());
        }
        let Self { cpu, batch: next, spent_batch: spent, pulls, input_share, .. } = self;
        let stepping =
            Stepping { cpu: *cpu, blocks: sampler.blocks(), spent, next, pulls, input_share: *input_share };
        // The outputs are summed in the order of the tiles, so only the first share may add to them as it goes.
        let outputs = [Some(&mut self.outputs[..])].into_iter().chain(std::iter::repeat_with(|| None));
        let rows = self.preactivations.chunks_mut(share * pulls.len());
        let shares = Mutex::new(network.tile_runs(share).zip(rows).zip(&mut self.rooms).zip(outputs));
        let next_share = || shares.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((((tiles, preactivations), room), outputs)) = next_share() {
                stepping.step(tiles, preactivations, room, outputs);
            }
        };
        if threads == 1 {
            work()
        } else {
            crew.run(threads - 1, &work)
        }
        drop(shares);
        self.score_batch(network, share);
        loss
    }

    /// The first `added` tiles are in the outputs already.
    fn score_batch(&mut self, network: &mut Network, added: usize) {
        for (index, rows) in self.preactivations.chunks_exact(self.pulls.len()).enumerate().skip(added) {
            network.tile(index).add_outputs(self.cpu, &mut self.outputs, rows);
        }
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

impl Stepping<'_> {
    fn step(
        &self,
        mut tiles: Tiles,
        preactivations: &mut [Row],
        room: &mut Room,
        mut outputs: Option<&mut [PartialOutput]>,
    ) {
        let (Self { cpu, blocks, spent, next, pulls, input_share }, samples) = (*self, self.pulls.len());
        let Room { hidden_pulls, carry, tabled } = room;
        let at_once = if tabled.is_some() { TILES_AT_ONCE } else { 1 };
        for (group, rows) in preactivations.chunks_mut(at_once * samples).enumerate() {
            let indices = group * at_once..group * at_once + rows.len() / samples;
            if let Some(tabled) = tabled {
                // Several tiles go through each block together, because they share its tables.
                for (index, rows) in indices.clone().zip(rows.chunks_exact_mut(samples)) {
                    let mut tile = tiles.tile(index);
                    tabled.start_tile(cpu, index, rows, tile.output_weights, input_share);
                    tile.backpropagate(cpu, hidden_pulls, rows, pulls);
                    units::start_at_biases(cpu, rows, tile.biases);
                }
                for block in blocks {
                    tabled.update(cpu, &mut tiles, indices.clone(), block, spent, pulls);
                    for (index, rows) in indices.clone().zip(rows.chunks_exact_mut(samples)) {
                        next.features.forward(
                            cpu,
                            block,
                            rows,
                            &tiles.tile(index).input_weights[block.features.clone()],
                        );
                    }
                }
            } else {
                let mut tile = tiles.tile(group);
                tile.backpropagate(cpu, hidden_pulls, rows, pulls);
                if input_share != 1.0 {
                    hidden_pulls.iter_mut().for_each(|row| row.0 = row.0.map(|pull| input_share * pull));
                }
                tile.forward(cpu, blocks, next, rows, |block, weights| {
                    spent.features.update(cpu, block, &spent.latents, weights, hidden_pulls, carry);
                });
            }
            if let Some(outputs) = &mut outputs {
                indices
                    .zip(rows.chunks_exact(samples))
                    .for_each(|(index, rows)| tiles.tile(index).add_outputs(cpu, outputs, rows));
            }
        }
    }
}
