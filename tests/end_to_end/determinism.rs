//! The same campaign gives the same bytes, however it is run.

mod gpus;

use latentsweep_engine::Simd;
use nix::sys::signal::Signal;

use crate::support::{Lab, Process, SMALL, undisturbed, until};

#[test]
fn threads_do_not_matter() {
    let one = undisturbed(&format!("{SMALL} --threads 1"));
    assert_eq!(one.matches(",reached,").count(), 8);
    assert_eq!(undisturbed(&format!("{SMALL} --threads 2")), one);
}

#[test]
fn the_instruction_set_does_not_matter() {
    let expected = undisturbed(SMALL);
    for simd in Simd::available() {
        let lab = Lab::new();
        let mut command = lab.command(&format!("run {SMALL} --trials --format csv"));
        command.env("LATENTSWEEP_SIMD", simd.to_string()).env("RUST_LOG", "info");
        let output = Process::spawn(&mut command).finish().exited(0).says(&format!("simd=\"{simd}\""));
        assert_eq!(output.stdout, expected, "{simd}");
    }
}

#[test]
fn three_worker_processes_give_the_rows_of_a_local_run() {
    let settings = format!("{} seeds=12", SMALL.replace("seeds=2", "name=a"));
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let _workers = [(); 3].map(|()| coordinator.worker(""));
    until("three workers", || coordinator.status("")["workers"].as_array().unwrap().len() == 3);
    assert_eq!(coordinator.ok(&format!("submit {settings} --wait")).tally(), (48, 0));
    assert_eq!(coordinator.rows("a"), undisturbed(&settings));
    assert_eq!(lab.ok("results a --trials --format csv").stdout, coordinator.rows("a"));
}

#[test]
fn a_run_that_is_killed_resumes_to_the_same_rows() {
    let settings = "d=60 delta=0.1 width=128 lr=0.005 seeds=60 --threads 1";
    let lab = Lab::new();
    let mut run = lab.spawn(&format!("run {settings} --checkpoint-interval 0"));
    run.wait_for("already done");
    until("a first outcome", || lab.status("adhoc")["done"] != 0);
    assert_eq!(run.stop(Signal::SIGKILL).code, None);

    let resumed = lab.ok(&format!("run {settings} --trials --format csv"));
    let (computed, reused) = resumed.tally();
    assert!(computed > 0 && reused > 0, "{computed} computed, {reused} reused");
    assert_eq!(resumed.stdout, undisturbed(settings));
}
