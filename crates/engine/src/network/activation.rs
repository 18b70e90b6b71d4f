//! The hidden units' nonlinearity σ, and the output layer that reads it.

use latentsweep_common::{Activation, Trial};

use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row, nonlinear};

/// The rows that are activated at a time when the preactivations must be kept.
const SCRATCH_ROWS: usize = 8;

/// It acts on every lane of a row. σ(0) need not be 0, so a padding unit's output weight must be kept at 0.
#[derive(Clone, Debug)]
pub(crate) enum ActivationFn {
    Relu,
    Tanh,
    /// The coefficients of σ and of σ′, lowest first.
    Polynomial {
        value: Vec<f32>,
        slope: Vec<f32>,
    },
}

impl ActivationFn {
    pub(crate) fn new(trial: &Trial) -> Self {
        match trial.polynomial() {
            Some(coefficients) => Self::polynomial(&coefficients),
            None if trial.cell.activation == Activation::Tanh => Self::Tanh,
            None => Self::Relu,
        }
    }

    fn polynomial(coefficients: &[f64]) -> Self {
        let slope = coefficients.iter().enumerate().skip(1).map(|(power, c)| (power as f64 * c) as f32);
        Self::Polynomial { value: coefficients.iter().map(|&c| c as f32).collect(), slope: slope.collect() }
    }

    /// Replaces each z with σ(z).
    pub(crate) fn apply(&self, cpu: Cpu, rows: &mut [Row]) {
        match self {
            Self::Relu => nonlinear::relu(cpu, rows),
            Self::Tanh => nonlinear::tanh(cpu, rows),
            Self::Polynomial { value, .. } => nonlinear::polynomial(cpu, rows, value),
        }
    }

    /// Replaces each z with σ′(z). ReLU's slope at 0 is 0.
    pub(crate) fn derivative(&self, cpu: Cpu, rows: &mut [Row]) {
        match self {
            Self::Relu => nonlinear::relu_slope(cpu, rows),
            Self::Tanh => nonlinear::tanh_slope(cpu, rows),
            Self::Polynomial { slope, .. } => nonlinear::polynomial(cpu, rows, slope),
        }
    }

    /// Adds each unit's `weight·σ(preactivation)` to each sample's output.
    pub(crate) fn add_outputs(
        &self,
        cpu: Cpu,
        outputs: &mut [PartialOutput],
        preactivations: &[Row],
        weights: &Row,
    ) {
        if let Self::Relu = self {
            return units::add_outputs::<true>(cpu, outputs, preactivations, weights);
        }
        let mut scratch = [Row::ZERO; SCRATCH_ROWS];
        for (outputs, rows) in outputs.chunks_mut(SCRATCH_ROWS).zip(preactivations.chunks(SCRATCH_ROWS)) {
            let activations = &mut scratch[..rows.len()];
            activations.copy_from_slice(rows);
            self.apply(cpu, activations);
            units::add_outputs::<false>(cpu, outputs, activations, weights);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::TILE;

    type Method = fn(&ActivationFn, Cpu, &mut [Row]);

    fn all() -> [ActivationFn; 4] {
        let polynomials = [&[0.5, -1.0, 0.25, 0.125][..], &[3.0]].map(ActivationFn::polynomial);
        let [cubic, constant] = polynomials;
        [ActivationFn::Relu, ActivationFn::Tanh, cubic, constant]
    }

    fn at(activation: &ActivationFn, method: Method, cpu: Cpu, z: f32) -> f32 {
        let mut rows = [Row([z; TILE])];
        method(activation, cpu, &mut rows);
        rows[0].0[TILE - 1]
    }

    #[test]
    fn values_are_those_of_the_formulas() {
        let values =
            all().map(|sigma| [-2.0, 2.0].map(|z| at(&sigma, ActivationFn::apply, Cpu::fastest(), z)));
        assert_eq!(values, [[0.0, 2.0], [-0.9640276, 0.9640276], [2.5, 0.5], [3.0, 3.0]]);
    }

    #[test]
    fn derivatives_agree_with_finite_differences() {
        const NUDGE: f32 = 1.0 / 128.0;
        for sigma in all() {
            for z in [-3.0, -0.75, -0.125, 0.25, 1.0, 2.5] {
                let value = |z| at(&sigma, ActivationFn::apply, Cpu::fastest(), z);
                let estimate = (value(z + NUDGE) - value(z - NUDGE)) / (2.0 * NUDGE);
                let slope = at(&sigma, ActivationFn::derivative, Cpu::fastest(), z);
                assert!((estimate - slope).abs() < 1e-4, "{sigma:?} at {z}: {estimate}, {slope}");
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits_and_passes_nan() {
        let edges = [0.0, 1e-42, 1e-20, 9.0, 10.0, 11.0, 1e30, f32::INFINITY];
        let inputs = (1..200).map(|step| step as f32 / 23.0).chain(edges).flat_map(|z| [z, -z]);
        for sigma in all() {
            for cpu in Cpu::available() {
                assert!(at(&sigma, ActivationFn::apply, cpu, f32::NAN).is_nan(), "{sigma:?} on {cpu:?}");
                for z in inputs.clone() {
                    for method in [ActivationFn::apply, ActivationFn::derivative] {
                        let [a, b] = [cpu, Cpu::SCALAR].map(|cpu| at(&sigma, method, cpu, z));
                        let same = a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
                        assert!(same, "{sigma:?} at {z} on {cpu:?}");
                    }
                }
            }
        }
    }
}
