//! The trials that an estimate looks at: all of them, or for a large campaign a sample that stands for all.

use std::{cmp::Reverse, collections::HashSet};

use latentsweep_common::{Campaign, Cell, Key, Sweep, Trial};

/// Finding stored and shared trials takes the key of each, which for more than these is no longer quick.
pub(super) const MAX_COMPARED: u64 = 250_000;

const SAMPLED_CELLS: u64 = 4000;
const SAMPLED_TRIALS: u64 = 40_000;

/// Its multiples spread evenly over any range, and fall into step with no grid.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

pub(super) struct Sample {
    pub(super) cells: Vec<SampledCell>,
    pub(super) is_whole: bool,
}

pub(super) struct SampledCell {
    pub(super) cell: Cell,
    /// Each trial is in one cell, which of those that share it has the largest budget.
    pub(super) keys: Vec<Key>,
    /// How many of the campaign's trials each key stands for.
    pub(super) weight: f64,
}

/// Of the trials that `campaign` has if each cell has `seed_count` seeds.
pub(super) fn sample(campaign: &Campaign, seed_count: fn(&Sweep) -> u64) -> Sample {
    let trials: u64 = campaign.sweeps().iter().map(|sweep| sweep.cell_count() * seed_count(sweep)).sum();
    let is_whole = trials <= MAX_COMPARED;
    let all_cells: u64 = campaign.sweeps().iter().map(Sweep::cell_count).sum();
    let seeds_each = SAMPLED_TRIALS / all_cells.min(SAMPLED_CELLS);
    let mut sampled = Vec::new();
    for sweep in campaign.sweeps() {
        let (cells, seeds) = (sweep.cell_count(), seed_count(sweep));
        let (taken, seeds_taken) = match is_whole {
            true => (cells, seeds),
            false => ((cells * SAMPLED_CELLS).div_ceil(all_cells).min(cells), seeds_each.min(seeds)),
        };
        let weight = (cells * seeds) as f64 / (taken * seeds_taken) as f64;
        let mut ranks = spread(cells, taken, 0).peekable();
        for (rank, position) in (0..).zip(sweep.positions()) {
            if ranks.next_if_eq(&rank).is_none() {
                continue;
            }
            let mut trial = Trial { cell: sweep.cell(position), seed: 0 };
            let keys = spread(seeds, seeds_taken, sampled.len() as u64 * seeds_taken).map(|index| {
                trial.seed = sweep.seed(index);
                trial.key()
            });
            sampled.push(SampledCell { keys: keys.collect(), cell: trial.cell, weight });
        }
    }
    // A sample seldom meets both of two trials that are one, so it counts them as the rows do.
    if is_whole {
        sampled.sort_by_key(|sampled| Reverse(sampled.cell.max_samples));
        let mut seen = HashSet::new();
        sampled.iter_mut().for_each(|sampled| sampled.keys.retain(|&key| seen.insert(key)));
    }
    Sample { cells: sampled, is_whole }
}

/// One index from each of `taken` equal stretches of `0..count`, in order.
fn spread(count: u64, taken: u64, offset: u64) -> impl Iterator<Item = u64> {
    (0..taken).map(move |stretch| {
        let [start, end] = [stretch, stretch + 1].map(|stretch| stretch * count / taken);
        start + (((offset + stretch) as f64 * GOLDEN_RATIO).fract() * (end - start) as f64) as u64
    })
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Source;

    use super::*;

    #[test]
    fn a_sample_stands_for_the_whole_grid() {
        let overrides = ["name=a", "d={from=3,to=2002,step=1}", "width={from=1,to=100,step=1}", "seeds=20"];
        let source = Source { overrides: overrides.map(str::to_owned).into(), ..Source::default() };
        let sampled = sample(&Campaign::parse(&source).unwrap(), Sweep::seed_count).cells;
        let total = |size: fn(&Cell) -> usize| -> f64 {
            sampled.iter().map(|each| each.weight * (each.keys.len() * size(&each.cell)) as f64).sum()
        };
        assert_eq!(total(|_| 1), 4e6);
        assert!((total(|cell| cell.d * cell.width) / (4e6 * 1002.5 * 50.5) - 1.0).abs() < 0.01);
    }
}
