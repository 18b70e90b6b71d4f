//! The order in which the classifier's parameters are drawn and saved, which takes two tiles at a time.

use std::ops::Range;

use crate::kernels::{Cpu, Row, TILE, normal};
use crate::network::{Architecture, Part};
use crate::stream::{Purpose, stream};

/// A row of each of two neighbouring tiles, as the places of its parameters among all of the network's floats.
/// The second is empty where the first tile is the last.
pub(super) type Line = [Range<usize>; 2];

/// Every line, with the part of the network that it belongs to.
pub(super) fn lines(shape: Architecture) -> impl Iterator<Item = (Part, Line)> {
    let floats =
        |row: usize, used: usize| if used == 0 { 0..0 } else { row * TILE..row * TILE + used.min(TILE) };
    let pairs =
        (0..shape.depth).flat_map(move |layer| (0..shape.tiles()).step_by(2).map(move |tile| (layer, tile)));
    let hidden = pairs.flat_map(move |(layer, tile)| {
        let (rows, next) = (shape.weights(layer, tile), shape.weights(layer, tile + 1).start);
        let units = shape.width - tile * TILE;
        (rows.start..next).map(move |row| {
            let part = match row.cmp(&rows.end) {
                std::cmp::Ordering::Less => Part::Weight { layer },
                std::cmp::Ordering::Equal => Part::Bias { layer },
                std::cmp::Ordering::Greater => Part::OutputWeight,
            };
            (part, [floats(row, units), floats(row - rows.start + next, units.saturating_sub(TILE))])
        })
    });
    let output_biases = shape.output_biases().step_by(2).zip((0..shape.outputs).step_by(2 * TILE));
    hidden.chain(output_biases.map(move |(row, first)| {
        let left = shape.outputs - first;
        (Part::OutputBias, [floats(row, left), floats(row + 1, left.saturating_sub(TILE))])
    }))
}

/// Weights are normal with variance 1/fan-in, and biases are zero.
pub(super) fn initial_parameters(cpu: Cpu, shape: Architecture, seed: u64) -> Vec<Row> {
    let mut rows = vec![Row::ZERO; shape.rows()];
    let floats = bytemuck::cast_slice_mut::<Row, f32>(&mut rows);
    let mut stream = stream(seed, Purpose::InitialWeights, 0);
    for (part, line) in
        lines(shape).filter(|(part, _)| matches!(part, Part::Weight { .. } | Part::OutputWeight))
    {
        let deviation = 1.0 / (shape.fan_in(part) as f32).sqrt();
        let mut normals = [[0.0; TILE]; 2];
        normal::fill(cpu, &mut normals, &mut stream);
        for (places, normals) in line.into_iter().zip(normals) {
            floats[places].iter_mut().zip(normals).for_each(|(weight, normal)| *weight = normal * deviation);
        }
    }
    rows
}
