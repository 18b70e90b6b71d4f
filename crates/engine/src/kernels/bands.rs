//! The inner loops of `adam`, on bands of hidden units and sparse cells.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::Cpu;
use super::row::prefetch_following;

/// The hidden units that are stored and processed together: `REGISTERS` of the widest registers.
pub(crate) const BAND: usize = 128;
/// Enough independent sums to hide the latency of a multiply-add.
const REGISTERS: usize = 8;
/// The logical lanes of a sum across units.
const LANES: usize = 16;
/// The entries of a cell that are fetched ahead for the next block of genes.
const LOOKAHEAD: usize = 24;

/// One value for each hidden unit of a band.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Band(pub(crate) [f32; BAND]);

impl Band {
    pub(crate) const ZERO: Self = Self([0.0; BAND]);
}

/// One value of a cell. A cell is a run of these by ascending gene, closed by [`Entry::END`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) gene: u32,
    pub(crate) value: f32,
}

impl Entry {
    pub(crate) const END: Self = Self { gene: u32::MAX, value: 0.0 };
}

/// A batch's entries for the block of genes from `first_gene` on. A kernel leaves each cursor at the next block.
pub(crate) struct Block<'a> {
    pub(crate) entries: &'a [Entry],
    pub(crate) cursors: &'a mut [usize],
    pub(crate) first_gene: usize,
}

/// `sums[cell] += Σ value·weights[gene]`.
pub(crate) fn gather(cpu: Cpu, sums: &mut [Band], block: Block, weights: &[Band]) {
    dispatch!(cpu, |simd| gather_with(simd, sums, block, weights));
}

/// `gradient[gene] += Σ value·errors[cell]`.
pub(crate) fn scatter(cpu: Cpu, gradient: &mut [Band], block: Block, errors: &[Band]) {
    dispatch!(cpu, |simd| scatter_with(simd, gradient, block, errors));
}

#[inline(always)]
fn gather_with<S: Simd>(simd: S, sums: &mut [Band], block: Block, weights: &[Band]) {
    let Block { entries, cursors, first_gene } = block;
    for (sum, cursor) in sums.iter_mut().zip(cursors) {
        let start = *cursor;
        for strip in strips::<S>() {
            let (mut registers, mut at) = (*strip_of::<S>(sum, strip), start);
            // The bounds check is also the test for the end of the block, and of the cell.
            while let Some(line) = weights.get(entries[at].gene as usize - first_gene) {
                let (value, line) = (simd.splat_f32s(entries[at].value), strip_of::<S>(line, strip));
                for i in 0..REGISTERS {
                    registers[i] = simd.mul_add_f32s(value, line[i], registers[i]);
                }
                at += 1;
            }
            (*strip_of_mut::<S>(sum, strip), *cursor) = (registers, at);
        }
        prefetch_following(&entries[..*cursor], 0, LOOKAHEAD);
    }
}

#[inline(always)]
fn scatter_with<S: Simd>(simd: S, gradient: &mut [Band], block: Block, errors: &[Band]) {
    let Block { entries, cursors, first_gene } = block;
    for (error, cursor) in errors.iter().zip(cursors) {
        let start = *cursor;
        for strip in strips::<S>() {
            let (registers, mut at) = (*strip_of::<S>(error, strip), start);
            while let Some(line) = gradient.get_mut(entries[at].gene as usize - first_gene) {
                let (value, line) = (simd.splat_f32s(entries[at].value), strip_of_mut::<S>(line, strip));
                for i in 0..REGISTERS {
                    line[i] = simd.mul_add_f32s(value, registers[i], line[i]);
                }
                at += 1;
            }
            *cursor = at;
        }
        prefetch_following(&entries[..*cursor], 0, LOOKAHEAD);
    }
}

#[inline(always)]
fn strips<S: Simd>() -> Range<usize> {
    0..BAND / (REGISTERS * S::F32_LANES)
}

#[inline(always)]
fn strip_of<S: Simd>(band: &Band, strip: usize) -> &[S::f32s; REGISTERS] {
    &bytemuck::cast_slice(std::slice::from_ref(band)).as_chunks().0[strip]
}

#[inline(always)]
fn strip_of_mut<S: Simd>(band: &mut Band, strip: usize) -> &mut [S::f32s; REGISTERS] {
    &mut bytemuck::cast_slice_mut(std::slice::from_mut(band)).as_chunks_mut().0[strip]
}

/// Applies ReLU to `hidden`, and then `logits[cell][class] += weights[class]·hidden[cell]`.
pub(crate) fn add_logits(cpu: Cpu, logits: &mut [f32], hidden: &mut [Band], weights: &[Band]) {
    dispatch!(cpu, |_| {
        for (logits, hidden) in logits.chunks_exact_mut(weights.len()).zip(hidden) {
            for value in &mut hidden.0 {
                *value = if *value <= 0.0 { 0.0 } else { *value };
            }
            for (logit, weights) in logits.iter_mut().zip(weights) {
                *logit += dot(weights, hidden);
            }
        }
    });
}

/// Unit h adds to lane h mod 16, and the lanes are then folded in halves.
#[inline(always)]
fn dot(a: &Band, b: &Band) -> f32 {
    let mut lanes = [0.0; LANES];
    for (a, b) in a.0.as_chunks::<LANES>().0.iter().zip(b.0.as_chunks::<LANES>().0) {
        for i in 0..LANES {
            lanes[i] = a[i].mul_add(b[i], lanes[i]);
        }
    }
    // Otherwise the compiler vectorises from the fold backwards, two lanes at a time.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for i in 0..half {
            lanes[i] += lanes[i + half];
        }
    }
    lanes[0]
}

/// Replaces each cell's activations with the loss's slope by its preactivations, given its slope by the logits.
/// Adds to `gradient` that of the hidden biases, and then that of each class's `weights`.
pub(crate) fn backpropagate(
    cpu: Cpu,
    gradient: &mut [Band],
    hidden: &mut [Band],
    slopes: &[f32],
    weights: &[Band],
) {
    let (of_biases, of_weights) = gradient.split_first_mut().expect("the biases come first");
    dispatch!(cpu, |simd| backpropagate_with(simd, of_biases, of_weights, hidden, slopes, weights));
}

#[inline(always)]
fn backpropagate_with<S: Simd>(
    simd: S,
    of_biases: &mut Band,
    of_weights: &mut [Band],
    hidden: &mut [Band],
    slopes: &[f32],
    weights: &[Band],
) {
    let zero = simd.splat_f32s(0.0);
    for (slopes, hidden) in slopes.chunks_exact(weights.len()).zip(hidden) {
        for strip in strips::<S>() {
            let (activations, mut errors) = (*strip_of::<S>(hidden, strip), [zero; REGISTERS]);
            for ((&slope, weights), sums) in slopes.iter().zip(weights).zip(&mut *of_weights) {
                let slope = simd.splat_f32s(slope);
                let (weights, sums) = (strip_of::<S>(weights, strip), strip_of_mut::<S>(sums, strip));
                for i in 0..REGISTERS {
                    errors[i] = simd.mul_add_f32s(slope, weights[i], errors[i]);
                    sums[i] = simd.mul_add_f32s(slope, activations[i], sums[i]);
                }
            }
            let sums = strip_of_mut::<S>(of_biases, strip);
            for i in 0..REGISTERS {
                let closed = simd.less_than_or_equal_f32s(activations[i], zero);
                errors[i] = simd.select_f32s(closed, zero, errors[i]);
                sums[i] = simd.add_f32s(sums[i], errors[i]);
            }
            *strip_of_mut::<S>(hidden, strip) = errors;
        }
    }
}
