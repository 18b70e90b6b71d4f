//! Stepping the input weights from tables of partial sums, at half the cost of a dense product.

use latentsweep_common::{Activation, Cell, Model};

use crate::data::{Batch, Block};
use crate::kernels::tables::{self, Choice, GROUP, Step, Table};
use crate::kernels::{Cpu, Row, TILE};

/// A narrower network has too few tiles to repay filling the tables. This decides bits, so it is frozen.
const LEAST_WIDTH: usize = 4 * TILE + 1;

/// Takes the place of [`crate::data::Features::update`] where it is exact and faster.
pub(super) struct TabledUpdate {
    /// For each feature, a table for each group of samples.
    tables: Vec<Table>,
    totals: Vec<f32>,
    /// Of the tile that is being updated.
    choices: Vec<Choice>,
    output_weights: Row,
}

impl TabledUpdate {
    /// It needs ReLU, whose slope is 0 or 1, and features that are floats.
    pub(super) fn suits(cell: &Cell) -> bool {
        cell.activation == Activation::Relu && cell.model != Model::Bsc && cell.width >= LEAST_WIDTH
    }

    pub(super) fn if_suited(cell: &Cell) -> Option<Self> {
        let groups = cell.batch.div_ceil(GROUP);
        Self::suits(cell).then(|| Self {
            tables: vec![Table::default(); cell.d * groups],
            totals: vec![0.0; cell.d],
            choices: vec![Choice::NONE; groups],
            output_weights: Row::ZERO,
        })
    }

    /// Starts a step on `batch`, given how each sample pulls on the output.
    pub(super) fn start_step(&mut self, cpu: Cpu, blocks: &[Block], batch: &Batch, pulls: &[f32]) {
        let floats = batch.features.floats().expect("only `bsc` has no floats");
        let (groups, samples) = (self.choices.len(), pulls.len());
        for Block { features, .. } in blocks {
            let tables = &mut self.tables[features.start * groups..features.end * groups];
            let matrix = &floats[features.start * samples..features.end * samples];
            tables::fill(cpu, tables, &mut self.totals[features.clone()], matrix, pulls);
        }
    }

    /// Starts on a tile, before its `output_weights` are stepped.
    pub(super) fn start_tile(&mut self, cpu: Cpu, preactivations: &[Row], output_weights: &Row) {
        tables::choose(cpu, &mut self.choices, preactivations);
        self.output_weights = *output_weights;
    }

    pub(super) fn update(&self, cpu: Cpu, Block { features, .. }: &Block, weights: &mut [Row]) {
        let groups = self.choices.len();
        let step = Step {
            tables: &self.tables[features.start * groups..features.end * groups],
            totals: &self.totals[features.clone()],
            choices: &self.choices,
            output_weights: &self.output_weights,
        };
        tables::add_step(cpu, weights, step);
    }
}
