//! What a replica allocates, counted by the allocator.

use latentsweep_common::{Cell, Footprint, Trial};
use latentsweep_engine::{Replica, Simd};

/// Each model, and each way to step.
fn kinds() -> [Cell; 7] {
    let kinds = [
        "model=bsc",
        "model=gaussian",
        "model=uniform activation=tanh init=gaussian mean={spread=[0,1]}",
        "model=rademacher activation=exp8 informative=1",
        "depth=2 optimizer=adam fixed_samples=5003 loss=logistic",
        "model=gaussian depth=3 activation=tanh momentum=0.5 fixed_samples=100",
        "model=gaussian weight_decay=0.1 frozen=output",
    ];
    kinds.map(cell)
}

fn cell(settings: &str) -> Cell {
    format!("seed=0 {settings}").parse::<Trial>().expect("it is valid").cell
}

#[test]
fn steps_checks_and_the_curve_allocate_nothing() {
    let others = [
        "latent_law={levels=3}",
        "latent_law=gaussian reassign=0.2",
        "model=spiked simulation=reduced d=1e9 width=9 momentum=0.5 lr=1e-10",
    ];
    for kind in kinds().into_iter().chain(others.map(cell)) {
        let (d, width) = if kind.is_reduced() { (kind.d, 70) } else { (20, 270) };
        let cell = Cell { d, width, batch: 9, max_samples: 900, test_size: 199, ..kind };
        for simd in Simd::available() {
            let mut replica = Replica::new(&Trial { cell: cell.clone(), seed: 0 }, simd, None);
            let counted = allocation_counter::measure(|| {
                replica.run(&mut || true);
            });
            assert!(counted.count_total == 0 && replica.step() >= 100, "{cell:?} on {simd}");
        }
    }
}

#[test]
fn the_estimates_are_close_upper_bounds() {
    let simd = Simd::fastest();
    let sizes = [
        (3, 3, 1, 1, 1),
        (300, 3, 1000, 64, 8192),
        (20_000, 3, 1, 1, 1 << 20),
        (16, 16, 20_000, 2, 5),
        (1001, 7, 65, 4001, 100),
        (300, 3, 256, 64, 64),
        (300, 3, 257, 63, 64),
    ];
    for kind in kinds() {
        for (d, latents, width, batch, test_size) in sizes {
            let width = if kind.depth > 1 { width.min(700) } else { width };
            let cell = Cell { d, latents, width, batch, test_size, ..kind.clone() };
            let trial = Trial { cell, seed: 0 };
            let mut saved = 0;
            let counted = allocation_counter::measure(|| {
                saved = Replica::new(&trial, simd, None).checkpoint().len() as u64;
            });
            // A new trial's curve is empty, and the estimates allow for the longest.
            let Footprint { memory, checkpoint } = Footprint::of(&trial.cell);
            for (used, bound) in [(counted.bytes_max, memory), (saved, checkpoint)] {
                assert!(
                    (used + 10_000..=used + used / 50 + 16_000).contains(&bound),
                    "{trial}: {used} of {bound}"
                );
            }
        }
    }
}
