//! The rule for the constants that a cell leaves at `auto`. `docs/reference/trainers.md` gives its reasons.
//!
//! It sees only a [`Survey`] of the first batch, and so nothing of the clusters.

use crate::kernels::{Cpu, Row};
use crate::network::{ActivationFn, Hidden};

/// A τ so small that the output is negligible even on the features after the step.
const NEGLIGIBLE_TAU: f64 = 1e-36;
/// When γ₁ is given, τ keeps the first output below this share of the labels' size.
const FIRST_OUTPUT_SHARE: f64 = 1e-3;
/// How many times the step outweighs the initial weights: the first of these that leaves the features finite.
const GAINS: [f64; 5] = [100.0, 30.0, 10.0, 3.0, 1.0];
const LARGEST_FEATURE: f32 = 1e30;
/// In units of the largest RMS preactivation of any unit: A, and a bound on a preactivation with its bias.
const BIAS_RANGE: f64 = 2.5;
const REACH: f64 = BIAS_RANGE + 3.0;
/// γ₂ times the curvature. SGD is stable up to about 2.
const SECOND_STEP: f64 = 1.5;

/// Sums over samples of one value for each hidden unit. A sample's energy is the sum of its values' squares.
pub(super) struct Survey {
    samples: usize,
    unit_squares: Vec<f64>,
    energy_squares: f64,
    label_squares: f64,
}

impl Survey {
    pub(super) fn new(width: usize) -> Self {
        Self { samples: 0, unit_squares: vec![0.0; width], energy_squares: 0.0, label_squares: 0.0 }
    }

    pub(super) fn clear(&mut self) {
        self.unit_squares.fill(0.0);
        (self.samples, self.energy_squares, self.label_squares) = (0, 0.0, 0.0);
    }

    /// Adds the first samples of `hidden`, which have these `labels`.
    pub(super) fn add(&mut self, hidden: &Hidden, labels: &[f64]) {
        for (sample, label) in labels.iter().enumerate() {
            let values = hidden.tiles().flat_map(|rows| &rows[sample].0);
            let mut energy = 0.0;
            for (sum, &value) in self.unit_squares.iter_mut().zip(values) {
                let square = f64::from(value) * f64::from(value);
                *sum += square;
                energy += square;
            }
            self.energy_squares += energy * energy;
            self.label_squares += label * label;
        }
        self.samples += labels.len();
    }

    pub(super) fn mean_energy(&self) -> f64 {
        self.unit_squares.iter().sum::<f64>() / self.samples as f64
    }

    fn largest_unit_rms(&self) -> f64 {
        (self.unit_squares.iter().copied().fold(0.0, f64::max) / self.samples as f64).sqrt()
    }
}

/// τ, from the `features` before the step.
pub(super) fn tau(features: &Survey, gamma1: Option<f64>) -> f64 {
    if gamma1.is_none() {
        return NEGLIGIBLE_TAU;
    }
    // By Cauchy-Schwarz, the output's mean square is at most τ² times this.
    let bound = features.unit_squares.len() as f64 * features.mean_energy();
    FIRST_OUTPUT_SHARE * ratio(features.label_squares / features.samples as f64, bound).sqrt()
}

/// The multiple of a direction to step by, from the preactivations that it would give as weights.
pub(super) fn first_step(
    cpu: Cpu,
    activation: &ActivationFn,
    direction: &Survey,
    initial_energy: f64,
) -> f64 {
    let even = ratio(initial_energy, direction.mean_energy()).sqrt();
    let stays_finite = |step: &f64| {
        let reach = (REACH * step * direction.largest_unit_rms()) as f32;
        let mut extremes = [Row::ZERO];
        extremes[0].0[..2].copy_from_slice(&[-reach, reach]);
        activation.apply(cpu, &mut extremes);
        extremes[0].0.iter().all(|feature| feature.abs() < LARGEST_FEATURE)
    };
    GAINS.into_iter().map(|gain| gain * even).find(stays_finite).unwrap_or(even)
}

/// A, from the `preactivations` after the step.
pub(super) fn bias_range(preactivations: &Survey) -> f64 {
    BIAS_RANGE * preactivations.largest_unit_rms()
}

/// The square root of the curvature that limits γ₂, from the final `features`. Unlike γ₂, it fits an `f32`.
///
/// The mean energy bounds the loss's largest curvature, and the second term is what one batch adds to it.
pub(super) fn feature_scale(features: &Survey, batch: usize) -> f32 {
    let mean = features.mean_energy();
    let spread = ratio(features.energy_squares / features.samples as f64, mean);
    (mean + spread / batch as f64).sqrt() as f32
}

pub(super) fn gamma2(feature_scale: f32) -> f64 {
    ratio(SECOND_STEP, f64::from(feature_scale) * f64::from(feature_scale))
}

/// Zero where there is nothing to scale, as when every unit is dead.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}
