//! The step on the first layer, and the calibration around it, as passes over the first batch.
//!
//! Each pass draws the batch again a slice at a time, so a batch of any size takes the memory of one slice.

use std::sync::Arc;

use latentsweep_common::Trial;
use rand::Rng;

use super::calibration::{self, Survey};
use super::{add_scaled, find_residuals};
use crate::data::{Batch, SLICE_SAMPLES, Sampler};
use crate::kernels::{Cpu, Row};
use crate::network::{Hidden, Network, Packer};
use crate::stream::{Purpose, stream, symmetric_uniform};

/// The passes that only calibrate stop after this many samples.
const SURVEY_SAMPLES: usize = 1024;

/// In order, each named after what it looks at.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Settles τ.
    InitialFeatures,
    Gradient,
    /// Settles γ₁, and takes the step.
    Direction,
    /// Settles A, and draws the biases.
    Preactivations,
    /// Settles γ₂.
    Features,
}

pub(super) struct FirstStep {
    cpu: Cpu,
    trial: Trial,
    pass: Pass,
    /// The samples that the pass has seen.
    seen: usize,
    slice: Batch,
    hidden: Hidden,
    survey: Survey,
    tau: f64,
    initial_energy: f64,
    squared_errors: f64,
    /// Its input weights are Σ (y - ŷ)·σ′(w·x)·x: minus the gradient, times the batch's size over τ.
    direction: Network,
    packer: Option<Packer>,
}

pub(super) struct Finished {
    /// On the first batch, before the step.
    pub(super) loss: f64,
    pub(super) feature_scale: f32,
}

impl FirstStep {
    /// Of the initial `network`, Algorithm 1 keeps only the input weights.
    pub(super) fn new(cpu: Cpu, trial: &Trial, sampler: &Arc<Sampler>, network: &mut Network) -> Self {
        *network.output_bias() = 0.0;
        for (tile, _) in network.tiles() {
            (*tile.biases, *tile.output_weights) = (Row::ZERO, Row::ZERO);
        }
        Self {
            cpu,
            trial: trial.clone(),
            pass: Pass::InitialFeatures,
            seen: 0,
            slice: sampler.empty_batch(SLICE_SAMPLES),
            hidden: Hidden::new(cpu, network, SLICE_SAMPLES),
            survey: Survey::new(trial.cell.width),
            tau: 0.0,
            initial_energy: 0.0,
            squared_errors: 0.0,
            direction: Network::from_fn(trial, |_| 0.0),
            packer: Packer::of(cpu, &trial.cell),
        }
    }

    /// Works on one slice. Once it has finished, it only says so again.
    pub(super) fn advance(&mut self, network: &mut Network) -> Option<Finished> {
        let batch = self.trial.cell.first_batch;
        let length = if self.pass == Pass::Gradient { batch } else { batch.min(SURVEY_SAMPLES) };
        if self.seen == length {
            return self.end_pass(network);
        }
        let samples = SLICE_SAMPLES.min(length - self.seen);
        let index = (self.seen / SLICE_SAMPLES) as u64;
        self.slice.draw(Purpose::FirstBatch, index);
        let surveyed = if self.pass == Pass::Direction { &self.direction } else { &*network };
        self.hidden.project(surveyed, &mut self.slice);
        if matches!(self.pass, Pass::InitialFeatures | Pass::Features) {
            network.activation.apply(self.cpu, &mut self.hidden.rows);
        }
        if self.seen < SURVEY_SAMPLES {
            self.survey.add(&self.hidden, &self.slice.labels[..samples]);
        }
        if self.pass == Pass::Gradient {
            let residuals = &mut [0.0; SLICE_SAMPLES][..samples];
            self.squared_errors += find_residuals(&mut self.hidden, network, &self.slice, residuals);
            self.add_to_direction(residuals);
            let coordinates = self.trial.cell.coordinates();
            if let Some(packer) = self.packer.as_mut().filter(|_| coordinates.are_full_after(index)) {
                packer.pack(coordinates.packed_from, &mut self.direction.rows, None, None);
            }
        }
        self.seen += samples;
        None
    }

    /// Uses up the preactivations z to add Σ residual·σ′(z)·x to the direction.
    fn add_to_direction(&mut self, residuals: &[f32]) {
        let Self { cpu, slice: Batch { sampler, features, latents, carry, .. }, hidden, direction, .. } =
            self;
        direction.activation.derivative(*cpu, &mut hidden.rows);
        for ((tile, _), pulls) in direction.tiles().zip(hidden.rows.chunks_exact_mut(SLICE_SAMPLES)) {
            pulls[residuals.len()..].fill(Row::ZERO);
            for (pull, residual) in pulls.iter_mut().zip(residuals) {
                pull.0 = pull.0.map(|slope| slope * residual);
            }
            for block in &sampler.blocks {
                let weights = &mut tile.input_weights[block.features.clone()];
                features.update(*cpu, block, latents, weights, pulls, carry);
            }
        }
    }

    fn end_pass(&mut self, network: &mut Network) -> Option<Finished> {
        let Trial { cell, seed } = &self.trial;
        self.pass = match self.pass {
            Pass::InitialFeatures => {
                self.tau = cell.tau.unwrap_or_else(|| calibration::tau(&self.survey, cell.gamma1));
                for (tile, units) in network.tiles() {
                    tile.output_weights.0[..units].fill(self.tau as f32);
                }
                Pass::Gradient
            }
            Pass::Gradient => {
                self.initial_energy = self.survey.mean_energy();
                Pass::Direction
            }
            Pass::Direction => {
                let activation = &network.activation;
                let step = match cell.gamma1 {
                    Some(gamma1) => gamma1 * self.tau / cell.first_batch as f64,
                    None => calibration::first_step(self.cpu, activation, &self.survey, self.initial_energy),
                };
                for ((tile, units), (direction, _)) in network.tiles().zip(self.direction.tiles()) {
                    for (row, direction) in tile.input_weights.iter_mut().zip(direction.input_weights) {
                        add_scaled(row, step, direction, units);
                    }
                }
                Pass::Preactivations
            }
            Pass::Preactivations => {
                let range = cell.bias_range.unwrap_or_else(|| calibration::bias_range(&self.survey)) as f32;
                let mut stream = stream(*seed, Purpose::Biases, 0);
                for (tile, units) in network.tiles() {
                    tile.biases.0[..units].fill_with(|| range * symmetric_uniform(stream.next_u32()));
                }
                Pass::Features
            }
            Pass::Features => {
                if let Some(packer) = &mut self.packer {
                    packer.pack(cell.latents, &mut network.rows, None, None);
                }
                return Some(Finished {
                    loss: self.squared_errors / cell.first_batch as f64,
                    feature_scale: calibration::feature_scale(&self.survey, cell.batch),
                });
            }
        };
        self.survey.clear();
        self.seen = 0;
        None
    }
}
