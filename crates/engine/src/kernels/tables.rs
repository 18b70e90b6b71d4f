//! The step of the input weights under ReLU, at one look-up and one multiply-add for every four samples.
//!
//! A unit with output weight a steps its weight for a feature by a·Σ v over the samples where it is active,
//! with v = pull·feature. That is ½a·(Σ v + Σ ±v), with + where it is active. A group of four samples has
//! eight sums v₀ ± v₁ ± v₂ ± v₃ and their opposites. All units share them, and they fit in registers.

use bytemuck::cast;
use pulp::Simd;

use super::Cpu;
use super::row::{Row, Strip, TILE, prefetch_following};

/// The samples that share a table.
pub(crate) const GROUP: usize = 4;
const ENTRIES: usize = 1 << (GROUP - 1);

/// For one feature and one group. Bit `k` of an entry's index says that sample `k + 1` is subtracted.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(crate) struct Table([f32; ENTRIES]);

/// For one group, the entry that each unit of a tile takes, and with which sign.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    /// The bits of [`Lookup::selector`]s, not floats.
    selectors: Row,
    signs: Row,
}

impl Choice {
    pub(crate) const NONE: Self = Self { selectors: Row::ZERO, signs: Row::ZERO };
}

/// Fills each feature's `tables`, one a group, and its total Σ v, from a `matrix` of samples by features.
pub(crate) fn fill(cpu: Cpu, tables: &mut [Table], totals: &mut [f32], matrix: &[f32], pulls: &[f32]) {
    let (features, groups) = (totals.len(), pulls.len().div_ceil(GROUP));
    totals.fill(0.0);
    dispatch!(cpu, |_| {
        for (group, pulls) in pulls.chunks(GROUP).enumerate() {
            // A short group is made up with samples that have no pull.
            let mut lines = [&matrix[..features]; GROUP];
            let mut factors = [[0.0; ENTRIES]; GROUP];
            for (k, &pull) in pulls.iter().enumerate() {
                lines[k] = &matrix[(group * GROUP + k) * features..][..features];
                for (entry, factor) in factors[k].iter_mut().enumerate() {
                    *factor = if (entry << 1) >> k & 1 == 1 { -pull } else { pull };
                }
            }
            for (feature, total) in totals.iter_mut().enumerate() {
                let mut sums = [0.0; ENTRIES];
                for (line, factors) in lines.iter().zip(&factors) {
                    for (sum, factor) in sums.iter_mut().zip(factors) {
                        *sum = factor.mul_add(line[feature], *sum);
                    }
                }
                tables[feature * groups + group] = Table(sums);
                *total += sums[0];
            }
        }
    });
}

/// Makes a tile's choice for each group, from a row of `preactivations` for each sample.
pub(crate) fn choose(cpu: Cpu, choices: &mut [Choice], preactivations: &[Row]) {
    dispatch!(cpu, |simd| {
        for (choice, rows) in choices.iter_mut().zip(preactivations.chunks(GROUP)) {
            let first = &rows[0].0;
            let mut entries = [0; TILE];
            for (k, row) in rows[1..].iter().enumerate() {
                for unit in 0..TILE {
                    entries[unit] |= u32::from((row.0[unit] <= 0.0) != (first[unit] <= 0.0)) << k;
                }
            }
            for unit in 0..TILE {
                choice.selectors.0[unit] = f32::from_bits(simd.selector(entries[unit]));
                choice.signs.0[unit] = if first[unit] <= 0.0 { -1.0 } else { 1.0 };
            }
        }
    });
}

/// What a tile's step for some neighbouring features is made from.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) tables: &'a [Table],
    pub(crate) totals: &'a [f32],
    pub(crate) choices: &'a [Choice],
    pub(crate) output_weights: &'a Row,
}

/// `weights[feature] += ½·output_weights·(totals[feature] + Σ chosen entries of its tables)`.
pub(crate) fn add_step(cpu: Cpu, weights: &mut [Row], step: Step) {
    dispatch!(cpu, |simd| panels(simd, weights, step));
}

#[inline(always)]
fn panels<S: Lookup>(simd: S, weights: &mut [Row], step: Step) {
    let mut first = 0;
    while first < weights.len() {
        first += match (weights.len() - first, S::REGISTER_COUNT) {
            (4.., 32..) => panel::<S, 4, 4>(simd, weights, first, step),
            (4.., _) => panel::<S, 2, 4>(simd, weights, first, step),
            _ => panel::<S, 4, 1>(simd, weights, first, step),
        };
    }
}

/// Steps `HEIGHT` rows of `weights` from `first` on, and returns `HEIGHT`.
#[inline(always)]
fn panel<S: Lookup, const N: usize, const HEIGHT: usize>(
    simd: S,
    weights: &mut [Row],
    first: usize,
    Step { tables, totals, choices, output_weights }: Step,
) -> usize {
    let mut lines = [&tables[..0]; HEIGHT];
    for (i, line) in lines.iter_mut().enumerate() {
        *line = &tables[(first + i) * choices.len()..][..choices.len()];
    }
    prefetch_following(weights, first, HEIGHT);
    for strip in 0..Strip::<S, N>::PER_ROW {
        let mut sums = [Strip::<S, N>::splat(simd, 0.0); HEIGHT];
        for group in 0..choices.len() {
            if strip == 0 {
                prefetch_following(tables, first * choices.len() + group * HEIGHT, HEIGHT);
            }
            let selectors = Strip::<S, N>::load(simd, &choices[group].selectors, strip);
            let signs = Strip::load(simd, &choices[group].signs, strip);
            for i in 0..HEIGHT {
                let mut entries = selectors;
                for register in &mut entries.registers {
                    *register = simd.look_up(&lines[i][group], *register);
                }
                sums[i] = sums[i].add_product(signs, entries);
            }
        }
        let halves = Strip::load(simd, output_weights, strip).mul(Strip::splat(simd, 0.5));
        for ((row, &total), sum) in
            weights[first..][..HEIGHT].iter_mut().zip(&totals[first..][..HEIGHT]).zip(sums)
        {
            let doubled = sum.add(Strip::splat(simd, total));
            Strip::load(simd, row, strip).add_product(halves, doubled).store(row, strip);
        }
    }
    HEIGHT
}

/// The one instruction that `pulp` has no portable name for: each lane takes an entry of a table.
trait Lookup: Simd {
    /// What a lane holds to ask for an entry.
    #[inline(always)]
    fn selector(self, entry: u32) -> u32 {
        entry
    }

    fn look_up(self, table: &Table, selectors: Self::f32s) -> Self::f32s;
}

impl Lookup for pulp::Scalar {
    #[inline(always)]
    fn look_up(self, table: &Table, selector: f32) -> f32 {
        table.0[cast::<f32, u32>(selector) as usize % ENTRIES]
    }
}

#[cfg(target_arch = "x86_64")]
impl Lookup for pulp::x86::V3 {
    #[inline(always)]
    fn look_up(self, table: &Table, selectors: Self::f32s) -> Self::f32s {
        cast(self.avx2._mm256_permutevar8x32_ps(cast(table.0), cast(selectors)))
    }
}

#[cfg(target_arch = "x86_64")]
impl Lookup for pulp::x86::V4 {
    #[inline(always)]
    fn look_up(self, table: &Table, selectors: Self::f32s) -> Self::f32s {
        cast(self.avx512f._mm512_permutexvar_ps(cast(selectors), cast([table.0; 2])))
    }
}

#[cfg(target_arch = "aarch64")]
impl Lookup for pulp::aarch64::Neon {
    /// NEON looks up bytes, so a lane names the four of its entry.
    #[inline(always)]
    fn selector(self, entry: u32) -> u32 {
        0x0302_0100 + 0x0404_0404 * entry
    }

    #[inline(always)]
    fn look_up(self, table: &Table, selectors: Self::f32s) -> Self::f32s {
        let [low, high] = cast(table.0);
        cast(self.neon.vqtbl2q_u8(std::arch::aarch64::uint8x16x2_t(low, high), cast(selectors)))
    }
}
