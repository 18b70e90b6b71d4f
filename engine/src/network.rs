//! The parameters of a two-layer network, stored tile by tile.

use latentsweep_common::Trial;
use rand::Rng;

use crate::data::{Batch, Block};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row, TILE};
use crate::stream::{Purpose, stream, symmetric_uniform};

/// Each tile is `d` rows of input weights, a row of hidden biases and a row of output weights.
///
/// The last tile is padded with units whose parameters are zero. They are never active, so they stay so.
pub(crate) struct Network {
    d: usize,
    width: usize,
    rows: Vec<Row>,
    pub(crate) output_bias: f32,
}

/// The parameters of up to [`TILE`] hidden units.
pub(crate) struct Tile<'a> {
    pub(crate) input_weights: &'a mut [Row],
    pub(crate) biases: &'a mut Row,
    pub(crate) output_weights: &'a mut Row,
}

impl Tile<'_> {
    /// Computes the tile's `preactivations` for `batch`, and adds its share to the `outputs`.
    ///
    /// `prepare` is given each block's weights just before they are read, while they are in the cache.
    pub(crate) fn forward(
        &mut self,
        cpu: Cpu,
        blocks: &[Block],
        batch: &Batch,
        preactivations: &mut [Row],
        outputs: &mut [PartialOutput],
        mut prepare: impl FnMut(&Block, &mut [Row]),
    ) {
        units::start_at_biases(cpu, preactivations, self.biases);
        for block in blocks {
            let weights = &mut self.input_weights[block.features.clone()];
            prepare(block, weights);
            batch.features.forward(cpu, block, preactivations, weights);
        }
        units::add_outputs(cpu, outputs, preactivations, self.output_weights);
    }
}

impl Network {
    /// Each layer's weights and biases are uniform in ±1/√fan-in.
    pub(crate) fn initial(Trial { cell, seed }: &Trial) -> Self {
        let mut stream = stream(*seed, Purpose::InitialWeights, 0);
        let (hidden_bound, output_bound) = (1.0 / (cell.d as f32).sqrt(), 1.0 / (cell.width as f32).sqrt());
        Self::from_fn(cell.d, cell.width, |row| {
            symmetric_uniform(stream.next_u32()) * if row <= cell.d { hidden_bound } else { output_bound }
        })
    }

    /// Asks for each parameter in the order of [`Self::parameters`], giving its row within its tile.
    /// The output bias counts as the row after the last.
    pub(crate) fn from_fn(d: usize, width: usize, mut parameter: impl FnMut(usize) -> f32) -> Self {
        let mut rows = vec![Row::ZERO; width.div_ceil(TILE) * (d + 2)];
        for (tile, units) in rows.chunks_exact_mut(d + 2).zip(units_per_tile(width)) {
            for (index, row) in tile.iter_mut().enumerate() {
                row.0[..units].fill_with(|| parameter(index));
            }
        }
        Self { d, width, rows, output_bias: parameter(d + 2) }
    }

    pub(crate) fn parameter_count(d: usize, width: usize) -> usize {
        (d + 2) * width + 1
    }

    /// Every parameter in storage order, without the padding, and last the output bias.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = f32> {
        let tiles = self.rows.chunks_exact(self.d + 2).zip(units_per_tile(self.width));
        let rows = tiles.flat_map(|(tile, units)| tile.iter().map(move |row| &row.0[..units]));
        rows.flatten().copied().chain([self.output_bias])
    }

    pub(crate) fn tile_count(&self) -> usize {
        self.width.div_ceil(TILE)
    }

    pub(crate) fn tile(&mut self, index: usize) -> Tile<'_> {
        let (input_weights, rest) = self.rows[index * (self.d + 2)..].split_at_mut(self.d);
        let (biases, rest) = rest.split_at_mut(1);
        Tile { input_weights, biases: &mut biases[0], output_weights: &mut rest[0] }
    }

    /// ŷ - y for a sample to whose `output` every tile has added.
    pub(crate) fn error(&self, output: PartialOutput, label: f64) -> f64 {
        f64::from(output.total() + self.output_bias) - label
    }
}

fn units_per_tile(width: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(TILE).map(move |first| TILE.min(width - first))
}
