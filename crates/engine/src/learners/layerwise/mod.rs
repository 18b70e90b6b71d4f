//! The `layerwise` trainer, the paper's Algorithm 1: one step on the first layer, then SGD on the second.
//!
//! Its loss has a factor of ½ and its network no output bias. The losses it reports have no such factor.

mod calibration;
mod first_step;
mod hidden;
#[cfg(test)]
mod tests;

use latentsweep_common::Trial;

use self::first_step::FirstStep;
use self::hidden::Hidden;
use crate::checkpoint::{CheckpointError, Saved};
use crate::data::Sampler;
use crate::kernels::{Cpu, Row, dense};
use crate::learner::Score;
use crate::learner::{Answer, KnownAnswer};
use crate::learner::{Learner, Step};
use crate::network::Network;
use crate::stream::Purpose;
use crate::test_set::TestSet;

pub(crate) struct Layerwise {
    cpu: Cpu,
    sampler: Sampler,
    network: Network,
    /// Until it is done. No checkpoint holds a part of it, so a restored trial takes it from the start.
    first_step: Option<FirstStep>,
    gamma2: Option<f64>,
    /// What the first step measured, from which γ₂ follows unless it is given.
    feature_scale: f32,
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
        let (cell, sampler) = (&trial.cell, Sampler::new(trial));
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
            network,
            first_step,
            gamma2: cell.gamma2,
            feature_scale,
            hidden: Hidden::new(cpu, trial, &sampler, cell.batch),
            residuals: vec![0.0; cell.batch],
            sampler,
        })
    }
}

impl Learner for Layerwise {
    fn step(&mut self, steps: u64) -> Step {
        let Some(first_step) = &mut self.first_step else {
            return self.step_output_weights(steps);
        };
        let Some(finished) = first_step.advance(&self.sampler, &mut self.network) else {
            return Step::Unfinished;
        };
        if !finished.loss.is_finite() {
            return Step::NotFinite;
        }
        (self.feature_scale, self.first_step) = (finished.feature_scale, None);
        Step::Done { loss: finished.loss }
    }

    fn score(&mut self, slice: u64) -> Score<'_> {
        self.test_set.score(&self.sampler, &mut self.network, slice)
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
        self.hidden.draw(&self.sampler, Purpose::Training, steps);
        self.hidden.project(&self.sampler, &mut self.network);
        let loss = self.hidden.find_residuals(&mut self.network, &mut self.residuals) / samples;
        if !loss.is_finite() {
            return Step::NotFinite;
        }
        self.hidden.activate();
        // An `f64`, because the γ₂ that suits a polynomial's features can be too small for an `f32`.
        let rate = self.gamma2.unwrap_or_else(|| calibration::gamma2(self.feature_scale)) / samples;
        for (index, (features, units)) in self.hidden.tiles().enumerate() {
            let mut descent = [Row::ZERO];
            dense::add_product(self.cpu, &mut descent, &self.residuals, features);
            add_scaled(self.network.tile(index).output_weights, rate, &descent[0], units);
        }
        Step::Done { loss }
    }
}

/// `row += factor·other`, for the first `units`, so that a tile's padding stays zero.
fn add_scaled(row: &mut Row, factor: f64, other: &Row, units: usize) {
    for (value, &other) in row.0[..units].iter_mut().zip(&other.0) {
        *value += (factor * f64::from(other)) as f32;
    }
}
