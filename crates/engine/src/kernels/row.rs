//! The unit of storage, a row, and the part of one that is held in registers, a strip.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

/// The hidden units that are stored and processed together.
pub const TILE: usize = 64;

/// One value for each hidden unit of a tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Row(pub(crate) [f32; TILE]);

impl Row {
    pub(crate) const ZERO: Self = Self([0.0; TILE]);
}

/// Starts to fetch `count` items, from `first` on, of those that follow `items` in memory: the next block's.
///
/// It is only a hint, so there need be no such items.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn prefetch_following<T>(items: &[T], first: usize, count: usize) {
    const CACHE_LINE: usize = 64;
    let start = items.as_ptr_range().end.wrapping_add(first).cast::<i8>();
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        for line in 0..(count * size_of::<T>()).div_ceil(CACHE_LINE) {
            sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(start.wrapping_add(line * CACHE_LINE));
        }
    }
}

/// Stable Rust has a prefetch only for x86.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(super) fn prefetch_following<T>(_: &[T], _: usize, _: usize) {}

/// The indices of a row's strips of four registers.
#[inline(always)]
pub(super) fn strips<S: Simd>(_: S) -> std::ops::Range<usize> {
    0..Strip::<S>::PER_ROW
}

/// `N` neighbouring registers of a row. Every operation is lane by lane.
#[derive(Clone, Copy)]
pub(super) struct Strip<S: Simd, const N: usize = 4> {
    simd: S,
    pub(super) registers: [S::f32s; N],
}

impl<S: Simd, const N: usize> Strip<S, N> {
    pub(super) const PER_ROW: usize = TILE / (N * S::F32_LANES);

    #[inline(always)]
    pub(super) fn splat(simd: S, value: f32) -> Self {
        Self { simd, registers: [simd.splat_f32s(value); N] }
    }

    #[inline(always)]
    pub(super) fn load(simd: S, row: &Row, strip: usize) -> Self {
        let registers: &[S::f32s] = bytemuck::cast_slice(std::slice::from_ref(row));
        Self { simd, registers: registers.as_chunks().0[strip] }
    }

    #[inline(always)]
    pub(super) fn store(self, row: &mut Row, strip: usize) {
        let registers: &mut [S::f32s] = bytemuck::cast_slice_mut(std::slice::from_mut(row));
        registers.as_chunks_mut().0[strip] = self.registers;
    }

    #[inline(always)]
    pub(super) fn add(mut self, other: Self) -> Self {
        for i in 0..N {
            self.registers[i] = self.simd.add_f32s(self.registers[i], other.registers[i]);
        }
        self
    }

    #[inline(always)]
    pub(super) fn mul(mut self, other: Self) -> Self {
        for i in 0..N {
            self.registers[i] = self.simd.mul_f32s(self.registers[i], other.registers[i]);
        }
        self
    }

    /// `self + a·b`, rounded once.
    #[inline(always)]
    pub(super) fn add_product(mut self, a: Self, b: Self) -> Self {
        for i in 0..N {
            self.registers[i] = self.simd.mul_add_f32s(a.registers[i], b.registers[i], self.registers[i]);
        }
        self
    }

    /// Zero where `gate` is at most zero. A NaN gate is open, so that divergence cannot hide behind ReLU.
    #[inline(always)]
    pub(super) fn gated_by(mut self, gate: Self) -> Self {
        let zero = self.simd.splat_f32s(0.0);
        for i in 0..N {
            let closed = self.simd.less_than_or_equal_f32s(gate.registers[i], zero);
            self.registers[i] = self.simd.select_f32s(closed, zero, self.registers[i]);
        }
        self
    }
}
