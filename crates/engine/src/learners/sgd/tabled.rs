//! Stepping the input weights from tables of partial sums, at a third of the cost of a dense product.

use std::ops::Range;

use latentsweep_common::Cell;

use crate::data::{Batch, Block};
use crate::kernels::tables::{self, Choice, GROUP, SPAN, Step, Table};
use crate::kernels::{Cpu, Row, TILE};
use crate::network::Tiles;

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

    /// Starts on a tile, before its `output_weights` are stepped. Its input weights take this `share` of a step.
    pub(super) fn start_tile(
        &mut self,
        cpu: Cpu,
        tile: usize,
        preactivations: &[Row],
        output_weights: &Row,
        share: f32,
    ) {
        let (place, groups) = (tile % TILES_AT_ONCE, self.tables.len());
        tables::choose(cpu, &mut self.choices[place * groups..][..groups], preactivations);
        self.halves[place] = Row(output_weights.0.map(|weight| 0.5 * share * weight));
    }

    /// Steps one block of the started `tiles` on `batch`, given how each sample `pulls` on the output.
    pub(super) fn update(
        &mut self,
        cpu: Cpu,
        network: &mut Tiles,
        tiles: Range<usize>,
        Block { features, .. }: &Block,
        batch: &Batch,
        pulls: &[f32],
    ) {
        let floats = batch.features.floats().expect("only `bsc` has no floats");
        let matrix = &floats[features.start * pulls.len()..features.end * pulls.len()];
        for first in features.clone().step_by(SPAN) {
            let totals = &tables::fill(cpu, &mut self.tables, matrix, first - features.start, pulls);
            let started = self.choices.chunks_exact(self.tables.len()).zip(&self.halves);
            for (tile, (choices, halves)) in tiles.clone().zip(started) {
                let weights = &mut network.tile(tile).input_weights[first..features.end.min(first + SPAN)];
                tables::add_step(cpu, weights, Step { tables: &self.tables, totals, choices, halves });
            }
        }
    }
}
