//! The activation and the output layer, forward and backward, for one tile.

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
    /// Folds the upper half of the lanes onto the lower until one is left.
    pub(crate) fn total(mut self) -> f32 {
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                self.0[lane] += self.0[lane + half];
            }
        }
        self.0[0]
    }
}

/// Adds each unit's `weight·relu(preactivation)` to each sample's output.
pub(crate) fn add_outputs(cpu: Cpu, outputs: &mut [PartialOutput], preactivations: &[Row], weights: &Row) {
    dispatch!(cpu, |simd| forward(simd, outputs, preactivations, weights));
}

/// Steps the tile's hidden `biases` and output `weights`, given how each sample pulls on the output,
/// and writes how it pulls on the preactivations to `hidden_pulls`.
pub(crate) fn backpropagate(
    cpu: Cpu,
    hidden_pulls: &mut [Row],
    preactivations: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    dispatch!(cpu, |simd| backward(simd, hidden_pulls, preactivations, pulls, biases, weights));
}

/// Starts every sample's preactivations at the `biases`.
pub(crate) fn start_at_biases(cpu: Cpu, preactivations: &mut [Row], biases: &Row) {
    dispatch!(cpu, |_| preactivations.fill(*biases));
}

#[inline(always)]
fn forward<S: Simd>(simd: S, outputs: &mut [PartialOutput], preactivations: &[Row], weights: &Row) {
    for (output, row) in outputs.iter_mut().zip(preactivations) {
        let mut partial = *output;
        let sums: &mut [S::f32s] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut partial));
        for register in 0..Strip::<S, 1>::PER_ROW {
            let preactivation = Strip::<S, 1>::load(simd, row, register);
            let [activation] = preactivation.gated_by(preactivation).registers;
            let [weight] = Strip::load(simd, weights, register).registers;
            let sum = &mut sums[register % sums.len()];
            *sum = simd.mul_add_f32s(weight, activation, *sum);
        }
        *output = partial;
    }
}

#[inline(always)]
fn backward<S: Simd>(
    simd: S,
    hidden_pulls: &mut [Row],
    preactivations: &[Row],
    pulls: &[f32],
    biases: &mut Row,
    weights: &mut Row,
) {
    for strip in 0..Strip::<S>::PER_ROW {
        let weight = Strip::<S>::load(simd, weights, strip);
        let mut weight_step = Strip::splat(simd, 0.0);
        let mut bias_step = Strip::splat(simd, 0.0);
        for ((out, row), &pull) in hidden_pulls.iter_mut().zip(preactivations).zip(pulls) {
            let preactivation = Strip::load(simd, row, strip);
            let active_pull = Strip::splat(simd, pull).gated_by(preactivation);
            let hidden_pull = active_pull.mul(weight);
            weight_step = weight_step.add_product(active_pull, preactivation);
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
                add_outputs(cpu, &mut outputs, &[Row([preactivation; TILE])], &Row([1.0; TILE]));
                outputs[0].total()
            };
            for (preactivation, expected) in cases {
                assert_eq!(output(preactivation).to_bits(), expected.to_bits(), "{cpu:?}");
            }
            assert!(output(f32::NAN).is_nan(), "{cpu:?}");
        }
    }
}
