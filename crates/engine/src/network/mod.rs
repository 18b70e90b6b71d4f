//! A network: its parameters, a batch's way through it, and the optimisers that step it.

mod activation;
mod architecture;
mod hidden;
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
pub(crate) use self::hidden::Hidden;
pub(crate) use self::inputs::{Inputs, MAX_BLOCK, zeroed};
pub(crate) use self::optimizer::{Optimizer, Rule};
pub(crate) use self::packer::Packer;
pub(crate) use self::pass::Pass;
use crate::kernels::Row;

/// The last tile of a layer is padded with units whose parameters are zero. Nothing reads them, so they stay so.
pub(crate) struct Network {
    pub(crate) shape: Architecture,
    pub(crate) activation: ActivationFn,
    /// As [`Architecture`] lays them out.
    pub(crate) rows: Vec<Row>,
}

/// The parameters of a tile of hidden units, in a network with one hidden layer and one output.
pub(crate) struct Tile<'a> {
    pub(crate) input_weights: &'a mut [Row],
    pub(crate) biases: &'a mut Row,
    pub(crate) output_weights: &'a mut Row,
}

impl<'a> Tile<'a> {
    /// Each tile in some `rows` of such a network with `d` inputs.
    pub(crate) fn all(rows: &'a mut [Row], d: usize) -> impl Iterator<Item = Self> {
        rows.chunks_exact_mut(d + 2).map(|rows| {
            let [input_weights @ .., biases, output_weights] = rows else {
                unreachable!("it has d + 2 rows")
            };
            Self { input_weights, biases, output_weights }
        })
    }
}

impl Network {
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
        Self { shape, activation: ActivationFn::new(trial), rows }
    }

    /// Every parameter in storage order, without the padding.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = f32> {
        self.shape.values(&self.rows)
    }

    /// Each tile, and how many of its units are not padding.
    pub(crate) fn tiles(&mut self) -> impl Iterator<Item = (Tile<'_>, usize)> {
        let shape = self.shape;
        Tile::all(&mut self.rows, shape.d).enumerate().map(move |(index, tile)| (tile, shape.units(index)))
    }

    pub(crate) fn output_biases(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.rows[self.shape.output_biases()])[..self.shape.outputs]
    }

    /// The bias of the first output.
    pub(crate) fn output_bias(&mut self) -> &mut f32 {
        &mut self.rows[self.shape.output_biases().start].0[0]
    }
}
