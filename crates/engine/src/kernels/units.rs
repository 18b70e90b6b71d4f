//! The output layer, forward and backward, for one tile. ReLU is cheap enough to be fused into both.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, strips};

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

/// Adds each unit's `weight·activation` to each sample's output. Under `RELU` the `rows` are the preactivations.
pub(crate) fn add_outputs<const RELU: bool>(
    cpu: Cpu,
    outputs: &mut [PartialOutput],
    rows: &[Row],
    weights: &Row,
) {
    dispatch!(cpu, |simd| {
        for (output, row) in outputs.iter_mut().zip(rows) {
            let mut partial = *output;
            partial.add::<_, RELU>(simd, row, weights);
            *output = partial;
        }
    });
}

/// Steps a tile's hidden `biases` and output `weights`, given how each sample `pulls` on the output, and finds how it
/// pulls on the preactivations.
///
/// `rows` are the activations, and `hidden_pulls` starts as their derivatives. Under `RELU`, `rows` are the
/// preactivations, from which both follow.
pub(crate) fn backpropagate<const RELU: bool>(
    cpu: Cpu,
    hidden_pulls: &mut [Row],
    rows: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    dispatch!(cpu, |simd| {
        for strip in strips(simd) {
            let weight = Strip::<_>::load(simd, weights, strip);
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
    });
}

/// Starts every sample's preactivations at the `biases`.
pub(crate) fn start_at_biases(cpu: Cpu, preactivations: &mut [Row], biases: &Row) {
    dispatch!(cpu, |_| preactivations.fill(*biases));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::TILE;

    #[test]
    fn relu_closes_at_either_zero_and_passes_nan() {
        let cases = [(-1.0, 0.0), (-0.0, 0.0), (0.0, 0.0), (f32::NEG_INFINITY, 0.0), (2.0, 128.0_f32)];
        for cpu in Cpu::available() {
            let output = |preactivation| {
                let mut outputs = [PartialOutput::default()];
                add_outputs::<true>(cpu, &mut outputs, &[Row([preactivation; TILE])], &Row([1.0; TILE]));
                outputs[0].total()
            };
            for (preactivation, expected) in cases {
                assert_eq!(output(preactivation).to_bits(), expected.to_bits(), "{cpu:?}");
            }
            assert!(output(f32::NAN).is_nan(), "{cpu:?}");
        }
    }
}
