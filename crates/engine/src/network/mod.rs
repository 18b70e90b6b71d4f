//! A network: its parameters, a batch's way through it, and the optimisers that step it.

mod activation;
mod architecture;
mod init;
mod inputs;
mod optimizer;
mod packer;
mod pass;
#[cfg(test)]
pub(crate) mod reference;

use latentsweep_common::Trial;

pub(crate) use self::activation::ActivationFn;
pub(crate) use self::architecture::{Architecture, Part};
pub(crate) use self::inputs::{Inputs, MAX_BLOCK, zeroed};
pub(crate) use self::optimizer::{Optimizer, Rule};
pub(crate) use self::packer::Packer;
pub(crate) use self::pass::Pass;
use crate::data::{Batch, Block};
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row};

/// The last tile of a layer is padded with units whose parameters are zero. Nothing reads them, so they stay so.
pub(crate) struct Network {
    shape: Architecture,
    activation: ActivationFn,
    /// As [`Architecture`] lays them out.
    pub(crate) rows: Vec<Row>,
}

/// The parameters of a tile of hidden units, in a network with one hidden layer and one output.
pub(crate) struct Tile<'a> {
    pub(crate) input_weights: &'a mut [Row],
    pub(crate) biases: &'a mut Row,
    pub(crate) output_weights: &'a mut Row,
    /// Those that are not padding.
    units: usize,
    activation: &'a ActivationFn,
}

/// Neighbouring tiles of such a network.
pub(crate) struct Tiles<'a> {
    rows: &'a mut [Row],
    shape: Architecture,
    first: usize,
    activation: &'a ActivationFn,
}

impl Tiles<'_> {
    /// `index` counts from the first of them.
    pub(crate) fn tile(&mut self, index: usize) -> Tile<'_> {
        Tile::new(
            &mut self.rows[self.shape.weights(0, index).start..],
            self.shape,
            self.first + index,
            self.activation,
        )
    }
}

impl<'a> Tile<'a> {
    fn new(rows: &'a mut [Row], shape: Architecture, index: usize, activation: &'a ActivationFn) -> Self {
        let (input_weights, rest) = rows.split_at_mut(shape.d);
        let (biases, rest) = rest.split_at_mut(1);
        Self {
            input_weights,
            biases: &mut biases[0],
            output_weights: &mut rest[0],
            units: shape.units(index),
            activation,
        }
    }

    /// Adds the tile's share to each sample's output.
    pub(crate) fn add_outputs(&self, cpu: Cpu, outputs: &mut [PartialOutput], preactivations: &[Row]) {
        self.activation.add_outputs(cpu, outputs, preactivations, self.output_weights);
    }

    /// Computes the tile's `preactivations` for `batch`.
    ///
    /// `prepare` is given each block's weights just before they are read, while they are in the cache.
    pub(crate) fn forward(
        &mut self,
        cpu: Cpu,
        blocks: &[Block],
        batch: &Batch,
        preactivations: &mut [Row],
        mut prepare: impl FnMut(&Block, &mut [Row]),
    ) {
        units::start_at_biases(cpu, preactivations, self.biases);
        for block in blocks {
            let weights = &mut self.input_weights[block.features.clone()];
            prepare(block, weights);
            batch.features.forward(cpu, block, preactivations, weights);
        }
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
    pub(crate) fn new(shape: Architecture, activation: ActivationFn, rows: Vec<Row>) -> Self {
        Self { shape, activation, rows }
    }

    /// Where a trial on synthetic data starts.
    pub(crate) fn initial(trial: &Trial) -> Self {
        let mut network = Self::from_fn(trial, init::parameters(trial));
        if trial.cell.is_reduced() {
            init::reduced_weights(trial, &mut network.rows);
        }
        network
    }

    /// Asks for each parameter in the order of [`Self::parameters`].
    pub(crate) fn from_fn(trial: &Trial, parameter: impl FnMut(Part) -> f32) -> Self {
        let shape = Architecture::of(&trial.cell);
        let mut rows = vec![Row::ZERO; shape.rows()];
        shape.fill(&mut rows, parameter);
        Self::new(shape, ActivationFn::new(trial), rows)
    }

    /// Every parameter in storage order, without the padding.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = f32> {
        self.shape.values(&self.rows)
    }

    pub(crate) fn shape(&self) -> Architecture {
        self.shape
    }

    pub(crate) fn tile_count(&self) -> usize {
        self.shape.tiles()
    }

    pub(crate) fn tile(&mut self, index: usize) -> Tile<'_> {
        let rows = &mut self.rows[self.shape.weights(0, index).start..];
        Tile::new(rows, self.shape, index, &self.activation)
    }

    /// Cuts the tiles into runs of `length`, which can be stepped side by side.
    pub(crate) fn tile_runs(&mut self, length: usize) -> impl Iterator<Item = Tiles<'_>> {
        let (shape, activation, stride) = (self.shape, &self.activation, self.shape.weights(0, 1).start);
        let runs = self.rows[..shape.tiles() * stride].chunks_mut(length * stride).enumerate();
        runs.map(move |(run, rows)| Tiles { rows, shape, first: run * length, activation })
    }

    pub(crate) fn output_biases(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.rows[self.shape.output_biases()])[..self.shape.outputs]
    }

    /// The bias of the first output.
    pub(crate) fn output_bias(&mut self) -> &mut f32 {
        &mut self.rows[self.shape.output_biases().start].0[0]
    }

    /// ŷ for a sample to whose `output` every tile has added. The last row holds the one output's bias.
    pub(crate) fn prediction(&self, output: PartialOutput) -> f32 {
        output.total() + self.rows[self.rows.len() - 1].0[0]
    }
}
