//! Activations and their slopes, in place and lane by lane.

use std::f32::consts::{LN_2, LOG2_E};

use super::Cpu;
use super::row::{Row, Strip, strips};

/// Beyond this, tanh rounds to ±1.
const TANH_SATURATES: f32 = 10.0;

/// (eˣ - 1 - x)/x², in ascending powers of x.
const EXP_TAIL: [f32; 6] = [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5_040.0];

pub(crate) fn relu(cpu: Cpu, rows: &mut [Row]) {
    dispatch!(cpu, |_| map(rows, |z| if z <= 0.0 { 0.0 } else { z }));
}

pub(crate) fn relu_slope(cpu: Cpu, rows: &mut [Row]) {
    dispatch!(cpu, |_| map(rows, |z| if z <= 0.0 { 0.0 } else { 1.0 }));
}

pub(crate) fn tanh(cpu: Cpu, rows: &mut [Row]) {
    dispatch!(cpu, |_| map(rows, tanh_of));
}

pub(crate) fn tanh_slope(cpu: Cpu, rows: &mut [Row]) {
    dispatch!(cpu, |_| map(rows, tanh_slope_at));
}

/// Horner's rule, on `coefficients` that start with the lowest.
pub(crate) fn polynomial(cpu: Cpu, rows: &mut [Row], coefficients: &[f32]) {
    dispatch!(cpu, |simd| {
        for row in rows {
            for strip in strips(simd) {
                let z = Strip::<_>::load(simd, row, strip);
                let mut sum = Strip::splat(simd, 0.0);
                for &coefficient in coefficients.iter().rev() {
                    sum = Strip::splat(simd, coefficient).add_product(sum, z);
                }
                sum.store(row, strip);
            }
        }
    });
}

/// The compiler vectorises this for any `function` without calls or branches.
#[inline(always)]
fn map(rows: &mut [Row], function: impl Fn(f32) -> f32) {
    for value in bytemuck::cast_slice_mut::<Row, f32>(rows) {
        *value = function(*value);
    }
}

#[inline(always)]
fn tanh_of(z: f32) -> f32 {
    // A comparison, because `min` would drop a NaN.
    let size = if z.abs() > TANH_SATURATES { TANH_SATURATES } else { z.abs() };
    let grown = exp_m1(2.0 * size);
    (grown / (grown + 2.0)).copysign(z)
}

#[inline(always)]
fn tanh_slope_at(z: f32) -> f32 {
    let value = tanh_of(z);
    value.mul_add(-value, 1.0)
}

/// eˣ - 1 for x from 0 to 88, as 2ⁿ·eʳ - 1 with r within ±½ ln 2.
#[inline(always)]
fn exp_m1(x: f32) -> f32 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    // A sum with this is rounded to a whole number, whose last bits are the exponent field of 2ⁿ.
    const ROUNDER: f32 = ((1 << FRACTION_BITS) + f32::MAX_EXP - 1) as f32;
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let scale = f32::from_bits(rounded.to_bits() << FRACTION_BITS);
    let rest = (rounded - ROUNDER).mul_add(-LN_2, x);
    let mut tail = EXP_TAIL[EXP_TAIL.len() - 1];
    for term in (0..EXP_TAIL.len() - 1).rev() {
        tail = tail.mul_add(rest, EXP_TAIL[term]);
    }
    scale.mul_add((rest * rest).mul_add(tail, rest), scale - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_agrees_with_double_precision() {
        for step in -100_000..=100_000 {
            let z = 12.0 * (step as f32 / 100_000.0).powi(3);
            let exact = f64::from(z).tanh();
            assert!((f64::from(tanh_of(z)) - exact).abs() <= 3e-7 * exact.abs(), "{z}");
        }
        assert_eq!([f32::NEG_INFINITY, f32::MAX].map(tanh_of), [-1.0, 1.0]);
    }
}
