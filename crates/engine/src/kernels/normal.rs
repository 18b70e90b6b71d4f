//! Standard normal values by the Box-Muller transform.
//!
//! The logarithm, sine and cosine are short series without branches, which the compiler vectorises.
//! They use only operations that IEEE 754 defines to the last bit.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use rand::{Rng, RngExt};

use super::Cpu;
use crate::stream::{Stream, symmetric_uniform};

/// The values that are made at a time.
pub(crate) const RUN: usize = 64;
const PAIRS: usize = RUN / 2;

/// atanh(x)/x, sin(x)/x and cos(x), in ascending powers of x².
const ATANH: [f32; 5] = [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0];
const SINE: [f32; 6] = [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5_040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0];
const COSINE: [f32; 7] =
    [1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0, 1.0 / 479_001_600.0];

pub(crate) fn fill(cpu: Cpu, runs: &mut [[f32; RUN]], stream: &mut Stream) {
    dispatch!(cpu, |_| {
        let mut words = [0; RUN];
        for run in runs {
            stream.fill(&mut words);
            for i in 0..PAIRS {
                (run[i], run[PAIRS + i]) = box_muller(words[i], words[PAIRS + i]);
            }
        }
    });
}

/// The length of a standard normal vector of so many `dimensions`, at least 2, by Marsaglia and Tsang's method.
pub(crate) fn length(dimensions: usize, stream: &mut Stream) -> f64 {
    let shape = dimensions.max(2) as f64 / 2.0 - 1.0 / 3.0;
    loop {
        let normal = f64::from(box_muller(stream.next_u32(), stream.next_u32()).0);
        let uniform = (f64::from(stream.next_u32()) + 0.5) / (1_u64 << u32::BITS) as f64;
        let (offset, square) = (normal / (9.0 * shape).sqrt(), normal * normal);
        // (1 + offset)³ - 1, which keeps its digits where the dimensions are many.
        let growth = offset * (3.0 + offset * (3.0 + offset));
        let is_accepted = offset > -1.0
            && (uniform < 1.0 - 0.0331 * square * square
                || libm::log(uniform) < square / 2.0 + shape * (libm::log1p(growth) - growth));
        if is_accepted {
            return (2.0 * shape * (1.0 + growth)).sqrt();
        }
    }
}

/// `value = sign·(mean + deviation·value)`, for a matrix with a line for each sign and a column for each mean.
pub(crate) fn shift_and_sign(cpu: Cpu, values: &mut [f32], means: &[f32], deviations: &[f32], signs: &[f32]) {
    dispatch!(cpu, |_| {
        for (line, &sign) in values.chunks_exact_mut(means.len()).zip(signs) {
            for ((value, &mean), deviation) in line.iter_mut().zip(means).zip(deviations) {
                *value = sign * deviation.mul_add(*value, mean);
            }
        }
    });
}

#[inline(always)]
fn box_muller(radius_word: u32, angle_word: u32) -> (f32, f32) {
    let uniform = ((radius_word >> 1) as i32 as f32 + 0.5) / (1u32 << 31) as f32;
    // The angle covers half the circle, where the series are short; a spare bit picks the half.
    let radius = (-2.0 * ln(uniform)).sqrt().copysign(f32::from_bits(radius_word << 31));
    let angle = FRAC_PI_2 * symmetric_uniform(angle_word);
    (radius * even_series(&COSINE, angle), radius * angle * even_series(&SINE, angle))
}

/// For positive normal `x`, as `mantissa·2^exponent` with the mantissa in [√½, √2).
#[inline(always)]
fn ln(x: f32) -> f32 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    let bits = x.to_bits() as i32;
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> FRACTION_BITS;
    let mantissa = f32::from_bits((bits - (exponent << FRACTION_BITS)) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    (exponent as f32).mul_add(LN_2, 2.0 * ratio * even_series(&ATANH, ratio))
}

#[inline(always)]
fn even_series<const TERMS: usize>(coefficients: &[f32; TERMS], x: f32) -> f32 {
    let mut sum = coefficients[TERMS - 1];
    for term in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x * x, coefficients[term]);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::{Purpose, stream};

    #[test]
    fn the_series_agree_with_double_precision() {
        for step in 1..=10_000 {
            let fraction = step as f32 / 10_000.0;
            let (x, angle) = (fraction.powi(3), fraction * FRAC_PI_2);
            let (exact_ln, (sine, cosine)) = (f64::from(x).ln(), f64::from(angle).sin_cos());
            assert!((f64::from(ln(x)) - exact_ln).abs() <= 3e-7 * exact_ln.abs(), "ln {x}");
            assert!((f64::from(angle * even_series(&SINE, angle)) - sine).abs() < 3e-7, "sin {angle}");
            assert!((f64::from(even_series(&COSINE, angle)) - cosine).abs() < 3e-7, "cos {angle}");
        }
    }

    #[test]
    fn a_squared_length_has_the_mean_and_variance_of_chi_squared() {
        let mut stream = stream(0, Purpose::Training, 0);
        for dimensions in [2, 7, 1000, 1_000_000_000_000] {
            let standard = |_| {
                (length(dimensions, &mut stream).powi(2) - dimensions as f64)
                    / (2.0 * dimensions as f64).sqrt()
            };
            let values: Vec<_> = (0..100_000).map(standard).collect();
            let moment = |power| values.iter().map(|value| value.powi(power)).sum::<f64>() / 1e5;
            assert!(moment(1).abs() < 0.013 && (moment(2) - 1.0).abs() < 0.04, "{dimensions}");
        }
    }

    #[test]
    fn the_extreme_words_give_finite_values() {
        assert!((box_muller(0, 0).0 - 6.66).abs() < 0.01);
        assert_eq!(box_muller(u32::MAX, u32::MAX), (0.0, 0.0));
    }

    #[test]
    fn values_have_a_normal_distribution_s_moments_and_tail() {
        let mut runs = vec![[0.0; RUN]; 1 << 14];
        fill(Cpu::fastest(), &mut runs, &mut stream(1, Purpose::Training, 0));
        let values = runs.as_flattened();
        let count = values.len() as f64;
        let mean_of = |f: &dyn Fn(f64) -> f64| values.iter().map(|&x| f(x.into())).sum::<f64>() / count;
        for (power, moment, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)] {
            let error = mean_of(&|x| x.powi(power)) - moment;
            assert!(error.abs() < 4.0 * (variance / count).sqrt(), "moment {power} is off by {error}");
        }
        assert!((mean_of(&|x| f64::from(x.abs() > 3.0)) - 0.0027).abs() < 0.0002);
    }
}
