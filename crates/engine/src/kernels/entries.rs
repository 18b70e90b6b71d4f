//! The products of a tile's weights with examples that are lists of their non-zero values.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, prefetch_following, strips};

/// The entries of an example that are fetched ahead for the next block of features.
const LOOKAHEAD: usize = 24;

/// One value of an example. An example is a run of these by ascending feature, closed by [`Entry::END`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) feature: u32,
    pub(crate) value: f32,
}

impl Entry {
    pub(crate) const END: Self = Self { feature: u32::MAX, value: 0.0 };
}

/// A batch's entries for the block of features from `first` on. A kernel leaves each cursor at the next block.
pub(crate) struct Block<'a> {
    pub(crate) entries: &'a [Entry],
    pub(crate) cursors: &'a mut [usize],
    pub(crate) first: usize,
}

/// `sums[example] += Σ value·weights[feature]`.
pub(crate) fn gather(cpu: Cpu, sums: &mut [Row], block: Block, weights: &[Row]) {
    // Where a row takes more than four registers, eight at a time hide the latency of a multiply-add.
    dispatch!(cpu, |simd| match strips(simd).len() {
        1 => gather_with::<_, 4>(simd, sums, block, weights),
        _ => gather_with::<_, 8>(simd, sums, block, weights),
    });
}

/// `gradient[feature] += Σ value·slopes[example]`.
pub(crate) fn scatter(cpu: Cpu, gradient: &mut [Row], block: Block, slopes: &[Row]) {
    dispatch!(cpu, |simd| match strips(simd).len() {
        1 => scatter_with::<_, 4>(simd, gradient, block, slopes),
        _ => scatter_with::<_, 8>(simd, gradient, block, slopes),
    });
}

#[inline(always)]
fn gather_with<S: Simd, const N: usize>(simd: S, sums: &mut [Row], block: Block, weights: &[Row]) {
    let Block { entries, cursors, first } = block;
    for (row, cursor) in sums.iter_mut().zip(cursors) {
        let start = *cursor;
        for strip in 0..Strip::<S, N>::PER_ROW {
            let (mut sum, mut at) = (Strip::<S, N>::load(simd, row, strip), start);
            // The bounds check is also the test for the end of the block, and of the example.
            while let Some(weights) = weights.get(entries[at].feature as usize - first) {
                sum =
                    sum.add_product(Strip::splat(simd, entries[at].value), Strip::load(simd, weights, strip));
                at += 1;
            }
            sum.store(row, strip);
            *cursor = at;
        }
        prefetch_following(&entries[..*cursor], 0, LOOKAHEAD);
    }
}

#[inline(always)]
fn scatter_with<S: Simd, const N: usize>(simd: S, gradient: &mut [Row], block: Block, slopes: &[Row]) {
    let Block { entries, cursors, first } = block;
    for (slopes, cursor) in slopes.iter().zip(cursors) {
        let start = *cursor;
        for strip in 0..Strip::<S, N>::PER_ROW {
            let (slopes, mut at) = (Strip::<S, N>::load(simd, slopes, strip), start);
            while let Some(row) = gradient.get_mut(entries[at].feature as usize - first) {
                let value = Strip::splat(simd, entries[at].value);
                Strip::load(simd, row, strip).add_product(value, slopes).store(row, strip);
                at += 1;
            }
            *cursor = at;
        }
        prefetch_following(&entries[..*cursor], 0, LOOKAHEAD);
    }
}
