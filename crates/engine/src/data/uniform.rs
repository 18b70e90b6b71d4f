//! The `uniform` model's noise: even over ±√3, so that its variance is 1.

use rand::RngExt;

use super::floats::RUN;
use crate::kernels::Cpu;
use crate::stream::{Stream, symmetric_uniform};

pub(super) fn fill(_: Cpu, runs: &mut [[f32; RUN]], stream: &mut Stream) {
    let mut words = [0; RUN];
    for run in runs {
        stream.fill(&mut words);
        *run = words.map(|word| 3.0_f32.sqrt() * symmetric_uniform(word));
    }
}
