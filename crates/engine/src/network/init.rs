//! The parameters that training starts from.

use latentsweep_common::{Init, Trial};
use rand::Rng;

use crate::kernels::{Cpu, normal};
use crate::stream::{Purpose, Stream, stream, symmetric_uniform};

/// Gives each parameter in turn, by its row as in [`crate::network::Network::from_fn`].
///
/// `init` decides the input weights. The rest are uniform in ±1/√fan-in, which sets the units apart
/// even when their weights are alike.
pub(crate) fn parameters(Trial { cell, seed }: &Trial) -> impl FnMut(usize) -> f32 {
    let mut uniforms = stream(*seed, Purpose::InitialWeights, 0);
    let mut normal = normals(stream(*seed, Purpose::InitialWeights, 1));
    let (hidden_scale, output_scale) = (1.0 / (cell.d as f32).sqrt(), 1.0 / (cell.width as f32).sqrt());
    move |row| {
        let value = match cell.init {
            Init::Gaussian if row < cell.d => normal(),
            Init::Constant if row < cell.d => 1.0,
            Init::Uniform | Init::Gaussian | Init::Constant => symmetric_uniform(uniforms.next_u32()),
        };
        value * if row <= cell.d { hidden_scale } else { output_scale }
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
