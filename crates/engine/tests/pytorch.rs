//! The samples that each kind of learner needs, against those that it needed in PyTorch.

use std::path::Path;
use std::{env, fs};

use latentsweep_common::{Fact, Trial};
use latentsweep_engine::{Replica, Simd};

const SEEDS: usize = 30;
/// The settings that every row has.
const SHARED: &str = "d=120 delta=0.1 width=128 test_size=1024 resolution=0.03";

fn samples_needed(trial: &Trial) -> f64 {
    let simd = Simd::choose(None).expect("some instruction set is always available");
    match Replica::new(trial, simd, None).run(&mut || true) {
        Some(Fact::Reached { samples, .. }) => samples as f64,
        _ => f64::INFINITY,
    }
}

#[test]
#[ignore = "needs the reference data"]
fn medians_lie_within_the_quartiles_of_pytorch_on_reference_data() {
    let data = env::var_os("LATENTSWEEP_TEST_DATA").expect("LATENTSWEEP_TEST_DATA names the reference data");
    // Cargo runs a test in its package's folder, and the user typed the path in the workspace's.
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(data);
    let table = fs::read_to_string(data.join("../reference/learners-pytorch.csv")).unwrap();
    assert!(table.lines().count() > 5);
    for line in table.lines().skip(1) {
        let [settings, theirs, lower, upper] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let trial = |seed| format!("{SHARED} {settings} max_samples=200000 seed={seed}").parse().unwrap();
        let mut samples: Vec<_> = (0..SEEDS).map(|seed| samples_needed(&trial(seed))).collect();
        samples.sort_by(f64::total_cmp);
        let median = samples[SEEDS / 2 - 1].midpoint(samples[SEEDS / 2]);

        let Trial { cell, .. } = trial(0);
        let one_check = |samples: f64| (cell.resolution * samples).max(cell.batch as f64);
        let [lower, upper] = [lower, upper].map(|quartile| quartile.parse::<f64>().unwrap());
        println!("{settings}: {median}, and in PyTorch {theirs} ({lower} to {upper})");
        assert!((lower - one_check(lower)..=upper + one_check(upper)).contains(&median), "{line}: {median}");
    }
}
