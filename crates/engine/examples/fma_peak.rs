//! Prints the floating-point operations a second of one core that does nothing but multiply-add.

use std::hint::black_box;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

/// A burst is short, so that some of them run undisturbed.
const BURSTS: usize = 200;
const TURNS: usize = 20_000;

struct Burst;

impl WithSimd for Burst {
    /// The operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        // Enough independent sums to hide the latency, and few enough to stay in registers.
        if S::REGISTER_COUNT >= 32 { multiply_add::<S, 24>(simd) } else { multiply_add::<S, 12>(simd) }
    }
}

#[inline(always)]
fn multiply_add<S: Simd, const SUMS: usize>(simd: S) -> usize {
    let half = black_box(simd.splat_f32s(0.5));
    let mut sums = black_box([half; SUMS]);
    for _ in 0..TURNS {
        for sum in &mut sums {
            *sum = simd.mul_add_f32s(half, half, *sum);
        }
    }
    black_box(sums);
    2 * TURNS * SUMS * S::F32_LANES
}

fn main() {
    let rates = (0..BURSTS).map(|_| {
        let start = Instant::now();
        Arch::new().dispatch(Burst) as f64 / start.elapsed().as_secs_f64()
    });
    println!("{:.0}", rates.fold(0.0, f64::max));
}
