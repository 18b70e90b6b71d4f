//! Turning rows into columns, which `pulp` has no portable name for.

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;
use pulp::Simd;

/// The rows, and the columns, that are transposed at a time.
pub(super) const ROWS: usize = 8;
pub(super) const COLUMNS: usize = 4;

type Column = [f32; ROWS];

pub(super) trait Transpose: Simd {
    #[inline(always)]
    fn columns(self, rows: [&[f32; COLUMNS]; ROWS]) -> [Column; COLUMNS] {
        std::array::from_fn(|column| rows.map(|row| row[column]))
    }

    /// `a·b + c`. Given plain arithmetic on a column, the compiler would undo the shuffles that made it.
    #[inline(always)]
    fn mul_add_column(self, a: Column, b: Column, c: Column) -> Column {
        std::array::from_fn(|i| a[i].mul_add(b[i], c[i]))
    }
}

impl Transpose for pulp::Scalar {}

#[cfg(target_arch = "aarch64")]
impl Transpose for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
impl Transpose for pulp::x86::V3 {
    /// Rows four apart share a register, so that no shuffle has to cross its halves.
    #[inline(always)]
    fn columns(self, rows: [&[f32; COLUMNS]; ROWS]) -> [Column; COLUMNS] {
        let avx = self.avx;
        let a = avx._mm256_set_m128(cast(*rows[4]), cast(*rows[0]));
        let b = avx._mm256_set_m128(cast(*rows[5]), cast(*rows[1]));
        let c = avx._mm256_set_m128(cast(*rows[6]), cast(*rows[2]));
        let d = avx._mm256_set_m128(cast(*rows[7]), cast(*rows[3]));
        let (low_ab, high_ab) = (avx._mm256_unpacklo_ps(a, b), avx._mm256_unpackhi_ps(a, b));
        let (low_cd, high_cd) = (avx._mm256_unpacklo_ps(c, d), avx._mm256_unpackhi_ps(c, d));
        cast([
            avx._mm256_shuffle_ps::<0x44>(low_ab, low_cd),
            avx._mm256_shuffle_ps::<0xee>(low_ab, low_cd),
            avx._mm256_shuffle_ps::<0x44>(high_ab, high_cd),
            avx._mm256_shuffle_ps::<0xee>(high_ab, high_cd),
        ])
    }

    #[inline(always)]
    fn mul_add_column(self, a: Column, b: Column, c: Column) -> Column {
        cast(self.mul_add_f32s(cast(a), cast(b), cast(c)))
    }
}

#[cfg(target_arch = "x86_64")]
impl Transpose for pulp::x86::V4 {
    #[inline(always)]
    fn columns(self, rows: [&[f32; COLUMNS]; ROWS]) -> [Column; COLUMNS] {
        (*self).columns(rows)
    }

    #[inline(always)]
    fn mul_add_column(self, a: Column, b: Column, c: Column) -> Column {
        (*self).mul_add_column(a, b, c)
    }
}
