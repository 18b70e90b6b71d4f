//! A batch's way forward through a network with one hidden layer and one output.
//!
//! It sums the output in another order than [`Pass`](super::Pass) does, so the two differ in rounding.

use super::{Inputs, Network};
use crate::data::Batch;
use crate::kernels::units::{self, PartialOutput};
use crate::kernels::{Cpu, Row};

/// A value of every hidden unit for each sample of a batch.
pub(crate) struct Hidden {
    cpu: Cpu,
    /// For each tile, a row for each sample.
    pub(crate) rows: Vec<Row>,
    outputs: Vec<PartialOutput>,
}

impl Hidden {
    pub(crate) fn new(cpu: Cpu, network: &Network, samples: usize) -> Self {
        let rows = vec![Row::ZERO; network.shape.tiles() * samples];
        Self { cpu, rows, outputs: vec![PartialOutput::default(); samples] }
    }

    pub(crate) fn tiles(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunks_exact(self.outputs.len())
    }

    /// Sets the values to the preactivations of `network` on `batch`.
    pub(crate) fn project(&mut self, Network { shape, rows, .. }: &Network, batch: &mut Batch) {
        for (tile, sums) in self.rows.chunks_exact_mut(self.outputs.len()).enumerate() {
            units::start_at_biases(self.cpu, sums, &rows[shape.biases(0, tile)]);
            batch.forward(self.cpu, sums, &rows[shape.weights(0, tile)]);
        }
    }

    /// Each sample's ŷ, from the preactivations.
    pub(crate) fn predictions(&mut self, network: &Network) -> impl Iterator<Item = f32> {
        self.outputs.fill(PartialOutput::default());
        for (tile, rows) in self.rows.chunks_exact(self.outputs.len()).enumerate() {
            let weights = &network.rows[network.shape.output_weights(tile).start];
            network.activation.add_outputs(self.cpu, &mut self.outputs, rows, weights);
        }
        let bias = network.output_biases()[0];
        self.outputs.iter().map(move |output| output.total() + bias)
    }
}
