//! A reduced simulation has the law of a direct one, at any d.

use latentsweep_common::{Fact, Trial};
use latentsweep_engine::{Directions, Replica, Simd};

const SEEDS: u64 = 40;

/// The signal is weak, so that the noise which the weights gather decides how many samples are needed.
const SHARED: &str = "d=600 latents=2 width=12 batch=8 test_size=256 resolution=0.04 max_samples=30000";

fn start(settings: &str) -> (Trial, Replica) {
    let trial: Trial = settings.parse().unwrap_or_else(|error| panic!("{settings}: {error}"));
    let replica = Replica::new(&trial, Simd::choose(None).expect("there is always one"), None);
    (trial, replica)
}

fn costs(settings: &str, simulation: &str) -> Vec<u64> {
    let cost =
        |seed| match start(&format!("{settings} simulation={simulation} seed={seed}")).1.run(&mut || true) {
            Some(Fact::Reached { samples, .. }) => samples,
            _ => u64::MAX,
        };
    let mut costs: Vec<_> = (0..SEEDS).map(cost).collect();
    costs.sort_unstable();
    costs
}

/// By Mann and Whitney's test. Under one law, a cell fails it once in 2,000 choices of seeds.
fn assert_agree(settings: &str) {
    let [direct, reduced] = ["direct", "reduced"].map(|simulation| costs(settings, simulation));
    let signs =
        direct.iter().flat_map(|one| reduced.iter().map(move |other| i32::from(one.cmp(other) as i8)));
    let count = SEEDS as f64;
    let deviations = f64::from(signs.sum::<i32>()) / (count * ((2.0 * count + 1.0) / 3.0).sqrt());
    let quartiles = |costs: &[u64]| [1, 2, 3].map(|quarter| costs[quarter * costs.len() / 4]);
    println!("{settings}: {:?} and {:?}, {deviations:.1}", quartiles(&direct), quartiles(&reduced));
    assert!(deviations.abs() < 3.5 && quartiles(&direct)[2] < u64::MAX, "{settings}");
}

#[test]
fn sgd_needs_the_samples_of_a_direct_simulation() {
    for settings in [
        "model=gaussian v_sum=20 lr=0.02 threshold=0.2",
        "model=gaussian v_sum=20 lr=0.004 momentum=0.8 weight_decay=0.01 threshold=0.25",
        "model=gaussian v_sum=20 lr=0.03 depth=2 activation=tanh init=gaussian threshold=0.5",
        "model=gaussian v_sum=20 lr=0.1 loss=hinge metric=error threshold=0.06",
        "model=gaussian v_sum=20 lr=0.02 input_lr=0.3 loss=logistic frozen=output threshold=0.3",
        "model=gaussian mean={spread=[0,0.5]} variance=2 informative=200 sizes={per_cluster=[1,2]} lr=0.01 threshold=0.3",
        "model=spiked v_sum=30 lr=0.01 threshold=0.3",
    ] {
        assert_agree(&format!("{SHARED} {settings}"));
    }
    assert_agree(
        "model=spiked v_sum=0 d=100 latents=1 width=8 batch=4 lr=0.005 target=s1^2-1 test_size=256 threshold=1",
    );
}

#[test]
fn so_does_layerwise() {
    let shared =
        "trainer=layerwise model=gaussian latents=1 width=8 test_size=256 resolution=0 max_samples=9000";
    // The first batch is looked at again in full, and then only in part.
    assert_agree(&format!("{shared} d=600 v_sum=20 first_batch=128 batch=2 activation=tanh threshold=0.3"));
    assert_agree(&format!("{shared} d=1400 v_sum=5 first_batch=1600 batch=2 init=constant threshold=0.3"));
}

/// The weights' squared length, and the share of it that lies along the clusters.
fn first_layer(settings: &str) -> [f64; 2] {
    let (trial, mut replica) = start(settings);
    replica.run(&mut || true);
    let weights = replica.weights().expect("it has a network").input_weights;
    let squares = weights.iter().map(|&weight| f64::from(weight).powi(2)).sum();
    [squares, Directions::new(&trial.cell).alignment(&weights)]
}

#[test]
fn the_weights_have_the_length_and_the_alignment_of_a_direct_simulation() {
    for settings in [
        "width=12 batch=8 lr=0.02 max_samples=400",
        "width=70 batch=3 lr=0.0002 momentum=0.8 max_samples=300 init=constant",
        "trainer=layerwise width=9 first_batch=1500 max_samples=1500 tau=1e-9 gamma1=1e9",
    ] {
        let means = ["direct", "reduced"].map(|simulation| {
            let shared = "model=gaussian d=1400 v_sum=20 latents=2 target=s1 test_size=1 threshold=1e-9";
            let all = (0..SEEDS)
                .map(|seed| first_layer(&format!("{shared} {settings} simulation={simulation} seed={seed}")));
            let all: Vec<_> = all.collect();
            [0, 1].map(|measure| {
                let moment = |power| all.iter().map(|it| it[measure].powi(power)).sum::<f64>() / SEEDS as f64;
                (moment(1), (moment(2) - moment(1).powi(2)) / SEEDS as f64)
            })
        });
        for ((direct, one), (reduced, other)) in means[0].into_iter().zip(means[1]) {
            assert!((direct - reduced).abs() < 4.0 * (one + other).sqrt(), "{settings}: {direct}, {reduced}");
        }
    }
}

#[test]
fn steps_far_below_the_precision_of_a_float_add_up() {
    // With no error to learn from, a step only takes the share `lr` × `weight_decay` of each weight.
    let shared = "seed=0 model=gaussian d=1e12 simulation=reduced width=4 batch=1 test_size=1 threshold=1e-30 resolution=1";
    let squares = |steps| first_layer(&format!("{shared} lr=1e-18 weight_decay=1e9 max_samples={steps}"))[0];
    let shrinkage = 1.0 - squares(20_001) / squares(1);
    assert!((shrinkage / 4e-5 - 1.0).abs() < 0.01, "{shrinkage}");
}
