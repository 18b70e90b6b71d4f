//! The `bsc` model: each feature is its cluster's latent, flipped with a probability δ of its own.
//!
//! A batch is held as masks of its flips, so a product costs about min(δ, 1-δ) additions an entry.

use rand::Rng;

use super::batch::{Block, Draw, Features, Latents};
use super::moments::Moments;
use crate::kernels::sparse::{self, LINE_LENGTH, Line};
use crate::kernels::{Cpu, Row};
use crate::stream::Stream;

/// A packed line is its flips and its sign.
const LINE_WORDS: usize = 3;

pub(super) struct Flips {
    /// For each block.
    odds: Vec<Odds>,
    samples: usize,
    /// For each block, a line for each sample.
    by_sample: Vec<Line>,
    /// For each group of 64 samples, a line for each feature. Signs leave out the latent bits.
    by_feature: Vec<Line>,
    d: usize,
    /// Whether the latents are ±1.
    has_signs: bool,
}

impl Flips {
    pub(super) fn new(moments: &Moments, blocks: &[Block], samples: usize, has_signs: bool) -> Self {
        let d = moments.means.len();
        Self {
            odds: blocks.iter().map(|block| Odds::of(moments, block)).collect(),
            samples,
            by_sample: vec![Line::default(); blocks.len() * samples],
            by_feature: vec![Line::default(); samples.div_ceil(LINE_LENGTH) * d],
            d,
            has_signs,
        }
    }

    /// Finds the lines by feature from those by sample.
    fn prepare_update(&mut self, blocks: &[Block]) {
        for (block, by_sample) in blocks.iter().zip(self.by_sample.chunks_exact(self.samples)) {
            let polarity = self.odds[block.index].polarity;
            for (group, by_feature) in
                by_sample.chunks(LINE_LENGTH).zip(self.by_feature.chunks_exact_mut(self.d))
            {
                let mut flips = [0; LINE_LENGTH];
                group.iter().for_each(|line| flips[usize::from(line.index) % LINE_LENGTH] = line.flips);
                let by_feature = &mut by_feature[block.features.clone()];
                for (feature, (line, flips)) in by_feature.iter_mut().zip(transposed(flips)).enumerate() {
                    *line = Line::new(feature, polarity, flips);
                }
                sparse::sort_by_work(by_feature);
            }
        }
    }

    /// Scales the pulls by the latents of `cluster`, and puts each group's total in `carry`.
    ///
    /// It first undoes the scaling for the cluster before. Other latents need a copy of the unscaled pulls for that,
    /// but signs are just multiplied in again, since a copy would overflow the L1 cache.
    fn scale_pulls(&self, cpu: Cpu, cluster: usize, latents: &Latents, pulls: &mut [Row], carry: &mut [Row]) {
        let (totals, unscaled) = carry.split_at_mut(self.samples.div_ceil(LINE_LENGTH));
        match (self.has_signs, cluster) {
            (true, _) => {}
            (false, 0) => unscaled.copy_from_slice(pulls),
            (false, _) => pulls.copy_from_slice(unscaled),
        }
        let (old, new) = (latents.of(cluster.saturating_sub(1)), latents.of(cluster));
        let groups = old.chunks(LINE_LENGTH).zip(new.chunks(LINE_LENGTH));
        for ((group, total), (old, new)) in pulls.chunks_mut(LINE_LENGTH).zip(totals).zip(groups) {
            let mut factors = [0.0; LINE_LENGTH];
            for ((factor, old), &new) in factors.iter_mut().zip(old).zip(new) {
                *factor = if self.has_signs && cluster > 0 { old * new } else { new };
            }
            sparse::sign_and_sum(cpu, total, group, &factors);
        }
    }
}

impl Features for Flips {
    fn draw(&mut self, Draw { blocks, latents, mut stream, .. }: Draw) {
        for (block, by_sample) in blocks.iter().zip(self.by_sample.chunks_exact_mut(self.samples)) {
            // The odds are copied so that the compiler knows that drawing from the stream cannot change them.
            let odds = self.odds[block.index];
            // The draws have their own loop, so that little work is lost when the end of one is mispredicted.
            for line in &mut *by_sample {
                line.flips = odds.draw(&mut stream);
            }
            for (sample, (line, bit)) in by_sample.iter_mut().zip(latents.of(block.cluster)).enumerate() {
                *line = Line::new(sample, odds.polarity * bit, line.flips);
            }
            by_sample.chunks_mut(LINE_LENGTH).for_each(sparse::sort_by_work);
        }
        self.prepare_update(blocks);
    }

    fn forward(&self, cpu: Cpu, block: &Block, preactivations: &mut [Row], weights: &[Row]) {
        let lines = &self.by_sample[block.index * self.samples..][..self.samples];
        let mut total = Row::ZERO;
        sparse::sum(cpu, &mut total, weights);
        sparse::add_product(cpu, preactivations, lines, weights, &total);
    }

    fn carry_rows(&self) -> usize {
        self.samples.div_ceil(LINE_LENGTH) + if self.has_signs { 0 } else { self.samples }
    }

    fn update(
        &self,
        cpu: Cpu,
        block: &Block,
        latents: &Latents,
        weights: &mut [Row],
        pulls: &mut [Row],
        carry: &mut [Row],
    ) {
        if block.starts_cluster {
            self.scale_pulls(cpu, block.cluster, latents, pulls, carry);
        }
        let groups = pulls.chunks(LINE_LENGTH).zip(&*carry);
        for ((group, total), lines) in groups.zip(self.by_feature.chunks_exact(self.d)) {
            sparse::add_product(cpu, weights, &lines[block.features.clone()], group, total);
        }
    }

    fn write(&self, block: &Block, matrix: &mut [f32]) {
        for line in &self.by_sample[block.index * self.samples..][..self.samples] {
            let values = &mut matrix[usize::from(line.index) * self.d..][block.features.clone()];
            for (feature, value) in values.iter_mut().enumerate() {
                *value = if line.flips >> feature & 1 == 1 { -line.sign } else { line.sign };
            }
        }
    }

    fn packed_words(&self, blocks: &[Block]) -> usize {
        LINE_WORDS * blocks.len()
    }

    fn pack(&self, blocks: &[Block], packed: &mut [u32]) {
        let packed = packed.as_chunks_mut::<LINE_WORDS>().0;
        for (block, lines) in self.by_sample.chunks_exact(self.samples).enumerate() {
            for line in lines {
                if let Some(words) = packed.get_mut(usize::from(line.index) * blocks.len() + block) {
                    *words = [line.flips as u32, (line.flips >> 32) as u32, line.sign.to_bits()];
                }
            }
        }
    }

    fn unpack<'a>(&mut self, blocks: &[Block], packed: &dyn Fn(usize) -> &'a [u32]) {
        for (block, lines) in self.by_sample.chunks_exact_mut(self.samples).enumerate() {
            for (sample, line) in lines.iter_mut().enumerate() {
                let [low, high, sign] = packed(sample).as_chunks::<LINE_WORDS>().0[block];
                *line = Line::new(sample, f32::from_bits(sign), u64::from(high) << 32 | u64::from(low));
            }
            lines.chunks_mut(LINE_LENGTH).for_each(sparse::sort_by_work);
        }
        self.prepare_update(blocks);
    }
}

/// How likely each feature of a block is to flip.
#[derive(Clone, Copy)]
pub(crate) struct Odds {
    /// -1 when most have δ > ½. A feature is then the opposite of its bit, flipped with probability 1-δ.
    pub(crate) polarity: f32,
    /// A bit for each feature.
    features: u64,
    /// Bit j of word k is binary digit k of feature j's chance, counting from the point.
    pub(crate) digits: [u64; LINE_LENGTH],
    /// The words up to the last that is not 0.
    pub(crate) precision: usize,
}

impl Odds {
    pub(crate) fn of(moments: &Moments, block: &Block) -> Self {
        let delta = |feature: usize| moments.delta.unwrap_or((1.0 - moments.means[feature]) / 2.0);
        let deltas = block.features.clone().map(delta);
        let opposite = 2 * deltas.clone().filter(|&delta| delta > 0.5).count() > deltas.len();
        let features = u64::MAX >> (LINE_LENGTH - deltas.len());
        let chances = deltas.map(|delta| if opposite { 1.0 - delta } else { delta });
        let digits =
            transposed(chances.map(|chance| ((chance * (1u128 << 64) as f64) as u64).reverse_bits()));
        let precision = digits.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        Self { polarity: if opposite { -1.0 } else { 1.0 }, features, digits, precision }
    }

    /// One sample's flips.
    ///
    /// Each feature compares a random number of its own with its chance, one binary digit at a time. A word
    /// holds the next digit of all 64 numbers and decides half of them, so about 8 words decide all.
    fn draw(&self, stream: &mut Stream) -> u64 {
        let (mut below, mut undecided) = (0, self.features);
        let mut digits = self.digits[..self.precision].iter();
        while undecided != 0
            && let Some(&digit) = digits.next()
        {
            let differs = stream.next_u64() ^ digit;
            below |= undecided & differs & digit;
            undecided &= !differs;
        }
        below
    }
}

/// Up to 64 `words` as a 64×64 matrix of bits, transposed by swapping ever smaller off-diagonal squares.
#[inline(always)]
fn transposed(words: impl IntoIterator<Item = u64>) -> [u64; LINE_LENGTH] {
    let mut bits = [0; LINE_LENGTH];
    for (slot, word) in bits.iter_mut().zip(words) {
        *slot = word;
    }
    for side in [32, 16, 8, 4, 2, 1] {
        let low_columns = u64::MAX / ((1 << side) + 1);
        for band in bits.chunks_exact_mut(2 * side) {
            let (upper, lower) = band.split_at_mut(side);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> side ^ *lower) & low_columns;
                *upper ^= difference << side;
                *lower ^= difference;
            }
        }
    }
    bits
}
