//! The `rademacher` model's noise: ±1 with equal chances.

use rand::Rng;

use super::floats::RUN;
use crate::kernels::Cpu;
use crate::stream::Stream;

pub(super) fn fill(_: Cpu, runs: &mut [[f32; RUN]], stream: &mut Stream) {
    for half in runs.as_flattened_mut().as_chunks_mut::<{ u32::BITS as usize }>().0 {
        let word = stream.next_u32();
        *half = std::array::from_fn(|bit| if word & (1 << bit) == 0 { 1.0 } else { -1.0 });
    }
}
