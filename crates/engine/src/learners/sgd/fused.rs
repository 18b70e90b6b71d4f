//! Plain SGD on one hidden layer and the squared loss, in one pass over the weights a step.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use latentsweep_common::Cell;

use super::tabled::{TILES_AT_ONCE, TabledUpdate};
use crate::crew::Crew;
use crate::data::{Batch, Sampler};
use crate::kernels::{Cpu, Row, units};
use crate::network::{ActivationFn, Hidden, Network, Tile};
use crate::objective::Objective;
use crate::stream::Purpose;

/// A thread's share of a step is at least so many products of a weight and a feature, which repay handing it over.
const LEAST_SHARE: usize = 1 << 23;

/// It is always half a step ahead: it holds the forward pass of the batch it will step on.
/// So a step can update a block of weights and, while it is in the cache, use it for the next batch.
pub(super) struct Fused {
    lr: f64,
    objective: Objective,
    steps: u64,
    shared: Shared,
    /// The preactivations on the next batch.
    hidden: Hidden,
    /// The metric on that batch.
    loss: f64,
    /// A batch that the last step drew while it was shared between threads, and its index.
    drawn_ahead: Option<(u64, Batch)>,
    /// One for each thread that has ever shared a step.
    rooms: Vec<Room>,
    most_threads: usize,
}

/// What all threads read during a step.
pub(super) struct Shared {
    pub(super) cpu: Cpu,
    activation: ActivationFn,
    /// The input weights' rate, as a multiple of `lr`.
    pub(super) input_share: f32,
    /// The batch that is stepped on, and the one that follows it.
    pub(super) spent: Batch,
    pub(super) next: Batch,
    /// For each sample, -lr times the derivative of the batch's loss by its output.
    pub(super) pulls: Vec<f32>,
}

/// What one thread needs to step its tiles.
#[derive(Clone)]
struct Room {
    /// How each sample pulls on one tile's preactivations.
    hidden_pulls: Vec<Row>,
    carry: Vec<Row>,
    tabled: Option<TabledUpdate>,
}

impl Fused {
    /// Takes up training from a `network` that has had `steps` steps.
    pub(super) fn new(cpu: Cpu, cell: &Cell, sampler: &Arc<Sampler>, network: &Network, steps: u64) -> Self {
        let [spent, mut next] = [(); 2].map(|()| sampler.empty_batch(cell.batch));
        let mut hidden = Hidden::new(cpu, network, cell.batch);
        next.draw(Purpose::Training, steps);
        hidden.project(network, &mut next);
        let (hidden_pulls, tabled) = (vec![Row::ZERO; cell.batch], TabledUpdate::if_suited(cell));
        let input_share = cell.input_lr.map_or(1.0, |rate| (rate / cell.lr) as f32);
        let (activation, pulls) = (network.activation.clone(), vec![0.0; cell.batch]);
        let mut fused = Self {
            lr: cell.lr,
            objective: Objective::of(cell),
            steps,
            rooms: vec![Room { hidden_pulls, carry: next.carry.clone(), tabled }],
            shared: Shared { cpu, activation, input_share, spent, next, pulls },
            hidden,
            loss: 0.0,
            drawn_ahead: None,
            most_threads: (cell.d * cell.width * cell.batch / LEAST_SHARE).clamp(1, network.shape.tiles()),
        };
        fused.score_next_batch(network);
        fused
    }

    /// Takes a step, and gives the batch's metric before it. If that is not finite, nothing changes.
    pub(super) fn step(&mut self, network: &mut Network, crew: &dyn Crew) -> f64 {
        let (loss, shape, shared) = (self.loss, network.shape, &mut self.shared);
        if !loss.is_finite() {
            return loss;
        }
        self.steps += 1;
        std::mem::swap(&mut shared.next, &mut shared.spent);
        match &mut self.drawn_ahead {
            Some((index, batch)) if *index == self.steps => std::mem::swap(&mut shared.next, batch),
            _ => shared.next.draw(Purpose::Training, self.steps),
        }
        *network.output_bias() += shared.pulls.iter().sum::<f32>();

        let (threads, samples) = (crew.threads().clamp(1, self.most_threads), shared.pulls.len());
        while self.rooms.len() < threads {
            self.rooms.push(self.rooms[0].clone());
        }
        // Drawing flips is a large part of a step, and they take little memory, so one thread draws ahead.
        let ahead = (threads > 1 && shared.next.features.floats().is_none()).then(|| {
            let (index, batch) =
                self.drawn_ahead.get_or_insert_with(|| (0, shared.next.sampler.empty_batch(samples)));
            *index = self.steps + 1;
            batch
        });
        let at_once = if self.rooms[0].tabled.is_some() {
            shape.tiles().div_ceil(threads).min(TILES_AT_ONCE)
        } else {
            1
        };
        let weights = network.rows.chunks_mut(at_once * (shape.d + 2));
        let runs = Mutex::new(weights.zip(self.hidden.rows.chunks_mut(at_once * samples)));
        let (rooms, ahead) = (Mutex::new(self.rooms.iter_mut().enumerate()), Mutex::new(ahead));
        crew.run(threads - 1, &|| {
            let Some((place, room)) = locked(&rooms).next() else { return };
            let ahead = locked(&ahead).take();
            if let Some(batch) = ahead {
                batch.draw(Purpose::Training, self.steps + 1);
            }
            // Threads start from opposite ends, so that most tiles stay in one core's cache from step to step.
            let next = || if place % 2 == 0 { locked(&runs).next() } else { locked(&runs).next_back() };
            while let Some((weights, preactivations)) = next() {
                shared.step_tiles(weights, preactivations, room);
            }
        });
        // Where σ(0) is not 0, the padding has just been stepped too.
        network.tiles().for_each(|(tile, units)| tile.output_weights.0[units..].fill(0.0));
        self.score_next_batch(network);
        loss
    }

    fn score_next_batch(&mut self, network: &Network) {
        let Shared { next, pulls, .. } = &mut self.shared;
        let samples = pulls.len() as f64;
        let pull_per_error = -2.0 * self.lr / samples;
        let mut sum = 0.0;
        for ((pull, output), &label) in
            pulls.iter_mut().zip(self.hidden.predictions(network)).zip(&next.labels)
        {
            sum += self.objective.measure(output, label);
            *pull = (pull_per_error * (f64::from(output) - label)) as f32;
        }
        self.loss = sum / samples;
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Steps the tiles in some rows of `weights`, and replaces their `preactivations` with those on the next batch.
    fn step_tiles(&self, weights: &mut [Row], preactivations: &mut [Row], room: &mut Room) {
        let (Self { cpu, spent, next, input_share, .. }, Room { hidden_pulls, carry, tabled }) = (self, room);
        if let Some(tabled) = tabled {
            return tabled.step_tiles(self, weights, preactivations, hidden_pulls);
        }
        for (mut tile, rows) in
            Tile::all(weights, next.sampler.d).zip(preactivations.chunks_exact_mut(self.pulls.len()))
        {
            self.backpropagate(&mut tile, rows, hidden_pulls);
            if *input_share != 1.0 {
                hidden_pulls.iter_mut().for_each(|row| row.0 = row.0.map(|pull| input_share * pull));
            }
            for block in &next.sampler.blocks {
                let weights = &mut tile.input_weights[block.features.clone()];
                spent.features.update(*cpu, block, &spent.latents, weights, hidden_pulls, carry);
                next.features.forward(*cpu, block, rows, weights);
            }
        }
    }

    /// Steps a tile's biases and output weights from its preactivations in `rows`, and finds the `hidden_pulls`.
    /// It then sets the rows to the new biases, from which the next batch's preactivations start.
    pub(super) fn backpropagate(&self, tile: &mut Tile, rows: &mut [Row], hidden_pulls: &mut [Row]) {
        let (Self { cpu, activation, pulls, .. }, Tile { biases, output_weights, .. }) = (self, tile);
        if let ActivationFn::Relu = activation {
            units::backpropagate::<true>(*cpu, hidden_pulls, rows, pulls, biases, output_weights);
        } else {
            hidden_pulls.copy_from_slice(rows);
            activation.derivative(*cpu, hidden_pulls);
            activation.apply(*cpu, rows);
            units::backpropagate::<false>(*cpu, hidden_pulls, rows, pulls, biases, output_weights);
        }
        units::start_at_biases(*cpu, rows, biases);
    }
}
