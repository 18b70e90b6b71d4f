//! The optimisers' updates, with the meanings that `torch.optim` gives them.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Cpu, Row};

const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f32 = 1e-8;

/// A smaller gradient, running mean or decaying weight counts as zero. Those of an idle unit would otherwise
/// shrink to subnormal numbers, which are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;
/// The same bound for a mean square. It is less than what a gradient of [`NEGLIGIBLE`] adds.
const NEGLIGIBLE_SQUARE: f32 = 1e-34;

/// The bound where remainders are kept. It is far below any step that counts.
pub(super) const VANISHING: f32 = 1e-24;

/// The constants of a step of gradient descent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Descent {
    pub(crate) lr: f32,
    pub(crate) momentum: f32,
    pub(crate) decay: f32,
}

/// The constants of one step of Adam.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adam {
    /// The learning rate, and the factor on the root of the mean square, corrected for moments that start at 0.
    of_mean: f32,
    of_root: f32,
    /// The largest size of a gradient.
    pub(crate) clip: f32,
    /// The multiple of a weight that is added to its gradient.
    pub(crate) decay: f32,
    /// The factor on a weight before its step, as in AdamW.
    pub(crate) shrink: f32,
}

impl Adam {
    /// For step number `step`, counting from 1, with no clipping and no decay.
    pub(crate) fn new(lr: f64, step: u64) -> Self {
        let filled = |beta| 1.0 - libm::pow(beta, step as f64);
        let (of_mean, of_root) = ((lr / filled(BETA_1)) as f32, (1.0 / filled(BETA_2).sqrt()) as f32);
        Self { of_mean, of_root, clip: f32::INFINITY, decay: 0.0, shrink: 1.0 }
    }
}

/// Moves the weights against `gradient`, by way of their `velocities` if they have any.
pub(crate) fn descend(
    cpu: Cpu,
    weights: &mut [Row],
    velocities: Option<&mut [Row]>,
    gradient: &[Row],
    Descent { lr, momentum, decay }: Descent,
) {
    let pairs = cast_slice_mut::<Row, f32>(weights).iter_mut().zip(cast_slice::<Row, f32>(gradient));
    let least = if decay == 0.0 { 0.0 } else { NEGLIGIBLE };
    dispatch!(cpu, |_| match velocities {
        None => {
            for (weight, &slope) in pairs {
                *weight = zero_below(least, decay.mul_add(*weight, slope).mul_add(-lr, *weight));
            }
        }
        Some(velocities) => {
            for ((weight, &slope), velocity) in pairs.zip(cast_slice_mut::<Row, f32>(velocities)) {
                *velocity =
                    zero_below(NEGLIGIBLE, momentum.mul_add(*velocity, decay.mul_add(*weight, slope)));
                *weight = zero_below(least, velocity.mul_add(-lr, *weight));
            }
        }
    });
}

/// Like [`descend`], but it keeps each step's rounding error in `remainders`, so that the smallest steps add up.
pub(crate) fn descend_finely(
    cpu: Cpu,
    weights: &mut [Row],
    remainders: &mut [Row],
    velocities: Option<&mut [Row]>,
    gradient: &[Row],
    Descent { lr, momentum, decay }: Descent,
) {
    #[inline(always)]
    fn add(weight: &mut f32, remainder: &mut f32, step: f32) {
        let step = zero_below(VANISHING, step + *remainder);
        let sum = *weight + step;
        (*weight, *remainder) = (zero_below(VANISHING, sum), step - (sum - *weight));
    }
    let weights = cast_slice_mut::<Row, f32>(weights).iter_mut().zip(cast_slice_mut::<Row, f32>(remainders));
    let all = weights.zip(cast_slice::<Row, f32>(gradient));
    dispatch!(cpu, |_| match velocities {
        None => {
            for ((weight, remainder), &slope) in all {
                add(weight, remainder, -lr * decay.mul_add(*weight, slope));
            }
        }
        Some(velocities) => {
            for (((weight, remainder), &slope), velocity) in all.zip(cast_slice_mut::<Row, f32>(velocities)) {
                *velocity =
                    zero_below(NEGLIGIBLE, momentum.mul_add(*velocity, decay.mul_add(*weight, slope)));
                add(weight, remainder, -lr * *velocity);
            }
        }
    });
}

/// Adds `gradient` to the running `means` and mean `squares`, and moves the weights.
pub(crate) fn adam(cpu: Cpu, weights: &mut [Row], moments: [&mut [Row]; 2], gradient: &[Row], step: Adam) {
    dispatch!(cpu, |_| match step.decay == 0.0 && step.shrink == 1.0 {
        true => adam_with::<false>(weights, moments, gradient, step),
        false => adam_with::<true>(weights, moments, gradient, step),
    });
}

#[inline(always)]
fn adam_with<const DECAYS: bool>(
    weights: &mut [Row],
    moments: [&mut [Row]; 2],
    gradient: &[Row],
    step: Adam,
) {
    let [means, squares] = moments.map(cast_slice_mut::<Row, f32>);
    let pairs = cast_slice_mut::<Row, f32>(weights).iter_mut().zip(cast_slice::<Row, f32>(gradient));
    for ((weight, &slope), (mean, square)) in pairs.zip(means.iter_mut().zip(squares)) {
        let mut slope = slope.clamp(-step.clip, step.clip);
        if DECAYS {
            slope = step.decay.mul_add(*weight, slope);
            *weight = zero_below(NEGLIGIBLE, step.shrink * *weight);
        }
        let slope = zero_below(NEGLIGIBLE, slope);
        *mean = zero_below(NEGLIGIBLE, blend(BETA_1, *mean, slope));
        *square = zero_below(NEGLIGIBLE_SQUARE, blend(BETA_2, *square, slope * slope));
        let direction = *mean / square.sqrt().mul_add(step.of_root, EPSILON);
        *weight = direction.mul_add(-step.of_mean, *weight);
    }
}

#[inline(always)]
fn blend(beta: f64, old: f32, new: f32) -> f32 {
    old.mul_add(beta as f32, (1.0 - beta) as f32 * new)
}

#[inline(always)]
fn zero_below(least: f32, value: f32) -> f32 {
    if value.abs() < least { 0.0 } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::TILE;

    #[test]
    fn an_idle_unit_comes_to_rest_without_subnormal_numbers() {
        let cpu = Cpu::fastest();
        let [mut weight, mut mean, mut square, mut decayed, mut velocity] = [[Row::ZERO]; 5];
        for step in 1..100_000 {
            let gradient = [Row([if step == 1 { 1.0 } else { 0.0 }; TILE])];
            adam(cpu, &mut weight, [&mut mean, &mut square], &gradient, Adam::new(0.1, step));
            let descent = Descent { lr: 0.1, momentum: 0.5, decay: 0.1 };
            descend(cpu, &mut decayed, Some(&mut velocity), &gradient, descent);
            assert!([mean, square, decayed, velocity].iter().all(|[row]| !row.0[0].is_subnormal()));
        }
        assert_eq!([mean, square, velocity].map(|[row]| row.0[0]), [0.0; 3]);
        assert!(decayed[0].0[0].abs() < 1e-13);
    }
}
