//! The step of the input weights under ReLU, at one addition for every four samples.
//!
//! A unit with output weight a steps its weight for a feature by a·Σ v over the samples where it is active,
//! with v = pull·feature. That is ½a·(Σ v + Σ ±v), with + where it is active. A group of four samples has
//! sixteen sums ±v₀ ± v₁ ± v₂ ± v₃, and all units share them. Here alone the lanes of a vector are features,
//! so that a unit takes its sum for a whole span of them with one load.

use pulp::Simd;

use super::Cpu;
use super::row::{Row, TILE, prefetch_following};
use super::transpose::{COLUMNS, ROWS, Transpose};

/// The samples that share a table.
pub(crate) const GROUP: usize = 4;
/// The features that share a table: few enough that the tables of 64 samples stay in the L1 cache.
pub(crate) const SPAN: usize = 16;
const ENTRIES: usize = 1 << GROUP;

/// A value for each feature of a span.
pub(crate) type Span = [f32; SPAN];

/// For one span and one group. Bit `k` of an entry's index says that sample `k` is subtracted.
///
/// It has a spare entry, so that a span can be read from any offset that fits a byte, with no bounds check.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Table([Span; ENTRIES + 1]);

/// For one group, the offset in its table of the entry that each unit of a tile takes.
pub(crate) type Choice = [u8; TILE];

impl Table {
    pub(crate) const ZERO: Self = Self([[0.0; SPAN]; ENTRIES + 1]);
}

/// Fills a table for each group, for the span from `first` on of a `matrix` of samples by features. Gives Σ v.
pub(crate) fn fill(cpu: Cpu, tables: &mut [Table], matrix: &[f32], first: usize, pulls: &[f32]) -> Span {
    let (all_samples, stride) = (pulls.len(), matrix.len() / pulls.len());
    dispatch!(cpu, |_| {
        let mut totals = [0.0; SPAN];
        for (group, (Table(entries), pulls)) in tables.iter_mut().zip(pulls.chunks(GROUP)).enumerate() {
            prefetch_following(matrix, first * all_samples + group * GROUP * SPAN, GROUP * SPAN);
            entries[0] = [0.0; SPAN];
            // Each sample doubles the entries. Those that a short group lacks are never chosen.
            for (k, &pull) in pulls.iter().enumerate() {
                let values = span_of(&matrix[(group * GROUP + k) * stride + first..]);
                for entry in 0..1 << k {
                    let sums = entries[entry];
                    entries[entry] = add_multiple(sums, pull, values);
                    entries[entry + (1 << k)] = add_multiple(sums, -pull, values);
                }
            }
            totals = add_multiple(totals, 1.0, entries[0]);
        }
        totals
    })
}

/// The first `values`. Beyond the end of a short span come others, or zeros, whose sums are never used.
#[inline(always)]
fn span_of(values: &[f32]) -> Span {
    values.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0.0; SPAN];
        padded[..values.len()].copy_from_slice(values);
        padded
    })
}

#[inline(always)]
fn add_multiple<const N: usize>(mut sums: [f32; N], factor: f32, values: [f32; N]) -> [f32; N] {
    for i in 0..N {
        sums[i] = factor.mul_add(values[i], sums[i]);
    }
    sums
}

/// Makes a tile's choice for each group, from a row of `preactivations` for each sample.
pub(crate) fn choose(cpu: Cpu, choices: &mut [Choice], preactivations: &[Row]) {
    dispatch!(cpu, |_| {
        for (choice, rows) in choices.iter_mut().zip(preactivations.chunks(GROUP)) {
            let mut offsets = [0; TILE];
            for (k, row) in rows.iter().enumerate() {
                for (offset, &value) in offsets.iter_mut().zip(&row.0) {
                    *offset |= if value <= 0.0 { (SPAN as u32) << k } else { 0 };
                }
            }
            for unit in 0..TILE {
                choice[unit] = offsets[unit] as u8;
            }
        }
    });
}

/// What a tile's step for one span is made from.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) tables: &'a [Table],
    pub(crate) totals: &'a Span,
    pub(crate) choices: &'a [Choice],
    /// Half of each unit's output weight.
    pub(crate) halves: &'a Row,
}

/// `weights[feature] += halves·(totals[feature] + Σ chosen entries of the tables)`, for at most a span.
pub(crate) fn add_step(cpu: Cpu, weights: &mut [Row], step: Step) {
    dispatch!(cpu, |simd| match size_of_register(simd) {
        16 => step_span::<_, 1, 8>(simd, weights, step),
        8 if weights.len() <= 8 => step_span::<_, 1, 8>(simd, weights, step),
        8 => step_span::<_, 2, 4>(simd, weights, step),
        4 => step_span::<_, 4, 4>(simd, weights, step),
        _ => step_span::<_, SPAN, 1>(simd, weights, step),
    });
}

#[inline(always)]
fn size_of_register<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

/// It sums `N` registers of features for `UNITS` units at a time, which gives enough independent additions.
#[inline(always)]
fn step_span<S: Transpose, const N: usize, const UNITS: usize>(simd: S, weights: &mut [Row], step: Step) {
    for part in 0..TILE / ROWS {
        let mut doubled = [[0.0; SPAN]; ROWS];
        for (index, doubled) in doubled.as_chunks_mut::<UNITS>().0.iter_mut().enumerate() {
            let mut sums = [[simd.splat_f32s(0.0); N]; UNITS];
            for (Table(entries), choice) in step.tables.iter().zip(step.choices) {
                // One load for all of the offsets, because loads are what limits this loop.
                let offsets = u64::from_le_bytes(choice.as_chunks().0[part]);
                for (unit, sums) in sums.iter_mut().enumerate() {
                    let offset = (offsets >> (u8::BITS as usize * (index * UNITS + unit))) as u8;
                    add_registers(simd, sums, &entries.as_flattened()[offset.into()..]);
                }
            }
            for (doubled, mut sums) in doubled.iter_mut().zip(sums) {
                add_registers(simd, &mut sums, step.totals);
                doubled[..N * S::F32_LANES].copy_from_slice(bytemuck::cast_slice(&sums));
            }
        }
        let halves = step.halves.0.as_chunks().0[part];
        for index in 0..N * S::F32_LANES / COLUMNS {
            let columns = simd.columns(std::array::from_fn(|unit| &doubled[unit].as_chunks().0[index]));
            for (i, column) in columns.into_iter().enumerate() {
                if let Some(row) = weights.get_mut(index * COLUMNS + i) {
                    let weights = &mut row.0.as_chunks_mut().0[part];
                    *weights = simd.mul_add_column(halves, column, *weights);
                }
            }
        }
    }
}

#[inline(always)]
fn add_registers<S: Simd, const N: usize>(simd: S, sums: &mut [S::f32s; N], values: &[f32]) {
    for (i, sum) in sums.iter_mut().enumerate() {
        let values = bytemuck::cast_slice(&values[i * S::F32_LANES..][..S::F32_LANES]);
        *sum = simd.add_f32s(*sum, bytemuck::pod_read_unaligned(values));
    }
}
