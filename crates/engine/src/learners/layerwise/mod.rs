//! The `layerwise` trainer, the paper's Algorithm 1: one step on the first layer, then SGD on the second.
//!
//! Its loss has a factor of ½ and its network no output bias. The losses it reports have no such factor.

mod calibration;
mod first_step;
#[cfg(test)]
mod tests;

use latentsweep_common::Trial;

use self::first_step::FirstStep;
use crate::checkpoint::{CheckpointError, Saved};
use crate::crew::Crew;
use crate::data::{Batch, Sampler};
use crate::kernels::{Cpu, Row, dense};
use crate::learner::{Answer, KnownAnswer, Learner, Score, Step};
use crate::network::{Hidden, Network};
use crate::stream::Purpose;
use crate::test_set::TestSet;

pub(crate) struct Layerwise {
    cpu: Cpu,
    network: Network,
    /// `None` once it is done. No checkpoint holds a part of it, so a restored trial takes it from the start.
    first_step: Option<FirstStep>,
    gamma2: Option<f64>,
    /// What the first step measured, from which γ₂ follows unless it is given.
    feature_scale: f32,
    batch: Batch,
    hidden: Hidden,
    /// y - ŷ for each sample of a batch.
    residuals: Vec<f32>,
    test_set: TestSet,
}

pub(super) const KNOWN_ANSWERS: &[KnownAnswer] = &[
    (
        "d=22 delta=0.1 width=70 first_batch=70 batch=11 test_size=70 threshold=0.5 resolution=1",
        Answer::Reached(147, 0.4662320778603491),
    ),
    (
        "d=22 delta=0.1 width=9 first_batch=70 batch=11 test_size=70 threshold=0.5 resolution=1 \
             init=constant target=s1",
        Answer::Reached(301, 0.2589032608580267),
    ),
];

impl Layerwise {
    pub(super) fn new(cpu: Cpu, trial: &Trial, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let (cell, sampler) = (&trial.cell, Sampler::new(cpu, trial));
        let (feature_scale, network, first_step) = match saved {
            Some(mut saved) if saved.steps > 0 => (saved.take_float()?, saved.network(trial)?, None),
            _ => {
                saved.map(|saved| saved.floats(0)).transpose()?;
                let mut network = Network::initial(trial);
                let first_step = FirstStep::new(cpu, trial, &sampler, &mut network);
                (0.0, network, Some(first_step))
            }
        };
        Ok(Self {
            cpu,
            test_set: TestSet::new(cpu, cell, &sampler, &network),
            first_step,
            gamma2: cell.gamma2,
            feature_scale,
            batch: sampler.empty_batch(cell.batch),
            hidden: Hidden::new(cpu, &network, cell.batch),
            residuals: vec![0.0; cell.batch],
            network,
        })
    }
}

impl Learner for Layerwise {
    fn step(&mut self, steps: u64, _: &dyn Crew) -> Step {
        let Some(first_step) = &mut self.first_step else {
            return self.step_output_weights(steps);
        };
        let Some(finished) = first_step.advance(&mut self.network) else {
            return Step::Unfinished;
        };
        if !finished.loss.is_finite() {
            return Step::NotFinite;
        }
        (self.feature_scale, self.first_step) = (finished.feature_scale, None);
        Step::Done { loss: finished.loss }
    }

    fn score(&mut self, slice: u64) -> Score<'_> {
        self.test_set.score(&self.network, slice)
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        if self.first_step.is_none() {
            put(self.feature_scale);
            self.network.parameters().for_each(put);
        }
    }

    fn network(&self) -> Option<&Network> {
        Some(&self.network)
    }
}

impl Layerwise {
    fn step_output_weights(&mut self, steps: u64) -> Step {
        let samples = self.residuals.len() as f64;
        self.batch.draw(Purpose::Training, steps);
        self.hidden.project(&self.network, &mut self.batch);
        let loss =
            find_residuals(&mut self.hidden, &self.network, &self.batch, &mut self.residuals) / samples;
        if !loss.is_finite() {
            return Step::NotFinite;
        }
        self.network.activation.apply(self.cpu, &mut self.hidden.rows);
        // The rate is an `f64`, because the γ₂ that suits a polynomial's features can be too small for an `f32`.
        let rate = self.gamma2.unwrap_or_else(|| calibration::gamma2(self.feature_scale)) / samples;
        for ((tile, units), features) in self.network.tiles().zip(self.hidden.tiles()) {
            let mut descent = [Row::ZERO];
            dense::add_product(self.cpu, &mut descent, &self.residuals, features);
            add_scaled(tile.output_weights, rate, &descent[0], units);
        }
        Step::Done { loss }
    }
}

/// From the preactivations on `batch`, fills `residuals` with y - ŷ and returns the sum of their squares.
fn find_residuals(hidden: &mut Hidden, network: &Network, batch: &Batch, residuals: &mut [f32]) -> f64 {
    let mut squares = 0.0;
    for ((residual, output), &label) in
        residuals.iter_mut().zip(hidden.predictions(network)).zip(&batch.labels)
    {
        let error = f64::from(output) - label;
        *residual = -error as f32;
        squares += error * error;
    }
    squares
}

/// `row += factor·other`, for the first `units`, so that a tile's padding stays zero.
fn add_scaled(row: &mut Row, factor: f64, other: &Row, units: usize) {
    for (value, &other) in row.0[..units].iter_mut().zip(&other.0) {
        *value += (factor * f64::from(other)) as f32;
    }
}
