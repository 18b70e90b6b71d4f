//! The samples that each kind of learner needs, against those that it needed in PyTorch.
//!
//! The quartiles are over 30 seeds of a program that shares no code with ours: `nn.Linear`, `torch.optim` and PyTorch's
//! own random numbers.

use latentsweep_common::{Fact, Trial};
use latentsweep_engine::{Replica, Simd};

const SEEDS: usize = 30;

/// Settings, and the lower and upper quartile of the samples to the threshold.
type Quartiles = (&'static str, [f64; 2]);

const LEARNERS: &[Quartiles] = &[
    ("optimizer=adam lr=0.003", [10368.0, 11072.0]),
    ("lr=0.005 momentum=0.9", [15744.0, 16768.0]),
    ("lr=0.03 depth=2", [4928.0, 5312.0]),
    ("lr=0.03 weight_decay=0.01", [25728.0, 27792.0]),
    ("lr=0.1 loss=hinge", [13440.0, 14784.0]),
    ("lr=0.3 loss=logistic metric=error threshold=0.02", [9088.0, 10048.0]),
    ("optimizer=adamw lr=0.003 weight_decay=0.5 depth=3", [816.0, 1408.0]),
    ("lr=0.03 fixed_samples=4096 threshold=0.2", [19008.0, 20224.0]),
    ("lr=0.03 frozen=hidden latents=2 threshold=0.2", [1344.0, 1984.0]),
];

const LATENTS: &[Quartiles] = &[
    ("delta=0.1 lr=0.02 latent_law={levels=3} threshold=0.1", [1520.0, 1728.0]),
    ("model=gaussian delta=0.1 lr=0.01 latent_law=gaussian threshold=0.3", [2912.0, 3584.0]),
    ("delta=0.1 lr=0.02 reassign=0.3 threshold=0.1", [1920.0, 2176.0]),
    ("model=spiked v_sum=0 lr=0.02 target=s1^2-1 threshold=0.2", [29312.0, 41504.0]),
    ("model=spiked v_sum=8 lr=0.02 target=s1*s2 threshold=0.1", [15232.0, 20720.0]),
    ("delta=0.1 lr=0.05 input_lr=0.002", [19584.0, 25920.0]),
];

fn samples_needed(trial: &Trial) -> f64 {
    let simd = Simd::choose(None).expect("some instruction set is always available");
    match Replica::new(trial, simd, None).run(&mut || true) {
        Some(Fact::Reached { samples, .. }) => samples as f64,
        _ => f64::INFINITY,
    }
}

fn assert_medians_lie_within(shared: &str, rows: &[Quartiles]) {
    for &(settings, [lower, upper]) in rows {
        let trial = |seed| format!("{shared} {settings} seed={seed}").parse().expect("it is valid");
        let mut samples: Vec<_> = (0..SEEDS).map(|seed| samples_needed(&trial(seed))).collect();
        samples.sort_by(f64::total_cmp);
        let median = samples[SEEDS / 2 - 1].midpoint(samples[SEEDS / 2]);

        let Trial { cell, .. } = trial(0);
        let one_check = |samples: f64| (cell.resolution * samples).max(cell.batch as f64);
        println!("{settings}: {median}, and in PyTorch {lower} to {upper}");
        assert!(
            (lower - one_check(lower)..=upper + one_check(upper)).contains(&median),
            "{settings}: {median}"
        );
    }
}

#[test]
fn the_medians_of_the_learners_lie_within_the_quartiles_of_pytorch() {
    assert_medians_lie_within(
        "d=120 delta=0.1 width=128 test_size=1024 resolution=0.03 max_samples=200000",
        LEARNERS,
    );
}

#[test]
fn so_do_those_under_other_latents_and_a_rate_for_the_input_weights() {
    assert_medians_lie_within(
        "d=90 width=64 latents=2 test_size=1024 resolution=0.03 max_samples=150000",
        LATENTS,
    );
}
