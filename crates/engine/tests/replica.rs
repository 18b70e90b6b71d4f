//! A trial is a pure function: no instruction set, interruption, checkpoint or budget changes its bits.

mod support;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use latentsweep_common::{Cell, Fact, Model, NUMERICS, Trial};
use latentsweep_engine::{CheckpointError, Crew, Replica, Simd};

use self::support::{fastest, finish, run, run_a_little, with_budget};

const MODELS: [Model; 2] = [Model::Bsc, Model::Gaussian];

/// Reaches its threshold within a few hundred steps, and none of its sizes is round.
fn small_trial(model: Model) -> Trial {
    let cell = Cell {
        model,
        d: 23,
        delta: 0.05,
        width: 67,
        lr: 0.05,
        batch: 11,
        threshold: 0.3,
        test_size: 301,
        resolution: 0.1,
        max_samples: 20_000,
        ..Cell::default()
    };
    Trial { cell, seed: 1 }
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    for model in MODELS {
        let small = small_trial(model);
        let large = Cell { d: 203, delta: 0.6, batch: 71, lr: 0.01, max_samples: 400, ..small.cell.clone() };
        let diverging = Cell { lr: 1e6, ..small.cell.clone() };
        let wide = [&large, &diverging].map(|cell| Cell { width: 259, ..cell.clone() });
        for cell in [small.cell, large, diverging].into_iter().chain(wide) {
            let trial = Trial { cell, seed: 2 };
            let (expected, scalar) = finish(Replica::new(&trial, Simd::SCALAR, None));
            for simd in Simd::available() {
                let (fact, replica) = finish(Replica::new(&trial, simd, None));
                assert_eq!(fact, expected, "{trial} on {simd}");
                assert!(replica.checkpoint() == scalar.checkpoint(), "{trial} on {simd}");
            }
        }
    }
}

/// The self-test's trials are too small to have several blocks a cluster, or over 64 samples a batch.
#[test]
fn the_bits_of_a_larger_trial_are_pinned() {
    const HEADER_BYTES: usize = 80;
    let digests =
        [(Model::Bsc, 131), (Model::Gaussian, 131), (Model::Gaussian, 259)].map(|(model, width)| {
            let cell = Cell { model, d: 403, width, batch: 71, max_samples: 1000, ..Cell::default() };
            let checkpoint = run(&Trial { cell, seed: 0 }).1.checkpoint();
            let curve_and_weights = checkpoint[HEADER_BYTES..].iter();
            curve_and_weights.fold(0_u32, |digest, &byte| digest.wrapping_mul(257).wrapping_add(byte.into()))
        });
    assert_eq!(digests, [2072937113, 2987596089, 2355260165], "a change of bits must raise NUMERICS");
}

#[test]
fn interrupting_at_every_chance_changes_nothing() {
    for trial in MODELS.map(small_trial) {
        let (expected, whole) = run(&trial);
        let mut replica = Replica::new(&trial, fastest(), None);
        let mut interruptions = 0;
        while run_a_little(&mut replica).is_none() {
            interruptions += 1;
        }
        assert!(matches!(expected, Fact::Reached { .. }) && interruptions > replica.step());
        assert_eq!(replica.run(&mut || true), Some(expected));
        assert_eq!(replica.curve(), whole.curve());
    }
}

#[test]
fn moving_to_another_instruction_set_at_every_chance_changes_nothing() {
    let wide = Cell { width: 259, lr: 0.02, max_samples: 400, ..small_trial(Model::Gaussian).cell };
    // Its test set is not kept, so a checkpoint can fall between two slices of a check.
    let sliced = Cell { test_size: 100, ..small_trial(Model::Bsc).cell };
    for trial in MODELS.map(small_trial).into_iter().chain([wide, sliced].map(|cell| Trial { cell, seed: 1 }))
    {
        let (expected, whole) = run(&trial);
        let mut replica = Replica::new(&trial, fastest(), None);
        for simd in Simd::available().into_iter().cycle() {
            replica = Replica::restore(&trial, simd, None, &replica.checkpoint()).unwrap();
            if let Some(fact) = run_a_little(&mut replica) {
                assert_eq!(fact, expected);
                break;
            }
        }
        assert_eq!(replica.curve(), whole.curve());
        assert!(replica.checkpoint() == whole.checkpoint());
    }
}

#[test]
fn a_budget_only_cuts_a_trial_short() {
    let trial = small_trial(Model::Bsc);
    let (reached, whole) = run(&trial);
    assert_eq!(run(&with_budget(&trial, reached.samples())).0, reached);
    for budget in [1, 11, 500, reached.samples() - 1] {
        let (fact, cut) = run(&with_budget(&trial, budget));
        assert_eq!((fact, cut.step()), (Fact::Survived { samples: budget }, budget / 11));
        assert!(whole.curve().starts_with(cut.curve()));

        let (fact, continued) = finish(Replica::restore(&trial, fastest(), None, &cut.checkpoint()).unwrap());
        assert_eq!((fact, continued.curve()), (reached, whole.curve()));
    }
}

#[test]
fn a_budget_already_passed_is_survived_at_once() {
    let trial = small_trial(Model::Bsc);
    let checkpoint = run(&with_budget(&trial, 500)).1.checkpoint();
    let mut replica = Replica::restore(&with_budget(&trial, 100), fastest(), None, &checkpoint).unwrap();
    assert_eq!(replica.run(&mut || false), Some(Fact::Survived { samples: 100 }));
}

#[test]
fn a_huge_learning_rate_diverges() {
    for model in MODELS {
        for (lr, resolution) in [(1e6, 0.01), (1e6, 1.0), (1e300, 0.01)] {
            let trial = Trial { cell: Cell { lr, resolution, ..small_trial(model).cell }, seed: 0 };
            let (fact, replica) = run(&trial);
            assert!(matches!(fact, Fact::Diverged { samples: 11..=110 }), "{trial}: {fact:?}");
            assert!(replica.curve().iter().all(|point| point.loss.is_finite()));
            assert_eq!(run(&with_budget(&trial, fact.samples())).0, fact);
            let just_short = fact.samples() - 1;
            assert_eq!(run(&with_budget(&trial, just_short)).0, Fact::Survived { samples: just_short });
        }
    }
}

#[test]
fn the_curve_falls_from_one_to_the_threshold() {
    let (fact, replica) = run(&small_trial(Model::Gaussian));
    let curve = replica.curve();
    let mean_loss = |from: usize| curve[from..from + 10].iter().map(|point| point.loss).sum::<f32>() / 10.0;
    assert!(curve.is_sorted_by(|a, b| a.samples < b.samples));
    assert!(curve.iter().all(|point| point.samples <= fact.samples()));
    assert!(mean_loss(0) > 0.8 && mean_loss(curve.len() - 10) < 0.5, "{curve:?}");
}

#[test]
fn foreign_and_damaged_checkpoints_are_refused() {
    let trial = small_trial(Model::Bsc);
    let good = run(&with_budget(&trial, 100)).1.checkpoint();
    let refusal = |trial: &Trial, bytes: &[u8]| Replica::restore(trial, fastest(), None, bytes).err();

    for other in [Trial { seed: 2, ..trial.clone() }, small_trial(Model::Gaussian)] {
        assert_eq!(refusal(&other, &good), Some(CheckpointError::OtherTrial));
    }
    for length in (0..100).chain([good.len() - 4, good.len() + 1, good.len() + 4]) {
        let mut bytes = good.clone();
        bytes.resize(length, 0);
        assert_eq!(refusal(&trial, &bytes), Some(CheckpointError::Malformed), "{length} bytes");
    }
    let overwritten = |offset: usize, patch: &[u8]| {
        let mut bytes = good.clone();
        bytes[offset..][..patch.len()].copy_from_slice(patch);
        refusal(&trial, &bytes)
    };
    let newer = NUMERICS + 1;
    assert_eq!(overwritten(4, &newer.to_le_bytes()), Some(CheckpointError::OtherNumerics(newer)));
    // The magic, the steps, and the three fields of a check's progress.
    for offset in [0, 40, 48, 56, 64] {
        assert_eq!(overwritten(offset, &[0xff; 8]), Some(CheckpointError::Malformed), "offset {offset}");
    }
}

#[test]
fn a_replica_can_move_between_threads() {
    let trial = small_trial(Model::Bsc);
    let replica = Replica::new(&trial, fastest(), None);
    assert_eq!(std::thread::spawn(|| finish(replica).0).join().unwrap(), run(&trial).0);
}

/// It has another number of threads at each step, and counts the helpers that it lends.
#[derive(Default)]
struct Shifts {
    steps: AtomicUsize,
    lent: AtomicUsize,
}

impl Crew for Shifts {
    fn threads(&self) -> usize {
        1 + self.steps.fetch_add(1, Relaxed) % 5
    }

    fn run(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        self.lent.fetch_add(helpers, Relaxed);
        std::thread::scope(|scope| (0..=helpers).for_each(|_| drop(scope.spawn(work))));
    }
}

#[test]
fn sharing_steps_between_threads_changes_no_bit() {
    for settings in ["model=bsc", "model=gaussian input_lr=0.0001", "latent_law={levels=3} activation=tanh"] {
        let trial = format!("seed=0 d=701 width=1100 batch=70 test_size=64 max_samples=700 {settings}")
            .parse()
            .unwrap();
        let (crew, mut shared) = (Shifts::default(), Replica::new(&trial, fastest(), None));
        shared.run_with(&crew, &mut || true);
        assert!(
            crew.lent.into_inner() == 20 && shared.checkpoint() == run(&trial).1.checkpoint(),
            "{settings}"
        );
    }
}
