//! The product of a matrix of ±1 with a list of rows, at one addition for each rare sign.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, prefetch_following, strips};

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
    // This is a counting sort, because the standard sort took a twentieth of a step at small δ.
    let mut unsorted = [Line::default(); LINE_LENGTH];
    let unsorted = &mut unsorted[..lines.len()];
    unsorted.copy_from_slice(lines);
    let mut places = [0_u8; LINE_LENGTH + 1];
    for line in &*unsorted {
        places[usize::from(line.flip_count)] += 1;
    }
    let mut next = 0;
    for place in &mut places {
        next += std::mem::replace(place, next);
    }
    for line in unsorted {
        let place = &mut places[usize::from(line.flip_count)];
        lines[usize::from(*place)] = *line;
        *place += 1;
    }
}

/// `out[line.index] += line.sign·(total - 2·Σ flipped rows)`, for each line, given the `total` of the rows.
pub(crate) fn add_product(cpu: Cpu, out: &mut [Row], lines: &[Line], rows: &[Row], total: &Row) {
    // Eight registers are summed at a time, because fewer chains of additions would wait on their own latency.
    dispatch!(cpu, |simd| match strips(simd).len() {
        1 => panels::<_, 4, 2>(simd, out, lines, rows, total),
        _ => panels::<_, 8, 1>(simd, out, lines, rows, total),
    });
}

/// `total = Σ rows`.
pub(crate) fn sum(cpu: Cpu, total: &mut Row, rows: &[Row]) {
    dispatch!(cpu, |simd| {
        for strip in strips(simd) {
            let mut sum = Strip::<_>::splat(simd, 0.0);
            for row in rows {
                sum = sum.add(Strip::load(simd, row, strip));
            }
            sum.store(total, strip);
        }
    });
}

/// `rows[k] *= signs[k]`, and then `total = Σ rows`.
pub(crate) fn sign_and_sum(cpu: Cpu, total: &mut Row, rows: &mut [Row], signs: &[f32]) {
    dispatch!(cpu, |simd| {
        for strip in strips(simd) {
            let mut sum = Strip::<_>::splat(simd, 0.0);
            for (row, &sign) in rows.iter_mut().zip(signs) {
                let signed = Strip::load(simd, row, strip).mul(Strip::splat(simd, sign));
                signed.store(row, strip);
                sum = sum.add(signed);
            }
            sum.store(total, strip);
        }
    });
}

#[inline(always)]
fn panels<S: Simd, const N: usize, const HEIGHT: usize>(
    simd: S,
    out: &mut [Row],
    lines: &[Line],
    rows: &[Row],
    total: &Row,
) {
    let (panels, rest) = lines.as_chunks::<HEIGHT>();
    for strip in 0..Strip::<S, N>::PER_ROW {
        let total = Strip::<S, N>::load(simd, total, strip);
        for (index, lines) in panels.iter().enumerate() {
            if strip == 0 {
                prefetch_following(out, HEIGHT * index, HEIGHT);
            }
            panel(simd, out, lines, rows, total, strip);
        }
        for &line in rest {
            panel(simd, out, &[line], rows, total, strip);
        }
    }
}

/// Each line's flipped rows are summed in ascending order.
#[inline(always)]
fn panel<S: Simd, const N: usize, const HEIGHT: usize>(
    simd: S,
    out: &mut [Row],
    lines: &[Line; HEIGHT],
    rows: &[Row],
    total: Strip<S, N>,
    strip: usize,
) {
    let mut sums = [Strip::splat(simd, 0.0); HEIGHT];
    let mut remaining = lines.map(|line| line.flips);
    for _ in 0..lines.iter().fold(0, |most, line| line.flip_count.max(most)) {
        for (sum, flips) in sums.iter_mut().zip(&mut remaining) {
            // A line that has run out of flips is at position 64, and adds zeros until its neighbour is done.
            let row = rows.get(flips.trailing_zeros() as usize).unwrap_or(&Row::ZERO);
            *sum = sum.add(Strip::load(simd, row, strip));
            *flips &= flips.wrapping_sub(1);
        }
    }
    for (line, sum) in lines.iter().zip(sums) {
        let unsigned = total.add_product(Strip::splat(simd, -2.0), sum);
        let row = &mut out[usize::from(line.index)];
        Strip::load(simd, row, strip).add_product(Strip::splat(simd, line.sign), unsigned).store(row, strip);
    }
}
