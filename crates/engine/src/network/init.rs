//! The parameters that training starts from.

use latentsweep_common::{Init, Trial};
use rand::Rng;

use super::architecture::{Architecture, Part};
use crate::alignment::Directions;
use crate::kernels::{Cpu, Row, TILE, normal};
use crate::stream::{Purpose, Stream, stream, symmetric_uniform};

/// Gives each parameter in turn.
///
/// `init` decides the input weights. The rest are uniform in ±1/√fan-in, which sets the units apart
/// even when their weights are alike.
pub(crate) fn parameters(Trial { cell, seed }: &Trial) -> impl FnMut(Part) -> f32 {
    let mut uniforms = stream(*seed, Purpose::InitialWeights, 0);
    let mut normal = normals(stream(*seed, Purpose::InitialWeights, 1));
    let shape = Architecture { d: cell.d, ..Architecture::of(cell) };
    move |part| {
        let value = match (cell.init, part) {
            (_, Part::Weight { layer: 0 }) if cell.is_reduced() => 0.0,
            (Init::Gaussian, Part::Weight { layer: 0 }) => normal(),
            (Init::Constant, Part::Weight { layer: 0 }) => 1.0,
            _ => symmetric_uniform(uniforms.next_u32()),
        };
        value * (1.0 / (shape.fan_in(part) as f32).sqrt())
    }
}

/// Puts the input weights of a reduced simulation in `rows`. A uniform start is taken as normal, with its variance.
pub(super) fn reduced_weights(Trial { cell, seed }: &Trial, rows: &mut [Row]) {
    let shape = Architecture::of(cell);
    let mut normal = normals(stream(*seed, Purpose::InitialWeights, 1));
    let mut lengths = stream(*seed, Purpose::InitialWeights, 2);
    let mut constant = Directions::of_features(cell).overlaps_with_constant();
    constant.push((1.0 - constant.iter().map(|overlap| overlap * overlap).sum::<f64>()).max(0.0).sqrt());
    let deviation = 1.0 / (cell.d as f64 * if cell.init == Init::Uniform { 3.0 } else { 1.0 }).sqrt();
    for unit in 0..cell.width {
        // Each unit is normal along the directions before it, and the rest of it gives the next direction.
        let own = cell.latents + unit;
        for (coordinate, row) in rows[shape.weights(0, unit / TILE)][..=own].iter_mut().enumerate() {
            row.0[unit % TILE] = match cell.init {
                Init::Constant => constant.get(coordinate).copied().unwrap_or(0.0),
                _ if coordinate < own => deviation * f64::from(normal()),
                _ => deviation * normal::length(cell.d.saturating_sub(own), &mut lengths),
            } as f32;
        }
    }
}

fn normals(mut stream: Stream) -> impl FnMut() -> f32 {
    let (mut run, mut used) = ([[0.0; normal::RUN]], normal::RUN);
    move || {
        if used == normal::RUN {
            normal::fill(Cpu::SCALAR, &mut run, &mut stream);
            used = 0;
        }
        used += 1;
        run[0][used - 1]
    }
}
