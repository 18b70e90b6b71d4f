//! The product of a matrix of ±1 with a list of rows, at one addition for each rare sign.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, prefetch_following};

/// The most entries in a line, one for each bit of its mask.
pub(crate) const LINE_LENGTH: usize = u64::BITS as usize;

/// A line of the matrix: every entry is `sign`, except that those in `flips` are its opposite.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Line {
    pub(crate) flips: u64,
    pub(crate) sign: f32,
    /// The row of the product that this line gives.
    pub(crate) index: u16,
    flip_count: u16,
}

impl Line {
    pub(crate) fn new(index: usize, sign: f32, flips: u64) -> Self {
        debug_assert!(index <= u16::MAX.into());
        Self { flips, sign, index: index as u16, flip_count: flips.count_ones() as u16 }
    }
}

/// Puts lines of equal work side by side, so that the CPU predicts where each ends. No sum changes.
pub(crate) fn sort_by_work(lines: &mut [Line]) {
    lines.sort_unstable_by_key(|line| line.flip_count);
}

/// `out[line.index] += line.sign·(Σ rows - 2·Σ flipped rows)`, for each line.
pub(crate) fn add_product(cpu: Cpu, out: &mut [Row], lines: &[Line], rows: &[Row]) {
    dispatch!(cpu, |simd| product(simd, out, lines, rows));
}

/// `out[k] = signs[k]·rows[k]`.
pub(crate) fn apply_signs(cpu: Cpu, out: &mut [Row], signs: &[f32], rows: &[Row]) {
    dispatch!(cpu, |simd| scale(simd, out, signs, rows));
}

#[inline(always)]
fn product<S: Simd>(simd: S, out: &mut [Row], lines: &[Line], rows: &[Row]) {
    let zero = Strip::<S>::splat(simd, 0.0);
    let (pairs, unpaired) = lines.as_chunks();
    for strip in 0..Strip::<S>::PER_ROW {
        let mut total = zero;
        for row in rows {
            total = total.add(Strip::load(simd, row, strip));
        }
        // Two lines at a time, because one chain of additions would wait on its own latency.
        for (pair, [left, right]) in pairs.iter().enumerate() {
            if strip == 0 {
                prefetch_following(out, 2 * pair);
                prefetch_following(out, 2 * pair + 1);
            }
            let (mut left_sum, mut right_sum) = (FlipSum::new(simd, left), FlipSum::new(simd, right));
            while left_sum.remaining != 0 && right_sum.remaining != 0 {
                left_sum.add_next(rows, strip);
                right_sum.add_next(rows, strip);
            }
            left_sum.finish(out, total, rows, strip);
            right_sum.finish(out, total, rows, strip);
        }
        for line in unpaired {
            FlipSum::new(simd, line).finish(out, total, rows, strip);
        }
    }
}

/// The sum of one line's flipped rows, taken in ascending order.
struct FlipSum<'a, S: Simd> {
    simd: S,
    line: &'a Line,
    remaining: u64,
    sum: Strip<S>,
}

impl<'a, S: Simd> FlipSum<'a, S> {
    #[inline(always)]
    fn new(simd: S, line: &'a Line) -> Self {
        Self { simd, line, remaining: line.flips, sum: Strip::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn add_next(&mut self, rows: &[Row], strip: usize) {
        let row = &rows[self.remaining.trailing_zeros() as usize];
        self.sum = self.sum.add(Strip::load(self.simd, row, strip));
        self.remaining &= self.remaining - 1;
    }

    #[inline(always)]
    fn finish(mut self, out: &mut [Row], total: Strip<S>, rows: &[Row], strip: usize) {
        while self.remaining != 0 {
            self.add_next(rows, strip);
        }
        let unsigned = total.add_product(Strip::splat(self.simd, -2.0), self.sum);
        let sign = Strip::splat(self.simd, self.line.sign);
        let row = &mut out[usize::from(self.line.index)];
        Strip::load(self.simd, row, strip).add_product(sign, unsigned).store(row, strip);
    }
}

#[inline(always)]
fn scale<S: Simd>(simd: S, out: &mut [Row], factors: &[f32], rows: &[Row]) {
    for ((scaled, &factor), row) in out.iter_mut().zip(factors).zip(rows) {
        for strip in 0..Strip::<S>::PER_ROW {
            Strip::<S>::load(simd, row, strip).mul(Strip::splat(simd, factor)).store(scaled, strip);
        }
    }
}
