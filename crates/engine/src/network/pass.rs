//! One batch's way through a network of any depth, forwards and back, with explicit gradients.

use latentsweep_common::Frozen;

use super::activation::ActivationFn;
use super::inputs::{Inputs, MAX_BLOCK, zeroed};
use super::{Architecture, Network};
use crate::kernels::{Cpu, Row, TILE, dense, layers, units};

/// Room for a batch, and what is known of the last one.
pub(crate) struct Pass {
    cpu: Cpu,
    /// For each layer and tile, a row for each sample: its activations, and on the way back the loss's slopes by
    /// its preactivations.
    hidden: Vec<Row>,
    /// Laid out likewise. ReLU needs none, because its slope shows in its value.
    preactivations: Vec<Row>,
    /// For each sample, a value for each output.
    outputs: Vec<f32>,
    /// For each sample, the loss's slopes by one tile's activations.
    slopes: Vec<Row>,
    /// For some rows of gradient, or some transposed weights.
    room: Vec<Row>,
}

impl Pass {
    pub(crate) fn new(cpu: Cpu, network: &Network, most_samples: usize) -> Self {
        let (shape, is_relu) = (network.shape, matches!(network.activation, ActivationFn::Relu));
        let rows = shape.depth * shape.tiles() * most_samples;
        Self {
            cpu,
            hidden: vec![Row::ZERO; rows],
            preactivations: vec![Row::ZERO; if is_relu { 0 } else { rows }],
            outputs: Vec::with_capacity(shape.outputs * most_samples),
            slopes: vec![Row::ZERO; most_samples],
            room: vec![Row::ZERO; MAX_BLOCK.max(shape.outputs)],
        }
    }

    /// Each sample's outputs. Before [`Self::backward`], the caller replaces each with the loss's slope by it.
    pub(crate) fn forward(&mut self, network: &Network, inputs: &mut impl Inputs) -> &mut [f32] {
        let Network { shape, activation, rows } = network;
        let (cpu, samples) = (self.cpu, inputs.samples());
        let layer_rows = shape.tiles() * samples;
        for layer in 0..shape.depth {
            let (before, own) = self.hidden.split_at_mut(layer * layer_rows);
            for (tile, sums) in own[..layer_rows].chunks_exact_mut(samples).enumerate() {
                units::start_at_biases(cpu, sums, &rows[shape.biases(layer, tile)]);
                let weights = &rows[shape.weights(layer, tile)];
                if layer == 0 {
                    inputs.forward(cpu, sums, weights);
                } else {
                    let below = before[(layer - 1) * layer_rows..].chunks_exact(samples);
                    for (activations, weights) in below.zip(weights.chunks(TILE)) {
                        dense::extend_product(cpu, sums, activations, weights);
                    }
                }
                if !self.preactivations.is_empty() {
                    self.preactivations[layer * layer_rows + tile * samples..][..samples]
                        .copy_from_slice(sums);
                }
                activation.apply(cpu, sums);
                // σ(0) need not be 0, and the padding must add nothing to any sum or gradient.
                if shape.units(tile) < TILE {
                    sums.iter_mut().for_each(|row| row.0[shape.units(tile)..].fill(0.0));
                }
            }
        }
        self.outputs.clear();
        (0..samples).for_each(|_| self.outputs.extend_from_slice(network.output_biases()));
        let last = &self.hidden[(shape.depth - 1) * layer_rows..][..layer_rows];
        for (pair, activations) in last.chunks(2 * samples).enumerate() {
            let weights = |tile| if tile < shape.tiles() { &rows[shape.output_weights(tile)] } else { &[] };
            layers::add_outputs(cpu, &mut self.outputs, activations, [2 * pair, 2 * pair + 1].map(weights));
        }
        &mut self.outputs
    }

    /// Gives `visit` the gradient of every parameter that is not `frozen`, a few rows at a time: the index of
    /// the first, those rows of the network, which it may change, and their gradient.
    pub(crate) fn backward(
        &mut self,
        network: &mut Network,
        inputs: &mut impl Inputs,
        frozen: Frozen,
        visit: impl FnMut(usize, &mut [Row], &[Row]),
    ) {
        let Network { shape, activation, rows } = network;
        let samples = inputs.samples();
        let mut back = Backward { pass: self, shape: *shape, activation, rows, samples, visit };
        if frozen != Frozen::Output {
            back.output_biases();
        }
        for tile in 0..shape.tiles() {
            if frozen != Frozen::Hidden {
                back.slopes_from_outputs(tile);
            }
            if frozen != Frozen::Output {
                back.output_weights(tile);
            }
            if frozen != Frozen::Hidden {
                back.through_activation(shape.depth - 1, tile);
            }
        }
        if frozen != Frozen::Hidden {
            for layer in (0..shape.depth - 1).rev() {
                for tile in 0..shape.tiles() {
                    back.through_layer_above(layer, tile);
                    back.through_activation(layer, tile);
                }
            }
            (0..shape.tiles()).for_each(|tile| back.input_weights(inputs, tile));
        }
    }
}

/// A pass on its way back. A weight is read for the last time before it is visited.
struct Backward<'a, V> {
    pass: &'a mut Pass,
    shape: Architecture,
    activation: &'a ActivationFn,
    rows: &'a mut [Row],
    samples: usize,
    visit: V,
}

impl<V: FnMut(usize, &mut [Row], &[Row])> Backward<'_, V> {
    /// Where a tile's rows are in [`Pass::hidden`].
    fn place(&self, layer: usize, tile: usize) -> std::ops::Range<usize> {
        let first = (layer * self.shape.tiles() + tile) * self.samples;
        first..first + self.samples
    }

    /// Visits the `count` rows from `first` on, whose gradient is in [`Pass::room`].
    fn visit_room(&mut self, first: usize, count: usize) {
        (self.visit)(first, &mut self.rows[first..][..count], &self.pass.room[..count]);
    }

    fn output_biases(&mut self) {
        let biases = self.shape.output_biases();
        let sums = bytemuck::cast_slice_mut::<Row, f32>(zeroed(&mut self.pass.room, biases.len()));
        for slopes in self.pass.outputs.chunks_exact(self.shape.outputs) {
            sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
        }
        self.visit_room(biases.start, biases.len());
    }

    fn output_weights(&mut self, tile: usize) {
        let (weights, place) = (self.shape.output_weights(tile), self.place(self.shape.depth - 1, tile));
        let Pass { cpu, hidden, outputs, room, .. } = self.pass;
        dense::add_transposed_product(*cpu, zeroed(room, weights.len()), outputs, &hidden[place]);
        self.visit_room(weights.start, weights.len());
    }

    /// Finds the slopes by the activations of a tile of the last layer.
    fn slopes_from_outputs(&mut self, tile: usize) {
        let Pass { cpu, outputs, slopes, .. } = self.pass;
        let weights = &self.rows[self.shape.output_weights(tile)];
        dense::add_product(*cpu, zeroed(slopes, self.samples), outputs, weights);
    }

    /// Finds the slopes by the activations of a tile of an earlier layer, and visits the weights that read them.
    fn through_layer_above(&mut self, layer: usize, tile: usize) {
        let inputs = self.shape.units(tile);
        zeroed(&mut self.pass.slopes, self.samples);
        for above in 0..self.shape.tiles() {
            let first = self.shape.weights(layer + 1, above).start + tile * TILE;
            let (activations, slopes_above) = (self.place(layer, tile), self.place(layer + 1, above));
            let Pass { cpu, hidden, slopes, room, .. } = self.pass;
            let transposed = room.first_chunk_mut().expect("there is room for a tile");
            layers::transpose(*cpu, transposed, &self.rows[first..][..inputs]);
            let (slopes_above, transposed) = (&hidden[slopes_above], &transposed[..self.shape.units(above)]);
            dense::extend_product(*cpu, &mut slopes[..self.samples], slopes_above, transposed);
            dense::extend_transposed_product(*cpu, zeroed(room, inputs), &hidden[activations], slopes_above);
            self.visit_room(first, inputs);
        }
    }

    /// Replaces a tile's activations with the slopes by its preactivations, and visits its biases.
    fn through_activation(&mut self, layer: usize, tile: usize) {
        let place = self.place(layer, tile);
        let Pass { cpu, hidden, preactivations, slopes, room, .. } = self.pass;
        let rows = &mut hidden[place.clone()];
        if let Some(preactivations) = preactivations.get(place) {
            rows.copy_from_slice(preactivations);
            self.activation.derivative(*cpu, rows);
            layers::chain::<false>(*cpu, &mut room[0], rows, slopes);
        } else {
            layers::chain::<true>(*cpu, &mut room[0], rows, slopes);
        }
        self.visit_room(self.shape.biases(layer, tile), 1);
    }

    fn input_weights(&mut self, inputs: &mut impl Inputs, tile: usize) {
        let (first, place) = (self.shape.weights(0, tile).start, self.place(0, tile));
        let Pass { cpu, hidden, room, .. } = self.pass;
        let room = room.first_chunk_mut().expect("there is room for a block");
        inputs.backward(*cpu, &mut hidden[place], room, |feature, gradient| {
            (self.visit)(first + feature, &mut self.rows[first + feature..][..gradient.len()], gradient);
        });
    }
}
