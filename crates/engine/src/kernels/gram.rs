//! Cholesky's factor of the inner products of some vectors, in double precision.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::updates::VANISHING;
use super::{Cpu, Row};

pub(crate) const LANES: usize = 32;

/// The coordinates that stay in the L1 cache while a square of inner products is summed over them.
const CHUNK: usize = 64;

/// A squared length is raised by this share, which is more than rounding can take. So vectors that depend on one
/// another have a factor too.
const RIDGE: f64 = 1e-12;

/// One coordinate of a panel of vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub(crate) [f64; LANES]);

/// Finds `count` coordinates in which as many `vectors` have the same inner products. Vector i needs only the first
/// i + 1. Both are stored panel by panel, with `coordinates` rows in each of the first and `count` in the second.
pub(crate) fn factor(cpu: Cpu, vectors: &[Lanes], coordinates: usize, factor: &mut [Lanes], count: usize) {
    dispatch!(cpu, |simd| {
        for first in 0..count.div_ceil(LANES) {
            let (top, height) = (first * LANES, LANES.min(count - first * LANES));
            let mut inverses = [0.0; LANES];
            for panel in first..count.div_ceil(LANES) {
                let [mut products, mut taken] = [[Lanes([0.0; LANES]); LANES]; 2];
                let of = |panel: usize| &vectors[panel * coordinates..][..coordinates];
                add_square(simd, &mut products[..height.next_multiple_of(4)], of(first), of(panel));
                let rows = |panel: usize| panel * count..panel * count + top;
                add_square(
                    simd,
                    &mut taken[..height.next_multiple_of(4)],
                    &factor[rows(first)],
                    &factor[rows(panel)],
                );
                for i in 0..height {
                    let above = |panel: usize| panel * count + top..panel * count + top + i;
                    add_rows::<_, 4, 1>(
                        simd,
                        &mut taken[i..],
                        i,
                        &factor[above(first)],
                        &factor[above(panel)],
                    );
                    let mut row = products[i];
                    for (value, taken) in row.0.iter_mut().zip(taken[i].0) {
                        *value -= taken;
                    }
                    if panel == first {
                        row.0[..i].fill(0.0);
                        row.0[i] = row.0[i].max(0.0) + RIDGE * products[i].0[i];
                        inverses[i] = if row.0[i] == 0.0 { 0.0 } else { 1.0 / row.0[i].sqrt() };
                    }
                    for value in &mut row.0 {
                        *value *= inverses[i];
                    }
                    factor[panel * count + top + i] = row;
                }
            }
        }
    });
}

/// `values = row + remainders`, as far as the values go.
pub(crate) fn widen(cpu: Cpu, values: &mut [f64], row: &Row, remainders: &Row) {
    dispatch!(
        cpu,
        |_| for ((value, &rounded), &remainder) in values.iter_mut().zip(&row.0).zip(&remainders.0) {
            *value = f64::from(rounded) + f64::from(remainder);
        }
    );
}

/// The reverse of [`widen`].
pub(crate) fn narrow(cpu: Cpu, values: &[f64], row: &mut Row, remainders: &mut Row) {
    dispatch!(cpu, |_| for ((&value, rounded), remainder) in
        values.iter().zip(&mut row.0).zip(&mut remainders.0)
    {
        let value = if value.abs() < VANISHING.into() { 0.0 } else { value };
        *rounded = value as f32;
        *remainder = (value - f64::from(*rounded)) as f32;
    });
}

/// `out[i] += Σₖ left[k][i]·right[k]`.
#[inline(always)]
fn add_square<S: Simd>(simd: S, out: &mut [Lanes], left: &[Lanes], right: &[Lanes]) {
    for (left, right) in left.chunks(CHUNK).zip(right.chunks(CHUNK)) {
        for first in (0..out.len()).step_by(4) {
            match S::REGISTER_COUNT >= 32 {
                true => add_rows::<_, 4, 4>(simd, &mut out[first..], first, left, right),
                false => add_rows::<_, 2, 4>(simd, &mut out[first..], first, left, right),
            }
        }
    }
}

/// `out[i] += Σₖ left[k][first + i]·right[k]` for `HEIGHT` rows, `N` registers at a time and in the order of k.
#[inline(always)]
fn add_rows<S: Simd, const N: usize, const HEIGHT: usize>(
    simd: S,
    out: &mut [Lanes],
    first: usize,
    left: &[Lanes],
    right: &[Lanes],
) {
    #[inline(always)]
    fn strips<S: Simd, const N: usize>(row: &Lanes) -> &[[S::f64s; N]] {
        bytemuck::cast_slice(std::slice::from_ref(row)).as_chunks().0
    }
    for strip in 0..LANES / (N * S::F64_LANES) {
        let mut sums = [[simd.splat_f64s(0.0); N]; HEIGHT];
        for i in 0..HEIGHT {
            sums[i] = strips::<S, N>(&out[i])[strip];
        }
        for (left, right) in left.iter().zip(right) {
            let (factors, values) = (&left.0[first..][..HEIGHT], strips::<S, N>(right)[strip]);
            for i in 0..HEIGHT {
                let factor = simd.splat_f64s(factors[i]);
                for j in 0..N {
                    sums[i][j] = simd.mul_add_f64s(factor, values[j], sums[i][j]);
                }
            }
        }
        for i in 0..HEIGHT {
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut out[i])).as_chunks_mut().0[strip] = sums[i];
        }
    }
}
