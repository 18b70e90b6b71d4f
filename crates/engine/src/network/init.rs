//! The parameters that training starts from.

use latentsweep_common::{Init, Trial};
use rand::Rng;

use super::architecture::{Architecture, Part};
use crate::kernels::{Cpu, normal};
use crate::stream::{Purpose, Stream, stream, symmetric_uniform};

/// Gives each parameter in turn.
///
/// `init` decides the input weights. The rest are uniform in ±1/√fan-in, which sets the units apart
/// even when their weights are alike.
pub(crate) fn parameters(Trial { cell, seed }: &Trial) -> impl FnMut(Part) -> f32 {
    let mut uniforms = stream(*seed, Purpose::InitialWeights, 0);
    let mut normal = normals(stream(*seed, Purpose::InitialWeights, 1));
    let shape = Architecture::of(cell);
    move |part| {
        let value = match (cell.init, part) {
            (Init::Gaussian, Part::Weight { layer: 0 }) => normal(),
            (Init::Constant, Part::Weight { layer: 0 }) => 1.0,
            _ => symmetric_uniform(uniforms.next_u32()),
        };
        value * (1.0 / (shape.fan_in(part) as f32).sqrt())
    }
}

fn normals(mut stream: Stream) -> impl FnMut() -> f32 {
    let (mut run, mut used) = ([[0.0; normal::RUN]], normal::RUN);
    move || {
        if used == normal::RUN {
            normal::fill(Cpu::Scalar(pulp::Scalar), &mut run, &mut stream);
            used = 0;
        }
        used += 1;
        run[0][used - 1]
    }
}
