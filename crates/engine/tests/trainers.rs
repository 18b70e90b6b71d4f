//! The learners besides plain SGD are pure functions too, and stay within their estimates of memory.

mod support;

use latentsweep_common::{Fact, Footprint, Trial};
use latentsweep_engine::{CheckpointError, Replica, Simd};

use self::support::{fastest, finish, run, run_a_little, with_budget};

const NETWORK: &str = "trainer=layerwise width=67 first_batch=203 batch=11 test_size=130 threshold=0.4";

const SGD: &str = "latents=2 delta=0.1 width=67 batch=13 test_size=100 threshold=0.4";

/// Each reaches its threshold after several checks, and none of its sizes is round.
fn small_trials() -> [Trial; 12] {
    [
        &format!("{NETWORK} latents=2"),
        &format!("{NETWORK} init=constant target=majority model=gaussian"),
        "trainer=spectral",
        "trainer=spectral model=spiked v_sum=60",
        "trainer=covariance batch=7 latent_law={levels=3} reassign=0.2",
        "latents=2 delta=0.1 width=21 batch=13 test_size=100 threshold=0.4 model=gaussian simulation=reduced momentum=0.5",
        "trainer=spectral model=gaussian batch=3",
        "trainer=covariance batch=7",
        &format!("{SGD} depth=3 optimizer=adamw lr=0.003 weight_decay=0.1"),
        &format!(
            "{SGD} depth=2 model=gaussian activation=tanh lr=0.03 momentum=0.7 loss=logistic metric=error"
        ),
        &format!("{SGD} fixed_samples=149 lr=0.05 loss=hinge weight_decay=0.001"),
        &format!("{SGD} fixed_samples=7 model=uniform optimizer=adam frozen=hidden target=s1"),
    ]
    .map(|settings| parse(&format!("d=131 resolution=0.03 max_samples=20000 {settings}")))
}

fn parse(settings: &str) -> Trial {
    format!("seed=1 {settings}").parse().expect("the tests' trials are valid")
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    for trial in small_trials() {
        let (expected, scalar) = finish(Replica::new(&trial, Simd::SCALAR, None));
        assert!(matches!(expected, Fact::Reached { .. }) && scalar.step() > 3, "{trial}: {expected:?}");
        for simd in Simd::available() {
            let (fact, replica) = finish(Replica::new(&trial, simd, None));
            assert!(fact == expected && replica.checkpoint() == scalar.checkpoint(), "{trial} on {simd}");
        }
    }
}

#[test]
fn a_checkpoint_from_any_interruption_leads_to_the_same_end() {
    for trial in small_trials() {
        let (expected, whole) = run(&trial);
        let mut replica = Replica::new(&trial, fastest(), None);
        for simd in Simd::available().into_iter().cycle() {
            let (fact, end) =
                finish(Replica::restore(&trial, fastest(), None, &replica.checkpoint()).unwrap());
            assert!(fact == expected && end.checkpoint() == whole.checkpoint(), "{trial}");
            // Restoring within the first step of `layerwise` would start that step again, for ever.
            if replica.step() > 0 {
                replica = Replica::restore(&trial, simd, None, &replica.checkpoint()).unwrap();
            }
            if let Some(fact) = run_a_little(&mut replica) {
                assert!(fact == expected && replica.checkpoint() == whole.checkpoint(), "{trial}");
                break;
            }
        }
    }
}

#[test]
fn a_budget_only_cuts_a_trial_short() {
    for trial in small_trials() {
        let (reached, whole) = run(&trial);
        assert_eq!(run(&with_budget(&trial, reached.samples())).0, reached);
        for budget in [1, reached.samples() / 2, reached.samples() - 1] {
            let (fact, cut) = run(&with_budget(&trial, budget));
            assert!(fact == Fact::Survived { samples: budget } && cut.samples() <= budget, "{trial}");
            let (fact, continued) =
                finish(Replica::restore(&trial, fastest(), None, &cut.checkpoint()).unwrap());
            assert_eq!((fact, continued.curve()), (reached, whole.curve()), "{trial}");
        }
    }
}

#[test]
fn samples_count_both_phases() {
    let (fact, replica) = run(&small_trials()[0]);
    assert_eq!(fact.samples(), 203 + (replica.step() - 1) * 11);
    let start = &replica.curve()[..2];
    assert_eq!((start[0].samples, start[0].loss, start[1].samples), (203, 1.0, 214));
}

#[test]
fn a_huge_constant_diverges_at_the_first_batch_that_meets_it() {
    for (constant, samples) in
        [("tau=1e300", 203..=203), ("gamma1=1e300", 214..=214), ("gamma2=1", 215..=300)]
    {
        let (fact, mut replica) = run(&parse(&format!("{NETWORK} {constant}")));
        assert!(matches!(fact, Fact::Diverged { .. }) && samples.contains(&fact.samples()), "{fact:?}");
        assert_eq!(replica.run(&mut || true), Some(fact));
    }
}

#[test]
fn a_checkpoint_of_the_wrong_length_is_refused() {
    for trial in small_trials() {
        for good in [Replica::new(&trial, fastest(), None).checkpoint(), run(&trial).1.checkpoint()] {
            for length in [good.len() - 4, good.len() - 1, good.len() + 4] {
                let mut bytes = good.clone();
                bytes.resize(length, 0);
                let refusal = Replica::restore(&trial, fastest(), None, &bytes).err();
                assert_eq!(refusal, Some(CheckpointError::Malformed), "{trial}");
            }
        }
    }
}

#[test]
fn the_estimates_of_memory_are_close_upper_bounds() {
    for settings in [
        "trainer=layerwise d=3000 first_batch=64 max_samples=80",
        "trainer=layerwise d=16 width=9000 first_batch=64 batch=300 max_samples=400",
        "trainer=layerwise model=gaussian d=5000 width=1 first_batch=1 max_samples=20",
        "trainer=layerwise model=gaussian d=1e9 simulation=reduced first_batch=1500 max_samples=1600",
        "model=gaussian d=1e12 simulation=reduced width=128 max_samples=128 input_lr=1e-12",
        "model=spiked d=1e5 simulation=reduced width=300 batch=7 momentum=0.5 depth=2 max_samples=7",
        "latent_law={levels=9} max_samples=64",
        "reassign=0.1 max_samples=64",
        "trainer=spectral d=1000 max_samples=2",
        "trainer=spectral d=100 latents=16 batch=999 max_samples=999",
        "trainer=covariance d=1000 model=gaussian batch=50 max_samples=50",
        "trainer=covariance d=100 latents=16 batch=999 max_samples=999",
    ] {
        let (trial, mut saved) = (parse(settings), 0);
        let counted = allocation_counter::measure(|| saved = run(&trial).1.checkpoint().len() as u64);
        let Footprint { memory, checkpoint } = Footprint::of(&trial.cell);
        for (used, bound) in [(counted.bytes_max, memory), (saved, checkpoint)] {
            assert!((used..=used + used / 8 + 16_000).contains(&bound), "{settings}: {used} of {bound}");
        }
    }
}
