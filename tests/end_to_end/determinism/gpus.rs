//! The binary on the cards of a stand-in driver, which runs the committed PTX and has each kind of fault.

use std::{os::unix::fs::symlink, process::Command};

use nix::sys::signal::Signal;

use crate::support::{Coordinator, ENDLESS, Lab, Output, Process, TRIVIAL, undisturbed, until};

/// Steps that are just large enough for a GPU to be given them.
const SUITED: &str = "name=a d=128 width=256 latents=2 test_size=64";
/// Trials of a few such steps.
const BRIEF: &str = "delta=0.02 threshold=0.5 resolution=0.5 max_samples=640";
const ROWS: &str = "--trials --format csv";
const CONTINUING: &str = "continuing from a checkpoint";

/// The binary on a machine with these `cards`, where a toolkit has left a `libcuda.so` that is no driver.
fn with_cards(lab: &Lab, cards: &str, line: &str) -> Command {
    if symlink(latentsweep_stand_in::library(), lab.path("libcuda.so.1")).is_ok() {
        lab.write("stub.c", "int cuInit(int flags) { return 34; }");
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "stub.c", "-o", "libcuda.so"]).current_dir(lab.path(""));
        assert!(compiler.status().unwrap().success());
    }
    let mut command = lab.command(line);
    command.env("LD_LIBRARY_PATH", lab.path("")).env("STAND_IN_LOCK", lab.path("lock"));
    command.env("CUDA_VISIBLE_DEVICES", cards);
    command
}

/// A worker whose one thread is kept busy, since the stand-in's cards are far slower than a thread.
struct Site<'lab> {
    coordinator: Coordinator<'lab>,
    worker: Process,
}

impl<'lab> Site<'lab> {
    fn new(lab: &'lab Lab, cards: &str, settings: &str) -> Self {
        let coordinator = lab.coordinator("");
        coordinator.ok(&format!("submit name=busy {ENDLESS} seeds=1"));
        let line = format!("worker --threads 1 --drain 100 --coordinator {}", coordinator.url);
        let worker = Process::spawn(&mut with_cards(lab, cards, &line));
        until("the thread to be busy", || coordinator.status("busy")["running"] == 1);
        coordinator.ok(&format!("submit {settings}"));
        Self { coordinator, worker }
    }

    fn until_done(&self, count: u64) {
        until("trials to end on a card", || self.coordinator.status("a")["done"] == count);
    }

    /// Frees the thread for whatever is left. Gives the rows, each trial's device and the worker's log.
    fn finish(self, settings: &str) -> (String, Vec<String>, String) {
        self.coordinator.ok("cancel busy");
        let rows = self.coordinator.ok(&format!("submit {settings} --wait {ROWS}")).stdout;
        let devices = self.coordinator.ok(&format!("results a {ROWS} --timing")).column("device");
        (rows, devices, stopped(self.worker).stderr)
    }
}

/// The stand-in speaks up if a kernel strays, or if the process exits before it has released a card.
fn stopped(worker: Process) -> Output {
    let output = worker.stop(Signal::SIGTERM).exited(0);
    assert!(!output.stderr.contains("stand-in:"), "{}", output.stderr);
    output
}

#[test]
fn auto_says_nothing_where_no_card_is_visible_and_all_fails() {
    let lab = Lab::new();
    let run = |gpus| {
        Process::spawn(&mut with_cards(&lab, "", &format!("run {TRIVIAL} delta=0 seeds=1 --gpus {gpus}")))
    };
    run("all")
        .finish()
        .exited(2)
        .says("--gpus: no GPU was found: there is no NVIDIA driver, or it sees no card");
    assert_eq!(
        run("auto").finish().exited(0).stderr,
        "adhoc: 1 trial, 0 already done\nadhoc: 1 computed, 0 reused\n"
    );
}

#[test]
fn a_gpu_that_is_not_there_is_refused_before_anything_is_stored() {
    let lab = Lab::new();
    lab.run(&format!("run {TRIVIAL} --gpus 99")).exited(2).says("--gpus: there is no GPU 99");
    lab.run(&format!("run {TRIVIAL} --gpus 0-3")).exited(2).says("such as `0,1`");
    let mut worker = lab.command("worker --coordinator 127.0.0.1:1");
    Process::spawn(worker.env("LATENTSWEEP_GPUS", "99")).finish().exited(2).says("there is no GPU 99");
    assert_eq!(lab.files(), [""; 0]);
}

#[test]
fn an_unusable_driver_is_named() {
    for (variable, value, message) in [
        ("STAND_IN_VERSION", "11080", "supports CUDA 11.8, and 12.0 or later is needed; update the driver"),
        ("STAND_IN_INIT", "34", "a toolkit's stub"),
        ("STAND_IN_INIT", "803", "the NVIDIA driver reports an error: unknown error"),
    ] {
        let lab = Lab::new();
        let mut run = with_cards(&lab, "sound", &format!("run {TRIVIAL} seeds=1"));
        Process::spawn(run.env(variable, value)).finish().exited(0).says(message);
    }
}

#[test]
fn two_cards_give_the_rows_and_curves_of_a_cpu_and_are_released_before_the_exit() {
    let settings = format!("{SUITED} {BRIEF} model=bsc,gaussian lr=0.02,1e9 batch=8,64 seeds=1");
    let (lab, alone) = (Lab::new(), Lab::new());
    let site = Site::new(&lab, "lingering,lingering", &settings);
    site.until_done(2);
    let (rows, devices, log) = site.finish(&settings);
    let expected = alone.ok(&format!("run {settings} {ROWS} --gpus none"));
    assert_eq!(rows, expected.stdout);
    assert!(!log.contains("WARN"), "{log}");
    let curves = "results a --curves --format csv";
    assert_eq!(lab.ok(curves).stdout, alone.ok(curves).stdout);

    // A CPU runs the small steps, and decides the trials that diverge.
    for ((batch, status), device) in
        expected.column("batch").iter().zip(expected.column("status")).zip(devices)
    {
        assert_eq!(device, if batch == "8" || status == "diverged" { "cpu" } else { "lingering card" });
    }
}

#[test]
fn a_card_trains_an_axis_of_thresholds_as_separate_runs_would() {
    let cell = format!("{SUITED} delta=0.02 lr=0.02 resolution=0.5 max_samples=1280 seeds=1");
    let (lab, apart, settings) = (Lab::new(), Lab::new(), format!("{cell} threshold=0.9,0.5,0.001"));
    for threshold in ["0.9", "0.5", "0.001"] {
        apart.ok(&format!("run {cell} threshold={threshold}"));
    }
    let site = Site::new(&lab, "sound", &settings);
    site.until_done(3);
    let (rows, devices, _) = site.finish(&settings);
    let expected = apart.ok(&format!("run {settings} {ROWS}"));
    assert_eq!(expected.column("status"), ["reached", "reached", "exhausted"]);
    assert_eq!((rows, devices), (expected.stdout, vec!["sound card".into(); 3]));
}

#[test]
fn a_faulty_card_gives_one_message_and_costs_no_attempt() {
    let settings = format!("name=a d=100 {BRIEF} test_size=64 seeds=2");
    let expected = undisturbed(&settings);
    for (card, cause) in [("wrong", "differs from the CPU's"), ("lost", "an error"), ("full", "free memory")]
    {
        let lab = Lab::new();
        let mut site = Site::new(&lab, card, &settings);
        site.worker.wait_for(cause);
        assert!(!site.coordinator.process.log().contains("crashed"));
        let (rows, _, log) = site.finish(&settings);
        assert_eq!((rows, log.matches("WARN").count()), (expected.clone(), 1), "{log}");
    }
}

#[test]
fn a_card_that_was_busy_is_used_once_it_is_free() {
    let (lab, settings) = (Lab::new(), format!("{SUITED} {BRIEF} seeds=1"));
    lab.write("lock", "");
    let mut site = Site::new(&lab, "exclusive", &settings);
    site.worker.wait_for("another process has the card to itself");
    std::fs::remove_file(lab.path("lock")).unwrap();
    site.until_done(1);
    assert_eq!(site.finish(&settings).1, ["exclusive card"]);
}

#[test]
fn a_slow_card_gets_one_trial_and_gives_it_to_a_thread_that_is_idle() {
    let (lab, settings) = (Lab::new(), format!("{SUITED} delta=0.3 lr=0.0002 threshold=0.2 seeds=3"));
    let site = Site::new(&lab, "sound", &settings);
    until("the card to have a trial", || site.coordinator.metric("gpu_trials") == 1);
    let (rows, devices, _) = site.finish(&settings);
    assert_eq!((rows, devices), (undisturbed(&settings), vec!["cpu".into(); 3]));
}

#[test]
fn a_long_trial_moves_to_an_idle_card_and_back_with_the_same_row() {
    let settings = format!("{SUITED} delta=0.3 lr=0.00002 threshold=0.2 seeds=1");
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 1000");
    coordinator.ok(&format!("submit {settings}"));
    let first = coordinator.worker("--gpus none");
    until("the trial to run", || coordinator.status("a")["running"] == 1);

    // While the first worker is frozen, it cannot finish the trial before the card is there.
    first.signal(Signal::SIGSTOP);
    let line = format!("worker --drain 100 --coordinator {}", coordinator.url);
    let second = Process::spawn(&mut with_cards(&lab, "sound", &line));
    until("the card to be known", || coordinator.metric("worker_gpus") == 1);
    first.signal(Signal::SIGCONT);
    until("the trial to move", || second.log().contains(CONTINUING));
    assert!(coordinator.ok("status").stdout.contains("sound card"));

    until("the trial to end", || coordinator.status("a")["done"] == 1);
    assert_eq!(coordinator.rows("a"), undisturbed(&settings));
    assert_eq!(coordinator.ok(&format!("results a {ROWS} --timing")).column("device"), ["cpu"]);
    stopped(second);
}

/// Writes `own.toml`, whose trainer takes a card and fails in each trial unless `condition` holds.
fn write_trainer(lab: &Lab, condition: &str) {
    lab.write("trainer.sh", include_str!("../../fixtures/trainer.sh"));
    lab.write("hooks.sh", format!("begin() {{ {condition} || exit 1; }}\n"));
    let command = "[command]\nrun = ['/bin/sh', 'trainer.sh']\nfiles = ['*.sh']\ngpus = 1";
    lab.write("own.toml", format!("trainer = 'command'\nthreshold = 0.5\n{command}\n[params]\nd = 100\n"));
}

#[test]
fn a_program_gets_the_cards_of_an_old_driver_and_is_retried_on_the_card_that_works() {
    let lab = Lab::new();
    write_trainer(&lab, "[ $CUDA_VISIBLE_DEVICES = sound ]");
    let mut run = with_cards(&lab, "wrong,sound", &format!("run own.toml seeds=12 --threads 2 {ROWS}"));
    let output = Process::spawn(run.env("STAND_IN_VERSION", "11080")).finish().exited(0);
    assert_eq!(output.column("status"), ["reached"; 12]);
}

#[test]
fn our_idle_context_is_released_before_a_program_gets_the_card() {
    let lab = Lab::new();
    write_trainer(&lab, &format!("[ ! -e {} ]", lab.path("lock").display()));
    let coordinator = lab.coordinator("");
    let line = format!("worker --allow-commands --coordinator {}", coordinator.url);
    let worker = Process::spawn(&mut with_cards(&lab, "exclusive", &line));
    coordinator.ok(&format!("submit {SUITED} threshold=1e-9 max_samples=1e15 seeds=1"));
    until("the card to be opened", || lab.path("lock").exists());
    coordinator.ok("cancel a");
    assert_eq!(
        coordinator.ok(&format!("submit own.toml seeds=1 --wait {ROWS}")).column("status"),
        ["reached"]
    );
    stopped(worker);
}
