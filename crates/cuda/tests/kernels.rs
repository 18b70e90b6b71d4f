//! The committed PTX, run by the stand-in driver under the real `Card`.

mod support;

use latentsweep_common::{Fact, Trial};
use latentsweep_cuda::{Card, CardError, Device, Ending, Replica, device_bytes, devices};
use latentsweep_engine as engine;

use self::support::{simd, spread_of_trials, train_side_by_side, train_to_and_fro};

const SMALL: &str = "seed=1 d=12 width=20 batch=8 latents=2 delta=0.05";

fn device(kind: &str) -> Device {
    latentsweep_stand_in::load();
    let devices = devices().expect("the stand-in has cards");
    devices.into_iter().find(|device| device.name == format!("{kind} card")).expect("it has this kind")
}

fn open(kind: &str) -> Card {
    device(kind).open().expect("the card passes the known-answer test")
}

fn trial(text: &str) -> Trial {
    text.parse().expect("the trial is valid")
}

#[test]
fn a_spread_of_settings_has_the_engines_bits() {
    let endings = train_side_by_side(&mut open("sound"), &spread_of_trials(1, 100), 5);
    let count = |kind: fn(&Ending) -> bool| endings.iter().filter(|ending| kind(ending)).count();
    assert!(count(|ending| matches!(ending, Ending::Found(Fact::Reached { .. }))) >= 5, "{endings:?}");
    assert!(count(|ending| matches!(ending, Ending::Found(Fact::Survived { .. }))) >= 20, "{endings:?}");
}

#[test]
fn the_papers_network_has_the_engines_bits_and_runs_nothing_that_the_known_answer_test_does_not() {
    let mut card = open("sound");
    let tested = latentsweep_stand_in::lines_run();
    let cells = ["d=300", "d=90", "d=150 delta=0.05", "d=300 model=gaussian", "d=90 model=gaussian"];
    let trials = cells.map(|cell| trial(&format!("seed=4 {cell} max_samples=128 resolution=1")));
    let endings = train_side_by_side(&mut card, &trials, 2);
    assert_eq!(endings, [Ending::Found(Fact::Survived { samples: 128 }); 5]);
    let mut run = latentsweep_stand_in::lines_run();
    assert!(run.len() > 4000);
    run.retain(|line| !tested.contains(line));
    assert_eq!(run, [0; 0], "these lines of the PTX are untested");
}

#[test]
fn work_beyond_one_job_or_one_turn_has_the_engines_bits() {
    let trials = [
        format!("{SMALL} lr=0.001 resolution=1 test_size=10 max_samples=2500"),
        format!("{SMALL} threshold=5 test_size=40001"),
        "seed=1 d=2 latents=2 width=2 batch=4200 test_size=1 threshold=1e-9 max_samples=8400".into(),
        "seed=1 d=2 latents=2 width=2 batch=4200 test_size=1 threshold=1e-9 max_samples=4200 model=uniform"
            .into(),
    ];
    let endings = train_side_by_side(&mut open("sound"), &trials.map(|text| trial(&text)), 4);
    assert!(!endings.contains(&Ending::NeedsCpu));
}

#[test]
fn a_trial_that_moves_between_card_and_cpu_ends_as_if_it_had_stayed() {
    let mut card = open("sound");
    for settings in
        ["test_size=100", "test_size=200 model=gaussian", "test_size=128 activation=tanh target=s1"]
    {
        let trial =
            trial(&format!("{SMALL} lr=0.02 resolution=0.2 threshold=0.1 max_samples=1500 {settings}"));
        assert!(train_to_and_fro(&mut card, &trial) >= 6, "{trial}");
    }
}

#[test]
fn a_checkpoint_from_the_middle_of_a_check_is_taken_up_on_either_side() {
    let trial = trial(&format!("{SMALL} threshold=5 test_size=40001"));
    assert_eq!(train_to_and_fro(&mut open("sound"), &trial), 2);

    let trial = self::trial(&format!("{SMALL} threshold=5 test_size=128"));
    let mut on_cpu = engine::Replica::new(&trial, simd(), None);
    let mut step_and_first_slice = 0..2;
    assert_eq!(on_cpu.run(&mut || step_and_first_slice.next().is_some()), None);
    let mut card = open("sound");
    let id = card.join(Replica::restore(&trial, &on_cpu.checkpoint()).unwrap()).unwrap();
    assert_eq!(card.turn().unwrap(), [(id, Ending::Found(on_cpu.run(&mut || true).unwrap()))]);
    assert_eq!(card.progress(id), 1);
}

#[test]
fn a_diverging_trial_is_handed_back_and_its_neighbour_goes_on() {
    let settings = ["lr=1000", "lr=1000 model=gaussian", "lr=0.001 max_samples=400"];
    let trials = settings.map(|settings| trial(&format!("{SMALL} test_size=10 resolution=1 {settings}")));
    let endings = train_side_by_side(&mut open("sound"), &trials, 3);
    assert_eq!(endings, [Ending::NeedsCpu, Ending::NeedsCpu, Ending::Found(Fact::Survived { samples: 400 })]);
}

#[test]
fn a_full_card_refuses_a_replica_until_another_leaves() {
    let (trial, mut card) = (trial("seed=0 model=uniform d=700 width=1 batch=1 test_size=1"), open("small"));
    let [first, _] = [(); 2].map(|()| card.join(Replica::new(&trial)).unwrap());
    assert_eq!(card.join(Replica::new(&trial)), Err(CardError::Full));
    assert_eq!(card.free_bytes(), (60 << 20) - 2 * device_bytes(&trial.cell));
    card.leave(first);
    assert_ne!(card.join(Replica::new(&trial)).unwrap(), first);
    assert_eq!(card.turn(), Ok(vec![]));
}

#[test]
fn another_trainer_is_declined() {
    let replica = Replica::new(&trial("seed=0 trainer=layerwise d=12 width=5"));
    assert_eq!(open("sound").join(replica), Err(CardError::Declined("trainer")));
}

#[test]
fn one_wrong_bit_fails_the_known_answer_test() {
    assert!(matches!(device("wrong").open(), Err(CardError::WrongBits(_))));
}

#[test]
fn a_lost_card_says_so() {
    let mut card = open("lost");
    let id = card.join(Replica::new(&trial("seed=0 d=100 batch=1"))).unwrap();
    let error = (0..4).find_map(|_| card.turn().err()).unwrap();
    assert_eq!(error.to_string(), "the NVIDIA driver reports an error: unspecified launch failure");
    assert_eq!(card.checkpoint(id), Err(error));
}
