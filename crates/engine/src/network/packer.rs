//! Turning the coordinates of a reduced simulation, so that the fewest of them hold all of the input weights.

use latentsweep_common::Cell;

use super::architecture::Architecture;
use crate::kernels::gram::{self, LANES, Lanes};
use crate::kernels::{Cpu, Row, TILE};

pub(crate) struct Packer {
    cpu: Cpu,
    shape: Architecture,
    rank: usize,
    vectors: Vec<Lanes>,
    /// Below its diagonal it is never written, and stays 0.
    factor: Vec<Lanes>,
    /// One coordinate of all the vectors.
    line: Vec<Lanes>,
}

impl Packer {
    /// `None` unless the cell is reduced.
    pub(crate) fn of(cpu: Cpu, cell: &Cell) -> Option<Self> {
        let (shape, rank) = (Architecture::of(cell), cell.coordinates().rank);
        let rows = |each: usize| bytemuck::zeroed_vec(rank.div_ceil(LANES) * each);
        cell.is_reduced().then(|| Self {
            cpu,
            shape,
            rank,
            vectors: rows(shape.d),
            factor: rows(rank),
            line: rows(1),
        })
    }

    /// Packs the coordinates from `first` on. The weights are `rows` plus any `remainders`, and any `velocities` turn
    /// with them.
    ///
    /// Cholesky's factor moves smoothly with the weights, so a test sample's error is alike from check to check, as
    /// it is in a direct simulation.
    pub(crate) fn pack(
        &mut self,
        first: usize,
        rows: &mut [Row],
        mut remainders: Option<&mut [Row]>,
        mut velocities: Option<&mut [Row]>,
    ) {
        let Self { cpu, shape, rank, vectors, factor, line } = self;
        let coordinates = shape.d - first;
        // For each tile, its row of that coordinate and the places of its units in a line.
        let tiles = |coordinate: usize| {
            let shape = *shape;
            let row = move |tile| shape.weights(0, tile).start + first + coordinate;
            (0..shape.tiles()).map(move |tile| (row(tile), tile * TILE..tile * TILE + shape.units(tile)))
        };
        for coordinate in 0..coordinates {
            let (weights, speeds) = bytemuck::cast_slice_mut::<Lanes, f64>(line).split_at_mut(shape.width);
            for (row, units) in tiles(coordinate) {
                let remainder = remainders.as_ref().map_or(&Row::ZERO, |remainders| &remainders[row]);
                gram::widen(*cpu, &mut weights[units.clone()], &rows[row], remainder);
                if let Some(velocities) = &velocities {
                    gram::widen(*cpu, &mut speeds[units], &velocities[row], &Row::ZERO);
                }
            }
            for (panel, lanes) in line.iter().enumerate() {
                vectors[panel * coordinates + coordinate] = *lanes;
            }
        }
        gram::factor(*cpu, vectors, coordinates, factor, *rank);
        for coordinate in 0..coordinates {
            for (panel, lanes) in line.iter_mut().enumerate() {
                *lanes =
                    if coordinate < *rank { factor[panel * *rank + coordinate] } else { Lanes([0.0; LANES]) };
            }
            let (weights, speeds) = bytemuck::cast_slice::<Lanes, f64>(line).split_at(shape.width);
            for (row, units) in tiles(coordinate) {
                let mut unused = Row::ZERO;
                let remainder = remainders.as_mut().map_or(&mut unused, |remainders| &mut remainders[row]);
                gram::narrow(*cpu, &weights[units.clone()], &mut rows[row], remainder);
                if let Some(velocities) = &mut velocities {
                    gram::narrow(*cpu, &speeds[units], &mut velocities[row], &mut unused);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;
    use ndarray::{Array2, Axis, concatenate, s};
    use rand::Rng;

    use super::*;
    use crate::network::reference::{arrays, largest};
    use crate::stream::{Purpose, stream, symmetric_uniform};

    #[test]
    fn packing_keeps_every_inner_product_even_of_vectors_that_depend_on_one_another() {
        for (width, is_degenerate) in [(1, false), (37, false), (131, false), (70, true)] {
            let trial: Trial =
                format!("seed=0 model=gaussian d=1e6 simulation=reduced momentum=0.5 width={width}")
                    .parse()
                    .unwrap();
            let (shape, mut stream) = (Architecture::of(&trial.cell), stream(0, Purpose::Test, 0));
            let mut random = |scale: f32| {
                let mut rows = vec![Row::ZERO; shape.rows()];
                shape.fill(&mut rows, |_| {
                    scale * if is_degenerate { 1.0 } else { symmetric_uniform(stream.next_u32()) }
                });
                rows
            };
            let [mut rows, mut remainders, mut velocities] =
                [1.0, 1e-8, f32::from(!is_degenerate)].map(&mut random);
            let vectors = |[rows, remainders, velocities]: [&[Row]; 3]| -> Array2<f64> {
                let weights = &arrays(shape, rows)[0] + &arrays(shape, remainders)[0];
                concatenate![Axis(1), weights, arrays(shape, velocities)[0]]
            };
            let before = vectors([&rows, &remainders, &velocities]);
            let mut packer = Packer::of(Cpu::fastest(), &trial.cell).unwrap();
            packer.pack(3, &mut rows, Some(&mut remainders), Some(&mut velocities));
            let after = vectors([&rows, &remainders, &velocities]);
            let change = after.t().dot(&after) - before.t().dot(&before);
            assert!(largest(change.slice(s![..width, ..width]).iter().copied()) < 1e-9, "{width}");
            assert!(
                largest(change) < 1e-4
                    && largest(after.slice(s![3 + 2 * width.., ..]).iter().copied()) == 0.0
            );
            assert_eq!(after.slice(s![..3, ..]), before.slice(s![..3, ..]));
        }
    }
}
