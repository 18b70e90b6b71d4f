//! The real executors, with the committed PTX on the stand-in driver's cards.

use std::{sync::Arc, time::Duration};

use latentsweep_common::{CurvePoint, Fact, Trial};
use latentsweep_engine::Simd;
use latentsweep_proto::Connector;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use tokio::task::JoinSet;

use super::*;
use crate::{
    checkpoints::Snapshot,
    downloads::Downloads,
    executors::{Signals, cpu::Cpu},
    gpus::describe,
    threads::Threads,
};

const SMALL: &str = "seed=1 d=12 width=20 batch=8 latents=2 delta=0.05 test_size=64";
const ENDLESS: &str = "threshold=1e-9 max_samples=1000000000000";

/// Both executors of a worker that has one card.
struct Machine {
    cpu: Cpu,
    cuda: Cuda,
    device: Device,
}

/// A task in progress.
struct Run {
    signals: Arc<Signals>,
    ending: tokio::task::JoinHandle<(Ended, Option<Snapshot>)>,
}

impl Machine {
    fn new(kind: &str) -> Arc<Self> {
        latentsweep_stand_in::load();
        let mut devices = latentsweep_cuda::devices().unwrap().into_iter();
        let device = devices.find(|device| device.name == format!("{kind} card")).unwrap();
        let cpu = Cpu { simd: Simd::choose(None).unwrap(), threads: Threads::start(1).unwrap().into() };
        Arc::new(Self { cpu, cuda: Cuda::start(vec![device.clone()]).unwrap(), device })
    }

    fn start(self: &Arc<Self>, on: ExecutorKind, trial: &Trial, resume: Option<Snapshot>) -> Run {
        let downloads = Arc::new(Downloads::new(Connector::new("localhost", None, None).unwrap(), 0));
        let (machine, signals) = (Arc::clone(self), Arc::new(Signals::new(Duration::ZERO)));
        let (task, mut snapshots) =
            Task::new(trial.clone(), vec![0], resume, downloads, Arc::clone(&signals));
        let ending = tokio::spawn(async move {
            let executor: &dyn Executor = if on == ExecutorKind::Cpu { &machine.cpu } else { &machine.cuda };
            let ended = executor.run(task).await;
            (ended, std::iter::from_fn(|| snapshots.try_recv().ok()).last())
        });
        Run { signals, ending }
    }

    fn offered(&self) -> latentsweep_common::Device {
        let mut capacity = Capacity { gpus: vec![describe(&self.device)], ..Capacity::default() };
        capacity.gpus[0].executors.push(ExecutorKind::Command);
        self.cuda.offer(&mut capacity);
        capacity.gpus.remove(0)
    }
}

impl Run {
    async fn end(self) -> (Ended, Option<Snapshot>) {
        self.ending.await.unwrap()
    }

    async fn has_trained(&self) {
        while self.signals.progress().is_none_or(|progress| progress < 3) && !self.ending.is_finished() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

fn trial(text: &str) -> Trial {
    text.parse().unwrap()
}

fn with_budget(trial: &Trial, max_samples: u64) -> Trial {
    let mut trial = trial.clone();
    trial.cell.max_samples = max_samples;
    trial
}

/// What the engine alone finds, and its state at the end.
fn undisturbed(trial: &Trial) -> (Fact, Vec<CurvePoint>, Vec<u8>) {
    let mut replica = latentsweep_engine::Replica::new(trial, Simd::choose(None).unwrap(), None);
    (replica.run(&mut || true).unwrap(), replica.curve().to_vec(), replica.checkpoint())
}

fn random_trial(random: &mut ChaCha8Rng) -> Trial {
    let choices: [&[&str]; 9] = [
        &["model=bsc", "model=bsc", "model=gaussian", "model=uniform", "model=rademacher"],
        &["d=6", "d=23", "d=70 informative=9", "d=30 sizes={per_cluster=[1,3]}"],
        &["delta=0.02", "delta=0.1", "mean={spread=[0.7,1]}"],
        &["width=3", "width=40", "width=130"],
        &["batch=1", "batch=11", "batch=70"],
        &["activation=relu", "activation=relu init=gaussian", "activation=tanh"],
        &["target=parity", "target=s1", "target=majority"],
        &["lr=0.003 resolution=0.3", "lr=0.03 resolution=0.1"],
        &["test_size=30 threshold=0.5", "test_size=150 threshold=0.1"],
    ];
    let settings = choices.map(|options| *options.choose(random).unwrap()).join(" ");
    let trial = trial(&format!("seed={} latents=2 {settings}", random.random::<u16>()));
    with_budget(&trial, 60 * trial.cell.batch as u64)
}

/// Trains under a growing budget, on the card and the CPU in turn, and returns how often the trial moved.
async fn train_to_and_fro(machine: Arc<Machine>, trial: Trial, mut random: ChaCha8Rng) -> usize {
    let (mut on_card, mut budget, mut resume) = (random.random::<bool>(), 0, None);
    for moves in 0.. {
        budget = trial.cell.max_samples.min(budget + random.random_range(1..25) * trial.cell.batch as u64);
        let leg = with_budget(&trial, budget);
        let executor = if on_card { ExecutorKind::Cuda } else { ExecutorKind::Cpu };
        let (ended, snapshot) = machine.start(executor, &leg, resume.take()).end().await;
        let Ended::Finished { fact, curve, .. } = ended else { panic!("`{leg}` did not finish") };
        let (true_fact, true_curve, true_state) = undisturbed(&leg);
        assert_eq!((fact, curve), (true_fact, true_curve), "{leg}");
        assert!(fact.is_final() || snapshot.as_ref().unwrap().state == true_state, "{leg}");
        if fact.is_final() || budget == trial.cell.max_samples {
            return moves;
        }
        (on_card, resume) = (!on_card, snapshot);
    }
    unreachable!()
}

#[tokio::test]
async fn trials_that_join_leave_and_move_have_the_engines_bits() {
    let machine = Machine::new("sound");
    let mut trials = JoinSet::new();
    for seed in 0..16 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        trials.spawn(train_to_and_fro(Arc::clone(&machine), random_trial(&mut random), random));
    }
    let moves: usize = trials.join_all().await.into_iter().sum();
    assert!(moves >= 32, "only {moves} moves");
    assert_eq!(machine.offered().fault, None);
}

#[tokio::test]
async fn a_trial_that_is_suspended_on_either_side_continues_on_the_other() {
    let (machine, endless) = (Machine::new("sound"), trial(&format!("{SMALL} {ENDLESS}")));
    for (first, second) in [(ExecutorKind::Cuda, ExecutorKind::Cpu), (ExecutorKind::Cpu, ExecutorKind::Cuda)]
    {
        let run = machine.start(first, &endless, None);
        run.has_trained().await;
        run.signals.suspend();
        let (Ended::Stopped, Some(snapshot)) = run.end().await else { panic!("nothing was saved") };
        let rest = with_budget(&endless, (snapshot.step + 20) * 8);
        let (_, last) = machine.start(second, &rest, Some(snapshot)).end().await;
        assert!(last.unwrap().state == undisturbed(&rest).2);
    }
}

#[tokio::test]
async fn the_cpu_is_left_infinities_unknown_keys_and_what_is_too_large() {
    let machine = Machine::new("sound");
    for settings in [&format!("{SMALL} lr=1e6"), "seed=0 trainer=layerwise", "seed=0 d=100000 width=2680"] {
        let (ended, snapshot) = machine.start(ExecutorKind::Cuda, &trial(settings), None).end().await;
        assert!(matches!(ended, Ended::Declined) && snapshot.is_none(), "{settings}");
    }
    assert!(machine.offered().runs(ExecutorKind::Cuda));
}

#[tokio::test]
async fn a_damaged_checkpoint_is_refused() {
    let snapshot = Snapshot { step: 1, time: Duration::ZERO, state: vec![0; 200] };
    let run = Machine::new("sound").start(ExecutorKind::Cuda, &trial(SMALL), Some(snapshot));
    assert!(matches!(run.end().await.0, Ended::BadCheckpoint));
}

#[tokio::test]
async fn a_card_offers_no_more_slots_than_its_memory_holds() {
    let (machine, endless) = (
        Machine::new("small"),
        trial(&format!("seed=0 model=uniform d=700 width=1 batch=1 test_size=1 {ENDLESS}")),
    );
    let runs = [(); 2].map(|()| machine.start(ExecutorKind::Cuda, &endless, None));
    for run in &runs {
        run.has_trained().await;
    }
    assert_eq!(machine.offered().size.slots, 2);
    assert!(matches!(machine.start(ExecutorKind::Cuda, &endless, None).end().await.0, Ended::Stopped));
    for run in runs {
        run.signals.abandon();
        assert!(matches!(run.end().await, (Ended::Stopped, None)));
    }
    assert_eq!((machine.offered().size.slots, machine.offered().fault), (40, None));
}

#[tokio::test]
async fn a_card_that_fails_hands_its_trials_back_and_is_denied_to_programs_only_if_it_is_broken() {
    for (kind, message, serves_programs) in [
        ("wrong", "differs from the CPU's", false),
        ("lost", "an error", false),
        ("old", "capability 6.0", true),
    ] {
        let (machine, endless) = (Machine::new(kind), trial(&format!("seed=0 d=100 batch=1 {ENDLESS}")));
        for _ in 0..2 {
            let (ended, _) = machine.start(ExecutorKind::Cuda, &endless, None).end().await;
            assert!(matches!(ended, Ended::Stopped));
        }
        let offered = machine.offered();
        assert_eq!(
            (offered.runs(ExecutorKind::Cuda), offered.runs(ExecutorKind::Command)),
            (false, serves_programs)
        );
        assert!(offered.fault.unwrap().contains(message), "{kind}");
    }
}
