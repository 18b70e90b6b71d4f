//! The product of a matrix of any real inputs with a list of rows.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, prefetch_following};

/// `out[i] += Σₖ matrix[i][k]·rows[k]`, for a row-major `matrix`.
pub(crate) fn add_product(cpu: Cpu, out: &mut [Row], matrix: &[f32], rows: &[Row]) {
    dispatch!(cpu, |simd| product::<_, false>(simd, out, matrix, rows));
}

/// `out[i] += Σₖ matrix[k][i]·rows[k]`, for a row-major `matrix`.
pub(crate) fn add_transposed_product(cpu: Cpu, out: &mut [Row], matrix: &[f32], rows: &[Row]) {
    dispatch!(cpu, |simd| product::<_, true>(simd, out, matrix, rows));
}

#[inline(always)]
fn product<S: Simd, const TRANSPOSED: bool>(simd: S, out: &mut [Row], matrix: &[f32], rows: &[Row]) {
    assert_eq!(matrix.len(), out.len() * rows.len());
    let mut first = 0;
    while first < out.len() {
        // Six rows of sums fill the registers; the shorter panels mop up.
        first += match out.len() - first {
            6.. => panel::<S, 6, TRANSPOSED>(simd, out, first, matrix, rows),
            4.. => panel::<S, 4, TRANSPOSED>(simd, out, first, matrix, rows),
            _ => panel::<S, 1, TRANSPOSED>(simd, out, first, matrix, rows),
        };
    }
}

/// Computes `HEIGHT` rows of `out` from `first` on, and returns `HEIGHT`.
#[inline(always)]
fn panel<S: Simd, const HEIGHT: usize, const TRANSPOSED: bool>(
    simd: S,
    out: &mut [Row],
    first: usize,
    matrix: &[f32],
    rows: &[Row],
) -> usize {
    if TRANSPOSED {
        prefetch_following(out, first, HEIGHT);
    }
    prefetch_following(matrix, first * rows.len(), HEIGHT * rows.len());
    if S::REGISTER_COUNT >= 32 {
        panel_in_strips::<S, 4, HEIGHT, TRANSPOSED>(simd, out, first, matrix, rows);
    } else {
        panel_in_strips::<S, 2, HEIGHT, TRANSPOSED>(simd, out, first, matrix, rows);
    }
    HEIGHT
}

#[inline(always)]
fn panel_in_strips<S: Simd, const N: usize, const HEIGHT: usize, const TRANSPOSED: bool>(
    simd: S,
    out: &mut [Row],
    first: usize,
    matrix: &[f32],
    rows: &[Row],
) {
    for strip in 0..Strip::<S, N>::PER_ROW {
        let mut sums = [Strip::<S, N>::splat(simd, 0.0); HEIGHT];
        if TRANSPOSED {
            for (k, row) in rows.iter().enumerate() {
                let factors = &matrix[k * out.len() + first..][..HEIGHT];
                let values = Strip::load(simd, row, strip);
                for i in 0..HEIGHT {
                    sums[i] = sums[i].add_product(Strip::splat(simd, factors[i]), values);
                }
            }
        } else {
            // Slicing each line to the loop's length leaves no bounds check inside it.
            let mut lines = [&matrix[..0]; HEIGHT];
            for (i, line) in lines.iter_mut().enumerate() {
                *line = &matrix[(first + i) * rows.len()..][..rows.len()];
            }
            for k in 0..rows.len() {
                let values = Strip::load(simd, &rows[k], strip);
                for i in 0..HEIGHT {
                    sums[i] = sums[i].add_product(Strip::splat(simd, lines[i][k]), values);
                }
            }
        }
        for (row, sum) in out[first..][..HEIGHT].iter_mut().zip(sums) {
            Strip::load(simd, row, strip).add(sum).store(row, strip);
        }
    }
}
