//! A network: its parameters, a batch's way through it, and the optimisers that step it.

mod activation;
mod architecture;
mod init;
mod inputs;
mod optimizer;
mod pass;
#[cfg(test)]
pub(crate) mod reference;

use latentsweep_common::Trial;

pub(crate) use self::activation::ActivationFn;
pub(crate) use self::architecture::{Architecture, Part};
pub(crate) use self::inputs::{Inputs, MAX_BLOCK, zeroed};
pub(crate) use self::optimizer::{Optimizer, Rule};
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
    pub(crate) fn new(shape: Architecture, activation: ActivationFn, rows: Vec<Row>) -> Self {
        Self { shape, activation, rows }
    }

    /// Where a trial on synthetic data starts.
    pub(crate) fn initial(trial: &Trial) -> Self {
        Self::from_fn(trial, init::parameters(trial))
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
        let (input_weights, rest) =
            self.rows[self.shape.weights(0, index).start..].split_at_mut(self.shape.d);
        let (biases, rest) = rest.split_at_mut(1);
        Tile {
            input_weights,
            biases: &mut biases[0],
            output_weights: &mut rest[0],
            units: self.shape.units(index),
            activation: &self.activation,
        }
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
