//! The output layer, forward and backward, for one tile. ReLU is cheap enough to be fused into both.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip};

const LOGICAL_LANES: usize = 16;

/// One sample's output before the sum across lanes. Unit `h` adds to lane `h % 16` on every CPU.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct PartialOutput([f32; LOGICAL_LANES]);

impl PartialOutput {
    /// Adds each unit's `weight·value`, or `weight·relu(value)`.
    #[inline(always)]
    pub(super) fn add<S: Simd, const RELU: bool>(&mut self, simd: S, values: &Row, weights: &Row) {
        let sums: &mut [S::f32s] = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        for register in 0..Strip::<S, 1>::PER_ROW {
            let value = Strip::<S, 1>::load(simd, values, register);
            let [activation] = if RELU { value.gated_by(value) } else { value }.registers;
            let [weight] = Strip::load(simd, weights, register).registers;
            let sum = &mut sums[register % sums.len()];
            *sum = simd.mul_add_f32s(weight, activation, *sum);
        }
    }

    /// Folds the upper half of the lanes onto the lower until one is left.
    #[inline(always)]
    pub(crate) fn total(mut self) -> f32 {
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                self.0[lane] += self.0[lane + half];
            }
        }
        self.0[0]
    }
}

/// Adds each unit's `weight·activation` to each sample's output.
pub(crate) fn add_outputs(cpu: Cpu, outputs: &mut [PartialOutput], activations: &[Row], weights: &Row) {
    dispatch!(cpu, |simd| forward::<_, false>(simd, outputs, activations, weights));
}

/// The same, with `relu(preactivation)` as the activation.
pub(crate) fn add_relu_outputs(
    cpu: Cpu,
    outputs: &mut [PartialOutput],
    preactivations: &[Row],
    weights: &Row,
) {
    dispatch!(cpu, |simd| forward::<_, true>(simd, outputs, preactivations, weights));
}

/// Steps the tile's hidden `biases` and output `weights`, given how each sample pulls on the output,
/// and turns the activation's `slopes` into how it pulls on the preactivations.
pub(crate) fn backpropagate(
    cpu: Cpu,
    slopes: &mut [Row],
    activations: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    dispatch!(cpu, |simd| backward::<_, false>(simd, slopes, activations, pulls, biases, weights));
}

/// The same under ReLU, whose slopes and activations follow from the `preactivations`.
pub(crate) fn backpropagate_relu(
    cpu: Cpu,
    hidden_pulls: &mut [Row],
    preactivations: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    dispatch!(cpu, |simd| backward::<_, true>(simd, hidden_pulls, preactivations, pulls, biases, weights));
}

/// Starts every sample's preactivations at the `biases`.
pub(crate) fn start_at_biases(cpu: Cpu, preactivations: &mut [Row], biases: &Row) {
    dispatch!(cpu, |_| preactivations.fill(*biases));
}

#[inline(always)]
fn forward<S: Simd, const RELU: bool>(simd: S, outputs: &mut [PartialOutput], rows: &[Row], weights: &Row) {
    for (output, row) in outputs.iter_mut().zip(rows) {
        let mut partial = *output;
        partial.add::<S, RELU>(simd, row, weights);
        *output = partial;
    }
}

#[inline(always)]
fn backward<S: Simd, const RELU: bool>(
    simd: S,
    hidden_pulls: &mut [Row],
    rows: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    for strip in 0..Strip::<S>::PER_ROW {
        let weight = Strip::<S>::load(simd, weights, strip);
        let mut weight_step = Strip::splat(simd, 0.0);
        let mut bias_step = Strip::splat(simd, 0.0);
        for ((out, row), &pull) in hidden_pulls.iter_mut().zip(rows).zip(pulls) {
            let (value, pull) = (Strip::load(simd, row, strip), Strip::splat(simd, pull));
            let sloped_pull =
                if RELU { pull.gated_by(value) } else { pull.mul(Strip::load(simd, out, strip)) };
            let hidden_pull = sloped_pull.mul(weight);
            weight_step = weight_step.add_product(if RELU { sloped_pull } else { pull }, value);
            bias_step = bias_step.add(hidden_pull);
            hidden_pull.store(out, strip);
        }
        weight.add(weight_step).store(weights, strip);
        Strip::load(simd, biases, strip).add(bias_step).store(biases, strip);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::TILE;

    #[test]
    fn relu_closes_at_either_zero_and_passes_nan() {
        let cases = [(-1.0, 0.0), (-0.0, 0.0), (0.0, 0.0), (f32::NEG_INFINITY, 0.0), (2.0, 128.0_f32)];
        for cpu in Cpu::all() {
            let output = |preactivation| {
                let mut outputs = [PartialOutput::default()];
                add_relu_outputs(cpu, &mut outputs, &[Row([preactivation; TILE])], &Row([1.0; TILE]));
                outputs[0].total()
            };
            for (preactivation, expected) in cases {
                assert_eq!(output(preactivation).to_bits(), expected.to_bits(), "{cpu:?}");
            }
            assert!(output(f32::NAN).is_nan(), "{cpu:?}");
        }
    }
}
