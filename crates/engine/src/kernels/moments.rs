//! Adam's update, with the constants of the paper's appendix G.

use super::Cpu;
use super::bands::{BAND, Band};

const CLIP: f32 = 5.0;
const BETA_1: f64 = 0.9;
const BETA_2: f64 = 0.999;
const EPSILON: f32 = 1e-8;

/// A smaller gradient or mean counts as zero: beside `EPSILON` it could move no weight by a millionth of `lr`.
/// An idle unit's moments would otherwise decay to subnormal numbers, which are a hundred times slower.
const NEGLIGIBLE: f32 = 1e-15;
/// Likewise for a mean square. It is less than what the least gradient adds.
const NEGLIGIBLE_SQUARE: f32 = 1e-34;

/// The running means of some parameters' gradients, and of their squares.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub(crate) mean: Band,
    pub(crate) square: Band,
}

impl Moments {
    pub(crate) const ZERO: Self = Self { mean: Band::ZERO, square: Band::ZERO };
}

/// One step's learning rate, with the corrections for moments that start at zero.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    of_mean: f32,
    of_root: f32,
}

impl Rate {
    /// For step number `step`, counting from 1.
    pub(crate) fn new(lr: f64, step: u64) -> Self {
        let filled = |beta| 1.0 - libm::pow(beta, step as f64);
        Self { of_mean: (lr / filled(BETA_1)) as f32, of_root: (1.0 / filled(BETA_2).sqrt()) as f32 }
    }
}

/// Clips `gradient`, adds it to the moments, and moves the weights.
pub(crate) fn update(cpu: Cpu, weights: &mut [Band], moments: &mut [Moments], gradient: &[Band], rate: Rate) {
    dispatch!(cpu, |_| {
        for ((weights, moments), gradient) in weights.iter_mut().zip(moments).zip(gradient) {
            update_band(weights, moments, gradient, rate);
        }
    });
}

#[inline(always)]
fn update_band(weights: &mut Band, moments: &mut Moments, gradient: &Band, rate: Rate) {
    for i in 0..BAND {
        let slope = zero_below(NEGLIGIBLE, gradient.0[i].clamp(-CLIP, CLIP));
        let mean = zero_below(NEGLIGIBLE, blend(BETA_1, moments.mean.0[i], slope));
        let square = zero_below(NEGLIGIBLE_SQUARE, blend(BETA_2, moments.square.0[i], slope * slope));
        (moments.mean.0[i], moments.square.0[i]) = (mean, square);
        let direction = mean / square.sqrt().mul_add(rate.of_root, EPSILON);
        weights.0[i] = direction.mul_add(-rate.of_mean, weights.0[i]);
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

    #[test]
    fn idle_moments_reach_zero_without_being_subnormal() {
        let (mut weights, mut moments) = ([Band::ZERO], [Moments::ZERO]);
        for step in 1..100_000 {
            let gradient = [Band([if step == 1 { 1.0 } else { 0.0 }; BAND])];
            update(Cpu::fastest(), &mut weights, &mut moments, &gradient, Rate::new(0.1, step));
            assert!(!moments[0].mean.0[0].is_subnormal() && !moments[0].square.0[0].is_subnormal());
        }
        assert_eq!((moments[0].mean.0[0], moments[0].square.0[0]), (0.0, 0.0));
    }
}
