//! Holds a card to the engine's bits. The tests run this on the stand-in driver, and `bench/gpu` on a real card.

use std::collections::BTreeMap;

use latentsweep_common::{Fact, Trial};
use latentsweep_cuda::{Card, Ending, Replica, ReplicaId};
use latentsweep_engine::{self as engine, Simd};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// Every kind of setting, with sizes on both sides of each edge in the kernels.
const CHOICES: [&[&str]; 12] = [
    &["model=bsc", "model=bsc", "model=gaussian", "model=uniform", "model=rademacher"],
    &["d=3", "d=17", "d=64", "d=65", "d=131", "d=200"],
    &["width=1", "width=30", "width=64", "width=65", "width=256", "width=257", "width=300"],
    &["batch=1", "batch=6", "batch=17", "batch=64", "batch=64", "batch=65", "batch=135"],
    &["latents=1", "latents=2", "latents=3", "latents=2 sizes={per_cluster=[1,5]}", "latents=11"],
    &[
        "delta=0",
        "delta=0.03",
        "delta=0.2",
        "delta=0.5",
        "delta=0.9",
        "delta=1",
        "v_sum=2.5",
        "delta=0.1 informative=1",
        "mean={spread=[-0.9,0.7]}",
        "mean={per_cluster=[0.9,-0.8]}",
        "mean=1.5 variance={spread=[0,0.4]}",
    ],
    &["target=parity", "target=majority", "target=staircase normalise=true", "target=0.3+s1"],
    &[
        "activation=relu",
        "activation=relu",
        "activation=relu",
        "activation=relu",
        "activation=tanh",
        "activation=exp8",
        "activation={poly=[0.5,1,-0.1]}",
        "activation={hermite=3}",
    ],
    &["init=uniform", "init=gaussian", "init=constant"],
    &["lr=0.0005", "lr=0.005", "lr=0.02"],
    &["test_size=1", "test_size=37", "test_size=64", "test_size=100", "test_size=200"],
    &[
        "threshold=0.01 resolution=1",
        "threshold=0.6 resolution=0.5",
        "threshold=0.9 resolution=0",
        "threshold=1.3",
    ],
];

/// `count` valid trials of a few steps each, drawn from `seed`.
pub(crate) fn spread_of_trials(seed: u64, count: usize) -> Vec<Trial> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let drawn = std::iter::repeat_with(|| {
        let settings = CHOICES.map(|choices| choices.choose(&mut random).copied().unwrap_or_default());
        let seed = random.random::<u64>() >> 1;
        let mut trial: Trial = format!("seed={seed} {}", settings.join(" ")).parse().ok()?;
        trial.cell.max_samples = random.random_range(1..10 * trial.cell.batch as u64);
        Some(trial)
    });
    drawn.flatten().take(count).collect()
}

pub(crate) fn simd() -> Simd {
    Simd::fastest()
}

/// Trains `trials` with at most `places` of them on the card, so that their ages differ, and holds each to the
/// engine. Gives their endings, in the order in which they came.
pub(crate) fn train_side_by_side(card: &mut Card, trials: &[Trial], places: usize) -> Vec<Ending> {
    let (mut waiting, mut running, mut endings) = (trials.iter(), BTreeMap::new(), Vec::new());
    while endings.len() < trials.len() {
        for trial in waiting.by_ref().take(places - running.len()) {
            running.insert(card.join(Replica::new(trial)).expect("the card has room"), trial);
        }
        for (id, ending) in card.turn().expect("the card is sound") {
            assert_ends_as_on_a_cpu(card, id, ending, running.remove(&id).expect("a replica ends once"));
            card.leave(id);
            endings.push(ending);
        }
    }
    endings
}

/// Trains `trial` for a turn on the card and for a few steps or slices on the CPU, over and over, with only a
/// checkpoint passing between them. Holds the end to the engine's, and gives the count of moves.
pub(crate) fn train_to_and_fro(card: &mut Card, trial: &Trial) -> usize {
    let mut replica = Replica::new(trial);
    for visit in 0.. {
        let id = card.join(replica).expect("the card has room");
        if let Some((_, ending)) = card.turn().expect("the card is sound").pop() {
            assert_ends_as_on_a_cpu(card, id, ending, trial);
            card.leave(id);
            return 2 * visit;
        }
        let checkpoint = card.checkpoint(id).expect("the card is sound");
        card.leave(id);

        let mut on_cpu = engine::Replica::restore(trial, simd(), None, &checkpoint).expect("a CPU takes it");
        let mut allowed = 0..1 + visit % 4;
        if let Some(fact) = on_cpu.run(&mut || allowed.next().is_some()) {
            assert_same_end(trial, fact, &on_cpu.checkpoint());
            return 2 * visit + 1;
        }
        replica = Replica::restore(trial, &on_cpu.checkpoint()).expect("a card takes it");
    }
    unreachable!("every budget ends")
}

fn assert_ends_as_on_a_cpu(card: &mut Card, id: ReplicaId, ending: Ending, trial: &Trial) {
    match ending {
        Ending::Found(fact) => assert_same_end(trial, fact, &card.checkpoint(id).expect("the card is sound")),
        // The loss that is not finite may be that of a test after the budget's last step, so go one further.
        Ending::NeedsCpu => {
            let mut longer = trial.clone();
            longer.cell.max_samples = (card.step(id) + 2) * trial.cell.batch as u64;
            let mut on_cpu = engine::Replica::new(&longer, simd(), None);
            let fact = on_cpu.run(&mut || true);
            assert!(
                matches!(fact, Some(Fact::Diverged { .. })),
                "{trial} was handed back, but gives {fact:?}"
            );
            assert!(on_cpu.curve().starts_with(card.curve(id)), "the curve of {trial}");
        }
    }
}

/// Compares the fact, the curve and every bit of every parameter with those of a run on the CPU alone.
fn assert_same_end(trial: &Trial, fact: Fact, checkpoint: &[u8]) {
    let mut on_cpu = engine::Replica::new(trial, simd(), None);
    assert_eq!(Some(fact), on_cpu.run(&mut || true), "{trial}");
    let [found, expected] =
        [checkpoint, &on_cpu.checkpoint()].map(|bytes| Replica::restore(trial, bytes).expect("it is sound"));
    assert_eq!((found.logbook.steps(), found.logbook.curve()), (on_cpu.step(), on_cpu.curve()), "{trial}");
    assert!(found.network() == expected.network(), "the parameters of {trial}");
}
