//! Stepping the input weights from tables of partial sums, at a third of the cost of a dense product.

use latentsweep_common::Cell;

use super::fused::Shared;
use crate::kernels::tables::{self, Choice, GROUP, SPAN, Step, Table};
use crate::kernels::{Row, TILE};
use crate::network::Tile;

/// The tiles that use a table once it is filled. Their preactivations and one block of their weights stay in
/// the L2 cache, however many features there are.
pub(super) const TILES_AT_ONCE: usize = 8;

/// Takes the place of the features' own update where it is exact and faster.
#[derive(Clone)]
pub(super) struct TabledUpdate {
    /// For the span under way, a table for each group of samples.
    tables: Vec<Table>,
    /// For each of the tiles that are stepped together, a choice for each group.
    choices: Vec<Choice>,
    /// For each of them, half of the output weights before the step.
    halves: Vec<Row>,
}

impl TabledUpdate {
    pub(super) fn if_suited(cell: &Cell) -> Option<Self> {
        let groups = cell.batch.div_ceil(GROUP);
        cell.steps_from_tables().then(|| Self {
            tables: vec![Table::ZERO; groups],
            choices: vec![[0; TILE]; TILES_AT_ONCE * groups],
            halves: vec![Row::ZERO; TILES_AT_ONCE],
        })
    }

    /// Steps at most [`TILES_AT_ONCE`] tiles of `weights`, and replaces their preactivations in `rows` with those on
    /// the next batch. They go through each block together, because they share its tables.
    pub(super) fn step_tiles(
        &mut self,
        shared: &Shared,
        weights: &mut [Row],
        rows: &mut [Row],
        room: &mut [Row],
    ) {
        let Shared { cpu, input_share, spent, next, pulls, .. } = shared;
        let (cpu, d, samples, groups) = (*cpu, next.sampler.d, pulls.len(), self.tables.len());
        for (place, (mut tile, rows)) in Tile::all(weights, d).zip(rows.chunks_exact_mut(samples)).enumerate()
        {
            tables::choose(cpu, &mut self.choices[place * groups..][..groups], rows);
            self.halves[place] = Row(tile.output_weights.0.map(|weight| 0.5 * input_share * weight));
            shared.backpropagate(&mut tile, rows, room);
        }
        let floats = spent.features.floats().expect("only `bsc` has no floats");
        for block in &next.sampler.blocks {
            let (start, end) = (block.features.start, block.features.end);
            let matrix = &floats[start * samples..end * samples];
            for first in (start..end).step_by(SPAN) {
                let totals = &tables::fill(cpu, &mut self.tables, matrix, first - start, pulls);
                let of_tiles = self.choices.chunks_exact(groups).zip(&self.halves);
                for (tile, (choices, halves)) in Tile::all(weights, d).zip(of_tiles) {
                    let weights = &mut tile.input_weights[first..end.min(first + SPAN)];
                    tables::add_step(cpu, weights, Step { tables: &self.tables, totals, choices, halves });
                }
            }
            for (tile, rows) in Tile::all(weights, d).zip(rows.chunks_exact_mut(samples)) {
                next.features.forward(cpu, block, rows, &tile.input_weights[start..end]);
            }
        }
    }
}
