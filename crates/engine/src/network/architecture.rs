//! A network's sizes, and where each of its parameters is stored.

use std::ops::Range;

use latentsweep_common::Cell;

use crate::kernels::{Row, TILE};

/// The parameters are rows, layer by layer and within a layer tile by tile. A tile has a row of weights for each
/// of its inputs, a row of biases, and in the last layer a row of weights for each output. The output biases
/// come last. The lanes that no unit or output needs are padding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Architecture {
    /// The features, or the coordinates that stand for them.
    pub(crate) d: usize,
    pub(crate) width: usize,
    /// The hidden layers.
    pub(crate) depth: usize,
    pub(crate) outputs: usize,
}

/// What a parameter is. Hidden layers count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Weight { layer: usize },
    Bias { layer: usize },
    OutputWeight,
    OutputBias,
}

impl Architecture {
    pub(crate) fn of(cell: &Cell) -> Self {
        Self { d: cell.inputs(), width: cell.width, depth: cell.depth, outputs: cell.outputs() }
    }

    /// The tiles of one layer.
    pub(crate) fn tiles(self) -> usize {
        self.width.div_ceil(TILE)
    }

    /// The units of a tile that are not padding.
    pub(crate) fn units(self, tile: usize) -> usize {
        TILE.min(self.width - tile * TILE)
    }

    pub(crate) fn fan_in(self, part: Part) -> usize {
        if let Part::Weight { layer: 0 } | Part::Bias { layer: 0 } = part { self.d } else { self.width }
    }

    /// The rows of a tile's weights.
    pub(crate) fn weights(self, layer: usize, tile: usize) -> Range<usize> {
        let fan_in = self.fan_in(Part::Weight { layer });
        let rows_before = if layer == 0 { 0 } else { self.d + 1 + (layer - 1) * (self.width + 1) };
        let stride = fan_in + 1 + if layer + 1 == self.depth { self.outputs } else { 0 };
        let first = self.tiles() * rows_before + tile * stride;
        first..first + fan_in
    }

    pub(crate) fn is_input_weight(self, row: usize) -> bool {
        let stride = self.weights(0, 1).start;
        row < self.tiles() * stride && row % stride < self.d
    }

    pub(crate) fn biases(self, layer: usize, tile: usize) -> usize {
        self.weights(layer, tile).end
    }

    pub(crate) fn output_weights(self, tile: usize) -> Range<usize> {
        let first = self.biases(self.depth - 1, tile) + 1;
        first..first + self.outputs
    }

    pub(crate) fn output_biases(self) -> Range<usize> {
        let first = self.output_weights(self.tiles() - 1).end;
        first..first + self.outputs.div_ceil(TILE)
    }

    pub(crate) fn rows(self) -> usize {
        self.output_biases().end
    }

    pub(crate) fn parameter_count(self) -> usize {
        let Self { d, width, depth, outputs } = self;
        (d + 1 + (depth - 1) * (width + 1) + outputs) * width + outputs
    }

    /// Every row in order, as runs of one part: the rows, and how many of their lanes are not padding.
    fn runs(self) -> impl Iterator<Item = (Part, Range<usize>, usize)> {
        let tiles = (0..self.depth).flat_map(move |layer| (0..self.tiles()).map(move |tile| (layer, tile)));
        let hidden = tiles.flat_map(move |(layer, tile)| {
            let biases = self.biases(layer, tile);
            let runs = [
                (Part::Weight { layer }, self.weights(layer, tile)),
                (Part::Bias { layer }, biases..biases + 1),
                (Part::OutputWeight, if layer + 1 == self.depth { self.output_weights(tile) } else { 0..0 }),
            ];
            runs.map(|(part, rows)| (part, rows, self.units(tile)))
        });
        let output_biases = self.output_biases().zip((0..self.outputs).step_by(TILE));
        hidden.chain(
            output_biases
                .map(move |(row, first)| (Part::OutputBias, row..row + 1, TILE.min(self.outputs - first))),
        )
    }

    /// A value for each parameter, in storage order and without the padding.
    pub(crate) fn values(self, rows: &[Row]) -> impl Iterator<Item = f32> {
        let lanes = self.runs().flat_map(|(_, run, used)| rows[run].iter().map(move |row| &row.0[..used]));
        lanes.flatten().copied()
    }

    /// Asks for a `value` for each parameter in the order of [`Self::values`], and puts it in `rows`.
    pub(crate) fn fill(self, rows: &mut [Row], mut value: impl FnMut(Part) -> f32) {
        for (part, run, used) in self.runs() {
            rows[run].iter_mut().for_each(|row| row.0[..used].fill_with(|| value(part)));
        }
    }
}
