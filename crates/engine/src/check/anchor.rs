//! A bound that fails a check without scoring any sample, while the weights are near some whose loss is known.
//!
//! Under a high threshold, a check must score a large part of the test set before it is sure to fail. It is cheaper
//! to score all of it now and then. The root of the loss then falls by no more than the outputs move, and the weights
//! bound that. The bound never fails a check that would pass, so it changes no result.

use std::ops::Range;

use latentsweep_common::{Activation, Cell};
use latentsweep_common::{Loss, Metric};

use crate::data::{SLICE_SAMPLES, Source};
use crate::kernels::{Cpu, Row, TILE};
use crate::network::{Network, Shape};
use crate::stream::Purpose;

/// Under a lower one, checks fail after few samples anyway.
const LEAST_THRESHOLD: f64 = 0.125;
const MAX_WEIGHTS: usize = 1 << 20;

/// The network at the last check that scored every sample. Each size is a root mean square over the test set.
pub(super) struct Anchor {
    rows: Vec<Row>,
    error_size: f64,
    /// Of the vector of hidden outputs.
    hidden_size: f64,
    /// Of the vector of features, with a 1 for the bias.
    input_size: f64,
    /// False from each placing until the bound has failed a check.
    has_served: bool,
}

impl Anchor {
    pub(super) fn suits(cell: &Cell) -> bool {
        (cell.depth, cell.loss, cell.metric) == (1, Loss::Squared, Metric::Loss)
            && cell.activation == Activation::Relu
            && cell.threshold >= LEAST_THRESHOLD
            && cell.d * cell.width <= MAX_WEIGHTS
    }

    /// What [`Self::new`] allocates.
    pub(super) fn bytes(cell: &Cell) -> usize {
        Shape::of(cell).bytes()
            + SLICE_SAMPLES * cell.d * size_of::<f32>()
            + Source::batch_bytes(cell, SLICE_SAMPLES)
    }

    pub(super) fn new(cpu: Cpu, cell: &Cell, source: &Source, network: &Network) -> Self {
        let (mut batch, mut features) =
            (source.empty_batch(SLICE_SAMPLES), vec![0.0; SLICE_SAMPLES * cell.d]);
        let mut squares = 0.0;
        for slice in 0..cell.test_size.div_ceil(SLICE_SAMPLES) {
            source.draw(cpu, Purpose::Test, slice as u64, &mut batch);
            source.dense(&batch, &mut features);
            squares += features.iter().map(|&feature| f64::from(feature * feature)).sum::<f64>();
        }
        let input_size = (squares / cell.test_size as f64 + 1.0).sqrt();
        Self { rows: network.rows.clone(), error_size: 0.0, hidden_size: 0.0, input_size, has_served: true }
    }

    /// `loss` and `hidden_squares` are means over the whole test set.
    pub(super) fn place(&mut self, network: &Network, loss: f64, hidden_squares: f64) {
        self.rows.copy_from_slice(&network.rows);
        (self.error_size, self.hidden_size, self.has_served) = (loss.sqrt(), hidden_squares.sqrt(), false);
    }

    /// Whether the loss of `network` is certainly above `loss`.
    pub(super) fn rules_out(&mut self, network: &Network, loss: f64) -> bool {
        let is_ruled_out = self.error_size - self.most_movement(network) > loss.sqrt();
        self.has_served |= is_ruled_out;
        is_ruled_out
    }

    /// Once the weights move too far from one check to the next, scoring every sample no longer pays.
    pub(super) fn has_served(&self) -> bool {
        self.has_served
    }

    /// The outputs move by a'·(h' - h) + (a' - a)·h + c' - c, and a ReLU moves no further than its input.
    fn most_movement(&self, network: &Network) -> f64 {
        let shape = network.shape();
        let sizes = |rows: &[Range<usize>]| {
            let mut squares = [[0.0; TILE]; 2];
            for row in rows.iter().cloned().flatten() {
                for (unit, (&new, &old)) in network.rows[row].0.iter().zip(&self.rows[row].0).enumerate() {
                    let (new, change) = (f64::from(new), f64::from(new) - f64::from(old));
                    squares[0][unit] += new * new;
                    squares[1][unit] += change * change;
                }
            }
            squares.map(|squares| squares.map(f64::sqrt))
        };
        let (mut through_hidden, mut output_squares, mut magnitude) = (0.0, 0.0, 0.0);
        for tile in 0..shape.tiles() {
            let biases = shape.biases(0, tile);
            let [input, input_change] = sizes(&[shape.weights(0, tile), biases..biases + 1]);
            let [output, output_change] = sizes(&[shape.output_weights(tile)]);
            for unit in 0..TILE {
                through_hidden += output[unit] * input_change[unit];
                output_squares += output_change[unit] * output_change[unit];
                magnitude += (output[unit] + output_change[unit]) * (input[unit] + input_change[unit]);
            }
        }
        let [bias, bias_change] = sizes(&[shape.output_biases()]).map(|sizes| sizes[0]);
        // Each output of either network is a sum in f32, whose error is a small part of its terms' magnitudes.
        let rounding = 8.0 * (2 * shape.d + shape.width + TILE) as f64 * f64::from(f32::EPSILON);
        self.input_size * through_hidden
            + self.hidden_size * output_squares.sqrt()
            + bias_change
            + rounding * (self.input_size * magnitude + bias + bias_change)
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;

    use super::*;
    use crate::check::slice::Slice;
    use crate::{Replica, Simd, checkpoint};

    #[test]
    fn the_root_of_the_loss_never_moves_further_than_the_bound() {
        for settings in
            ["model=bsc lr=0.001", "model=gaussian lr=0.02", "model=uniform lr=0.1", "target=s1+3 lr=0.01"]
        {
            let text = format!("seed=1 d=53 delta=0.1 width=67 test_size=192 threshold=1e-30 {settings}");
            let trial: Trial = text.parse().unwrap();
            let (cpu, cell, source) = (Cpu::fastest(), &trial.cell, &Source::new(&trial));
            let mut replica = Replica::new(&trial, Simd::choose(None).unwrap(), None);
            let start = Network::initial(&trial);
            let (mut anchor, mut slice) =
                (Anchor::new(cpu, cell, source, &start), Slice::new(cpu, cell, source, &start));
            let mut ruled_out = 0;
            for round in 0..400 {
                let mut allowed = true;
                replica.run(&mut || std::mem::take(&mut allowed));
                let mut network =
                    checkpoint::decode(&trial, &replica.checkpoint()).unwrap().1.network(&trial).unwrap();
                slice.hidden_squares = Some(0.0);
                let mut loss = 0.0;
                for index in 0..3 {
                    source.draw(cpu, Purpose::Test, index, &mut slice.batch);
                    loss += slice.errors(source, &mut network).sum::<f64>() / 192.0;
                }
                assert!(!anchor.rules_out(&network, loss), "{text} in round {round}");
                ruled_out += u32::from(anchor.rules_out(&network, loss / 4.0));
                if round % 5 == 0 {
                    anchor.place(&network, loss, slice.hidden_squares.unwrap() / 192.0);
                }
            }
            assert!(ruled_out > 0, "{text}");
        }
    }
}
