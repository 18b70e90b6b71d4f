//! The parameters of a two-layer network, stored tile by tile.

mod activation;
mod init;

use latentsweep_common::Trial;

pub(crate) use self::activation::ActivationFn;
use crate::data::{Batch, Block};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row, TILE};

/// Each tile is `d` rows of input weights, a row of hidden biases and a row of output weights.
///
/// The last tile is padded with units whose parameters are zero. With no output weight, they stay so.
pub(crate) struct Network {
    d: usize,
    width: usize,
    activation: ActivationFn,
    rows: Vec<Row>,
    pub(crate) output_bias: f32,
}

/// The parameters of up to [`TILE`] hidden units.
pub(crate) struct Tile<'a> {
    pub(crate) input_weights: &'a mut [Row],
    pub(crate) biases: &'a mut Row,
    pub(crate) output_weights: &'a mut Row,
    /// Those that are not padding.
    units: usize,
    activation: &'a ActivationFn,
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
        self.activation.add_outputs(cpu, outputs, preactivations, self.output_weights);
    }

    /// Steps the biases and output weights, given how each sample `pulls` on the output, and writes how it
    /// pulls on the preactivations to `hidden_pulls`. The `preactivations` are used up.
    pub(crate) fn backpropagate(
        &mut self,
        cpu: Cpu,
        hidden_pulls: &mut [Row],
        preactivations: &mut [Row],
        pulls: &[f32],
    ) {
        let Self { biases, output_weights, activation, .. } = self;
        if let ActivationFn::Relu = activation {
            return units::backpropagate_relu(
                cpu,
                hidden_pulls,
                preactivations,
                pulls,
                biases,
                output_weights,
            );
        }
        hidden_pulls.copy_from_slice(preactivations);
        activation.derivative(cpu, hidden_pulls);
        activation.apply(cpu, preactivations);
        units::backpropagate(cpu, hidden_pulls, preactivations, pulls, biases, output_weights);
        // Where σ(0) is not 0, the padding has just been stepped too.
        output_weights.0[self.units..].fill(0.0);
    }
}

impl Network {
    pub(crate) fn initial(trial: &Trial) -> Self {
        Self::from_fn(trial, init::parameters(trial))
    }

    /// Asks for each parameter in the order of [`Self::parameters`], giving its row within its tile.
    /// The output bias counts as the row after the last.
    pub(crate) fn from_fn(trial: &Trial, mut parameter: impl FnMut(usize) -> f32) -> Self {
        let (d, width) = (trial.cell.d, trial.cell.width);
        let mut rows = vec![Row::ZERO; width.div_ceil(TILE) * (d + 2)];
        for (tile, units) in rows.chunks_exact_mut(d + 2).zip(units_per_tile(width)) {
            for (index, row) in tile.iter_mut().enumerate() {
                row.0[..units].fill_with(|| parameter(index));
            }
        }
        Self { d, width, activation: ActivationFn::new(trial), rows, output_bias: parameter(d + 2) }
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

    /// The features and the hidden units.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.d, self.width)
    }

    pub(crate) fn rows_of(&self, tile: usize) -> &[Row] {
        &self.rows[tile * (self.d + 2)..][..self.d + 2]
    }

    pub(crate) fn tile_count(&self) -> usize {
        self.width.div_ceil(TILE)
    }

    pub(crate) fn tile(&mut self, index: usize) -> Tile<'_> {
        let (input_weights, rest) = self.rows[index * (self.d + 2)..].split_at_mut(self.d);
        let (biases, rest) = rest.split_at_mut(1);
        Tile {
            input_weights,
            biases: &mut biases[0],
            output_weights: &mut rest[0],
            units: TILE.min(self.width - index * TILE),
            activation: &self.activation,
        }
    }

    /// ŷ - y for a sample to whose `output` every tile has added.
    pub(crate) fn error(&self, output: PartialOutput, label: f64) -> f64 {
        f64::from(output.total() + self.output_bias) - label
    }
}

pub(crate) fn units_per_tile(width: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(TILE).map(move |first| TILE.min(width - first))
}
