//! The product of a matrix of any real inputs with a list of rows.
//!
//! The `add_` products sum their terms and then add that to `out`. The `extend_` products add each term to `out`
//! in turn, so a sum has the same bits however it is cut into calls, and with or without its zero terms.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, TILE, prefetch_following};

/// `out[i] += Σₖ matrix[i][k]·rows[k]`, for a row-major `matrix`.
pub(crate) fn add_product(cpu: Cpu, out: &mut [Row], matrix: &[f32], rows: &[Row]) {
    assert_eq!(matrix.len(), out.len() * rows.len());
    dispatch!(cpu, |simd| match rows.len() {
        // A stride that the compiler knows saves the arithmetic on addresses.
        TILE => product::<_, false, false>(simd, out, matrix, TILE, rows),
        stride => product::<_, false, false>(simd, out, matrix, stride, rows),
    });
}

/// `out[i] += Σₖ matrix[k][i]·rows[k]`, for a row-major `matrix`.
pub(crate) fn add_transposed_product(cpu: Cpu, out: &mut [Row], matrix: &[f32], rows: &[Row]) {
    assert_eq!(matrix.len(), out.len() * rows.len());
    dispatch!(cpu, |simd| product::<_, true, false>(simd, out, matrix, out.len(), rows));
}

/// `out[i] += Σₖ matrix[i][k]·rows[k]`, for at most a tile of `rows`.
pub(crate) fn extend_product(cpu: Cpu, out: &mut [Row], matrix: &[Row], rows: &[Row]) {
    assert!(matrix.len() == out.len() && rows.len() <= TILE);
    dispatch!(cpu, |simd| product::<_, false, true>(simd, out, bytemuck::cast_slice(matrix), TILE, rows));
}

/// `out[i] += Σₖ matrix[k][i]·rows[k]`, for at most a tile of `out`.
pub(crate) fn extend_transposed_product(cpu: Cpu, out: &mut [Row], matrix: &[Row], rows: &[Row]) {
    assert!(matrix.len() == rows.len() && out.len() <= TILE);
    dispatch!(cpu, |simd| {
        // Every panel reads all of the rows, so they are taken as many at a time as the L1 cache holds.
        for (matrix, rows) in matrix.chunks(TILE).zip(rows.chunks(TILE)) {
            product::<_, true, true>(simd, out, bytemuck::cast_slice(matrix), TILE, rows);
        }
    });
}

#[inline(always)]
fn product<S: Simd, const TRANSPOSED: bool, const EXTENDS: bool>(
    simd: S,
    out: &mut [Row],
    matrix: &[f32],
    stride: usize,
    rows: &[Row],
) {
    let product = Product::<S, TRANSPOSED, EXTENDS> { simd, matrix, stride, rows };
    let mut first = 0;
    while first < out.len() {
        // Six rows of sums fill the registers; the shorter panels mop up.
        first += match out.len() - first {
            6.. => product.panel::<6>(out, first),
            4.. => product.panel::<4>(out, first),
            _ => product.panel::<1>(out, first),
        };
    }
}

#[derive(Clone, Copy)]
struct Product<'a, S, const TRANSPOSED: bool, const EXTENDS: bool> {
    simd: S,
    matrix: &'a [f32],
    /// From one line of the matrix to the next.
    stride: usize,
    rows: &'a [Row],
}

impl<S: Simd, const TRANSPOSED: bool, const EXTENDS: bool> Product<'_, S, TRANSPOSED, EXTENDS> {
    /// Computes `HEIGHT` rows of `out` from `first` on, and returns `HEIGHT`.
    #[inline(always)]
    fn panel<const HEIGHT: usize>(self, out: &mut [Row], first: usize) -> usize {
        if S::REGISTER_COUNT >= 32 {
            self.panel_in_strips::<4, HEIGHT>(out, first);
        } else {
            self.panel_in_strips::<2, HEIGHT>(out, first);
        }
        HEIGHT
    }

    #[inline(always)]
    fn panel_in_strips<const N: usize, const HEIGHT: usize>(self, out: &mut [Row], first: usize) {
        let Self { simd, matrix, stride, rows } = self;
        for strip in 0..Strip::<S, N>::PER_ROW {
            // The next block's weights and inputs are fetched at different times, or they would queue.
            if strip == 0 && (TRANSPOSED || first < rows.len()) {
                prefetch_following(if TRANSPOSED { out } else { rows }, first, HEIGHT);
            }
            if strip == Strip::<S, N>::PER_ROW / 2 {
                prefetch_following(matrix, first * rows.len(), HEIGHT * rows.len());
            }
            let mut sums = [Strip::<S, N>::splat(simd, 0.0); HEIGHT];
            if EXTENDS {
                for (sum, row) in sums.iter_mut().zip(&out[first..][..HEIGHT]) {
                    *sum = Strip::load(simd, row, strip);
                }
            }
            if TRANSPOSED {
                for (line, row) in matrix.chunks_exact(stride).zip(rows) {
                    let factors = &line[first..][..HEIGHT];
                    let values = Strip::load(simd, row, strip);
                    for i in 0..HEIGHT {
                        sums[i] = sums[i].add_product(Strip::splat(simd, factors[i]), values);
                    }
                }
            } else {
                // Slicing each line to the loop's length leaves no bounds check inside it.
                let mut lines = [&matrix[..0]; HEIGHT];
                for (i, line) in lines.iter_mut().enumerate() {
                    *line = &matrix[(first + i) * stride..][..rows.len()];
                }
                for k in 0..rows.len() {
                    let values = Strip::load(simd, &rows[k], strip);
                    for i in 0..HEIGHT {
                        sums[i] = sums[i].add_product(Strip::splat(simd, lines[i][k]), values);
                    }
                }
            }
            for (row, sum) in out[first..][..HEIGHT].iter_mut().zip(sums) {
                if EXTENDS { sum } else { Strip::load(simd, row, strip).add(sum) }.store(row, strip);
            }
        }
    }
}
