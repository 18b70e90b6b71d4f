//! Commands on workers that share nothing with the user but the coordinator.

use nix::sys::signal::Signal;

use super::{ROWS, lab_with, lines_of};
use crate::support::{Lab, Process, lasting_address, until};

/// A worker in a folder of its own.
fn worker(url: &str, options: &str) -> (Process, Lab) {
    let lab = Lab::new();
    (lab.spawn(&format!("worker --threads 1 --coordinator {url} {options}")), lab)
}

#[test]
fn two_workers_finish_through_a_killed_worker_and_a_killed_coordinator() {
    let hooks = "begin() { echo >>$lab/started; }\nstep() { while [ -e $lab/hold ] && [ $samples -gt 50 ]; do sleep 0.05; done; }";
    let lab = lab_with(hooks, "");
    let undisturbed = lab.ok(&format!("run own.toml seeds=4 --store alone.db {ROWS}")).stdout;
    lab.write("hold", "");
    let (address, options) = (lasting_address(), "--lease 2");
    let first = lab.coordinator_at(address, options);
    first.ok("submit own.toml seeds=4");
    let [(doomed, _doomed_lab), _survivor] = [(); 2].map(|()| worker(&first.url, "--allow-commands"));
    lines_of(&lab, "started", 8 + 2);
    doomed.stop(Signal::SIGKILL);
    first.process.stop(Signal::SIGKILL);
    std::fs::remove_file(lab.path("hold")).unwrap();

    let second = lab.coordinator_at(address, options);
    let _newcomer = worker(&second.url, "--allow-commands");
    assert_eq!(second.ok(&format!("submit own.toml seeds=4 --wait {ROWS}")).stdout, undisturbed);
}

#[test]
fn a_preempted_trial_continues_on_another_worker() {
    let hooks = "begin() { echo $samples >>$lab/starts; }\nstep() { [ ! -e $lab/slow ] || { echo >>$lab/steps; sleep 0.2; }; }";
    let lab = lab_with(hooks, "");
    let curves = "--curves --format csv";
    let undisturbed = lab.ok(&format!("run own.toml d=4000 seeds=1 --store alone.db {curves}")).stdout;
    lab.write("slow", "");
    let coordinator = lab.coordinator("");
    coordinator.ok("submit own.toml d=4000 seeds=1");
    let (first, _first_lab) = worker(&coordinator.url, "--allow-commands --drain 60");
    lines_of(&lab, "steps", 3);
    first.stop(Signal::SIGTERM).exited(0);
    std::fs::remove_file(lab.path("slow")).unwrap();

    let _second = worker(&coordinator.url, "--allow-commands");
    assert_eq!(
        coordinator.ok(&format!("submit own.toml d=4000 seeds=1 --wait {curves}")).stdout,
        undisturbed
    );
    assert!(lines_of(&lab, "starts", 3)[2].parse::<u64>().unwrap() >= 30);
}

#[test]
fn a_worker_without_the_flag_executes_nothing() {
    let lab = lab_with("touch $lab/ran", "");
    let coordinator = lab.coordinator("");
    let _worker = worker(&coordinator.url, "");
    coordinator.ok("submit own.toml");
    coordinator.ok(&format!("submit name=other {} --wait", crate::support::TRIVIAL));
    until("status to name the flag", || coordinator.ok("status own").stdout.contains("--allow-commands"));
    assert!(!lab.path("ran").exists());
}

#[test]
fn a_worker_whose_coordinator_has_no_token_executes_nothing() {
    let lab = lab_with("touch $lab/ran", "");
    let coordinator = lab.open_coordinator("");
    coordinator.ok("submit own.toml");
    let (with_token, _its_lab) = worker(&coordinator.url, "--allow-commands");
    for worker in [with_token, coordinator.worker("--allow-commands --insecure")] {
        worker.finish().exited(1).says("refuses calls without its token");
    }
    assert!(!lab.path("ran").exists());
    assert_eq!(coordinator.status("own")["failed"], 0);
}

#[test]
fn run_executes_only_the_command_of_its_own_file() {
    let lab = lab_with("begin() { echo >>$lab/started; sleep 1000; }", "");
    let mut run = lab.spawn("run own.toml --threads 1 --listen 127.0.0.1:0");
    let url = run.wait_for("listening on ");
    lines_of(&lab, "started", 1);
    let stranger = lab_with("touch $lab/ran", "");
    stranger.ok(&format!("submit own.toml --coordinator {url}"));
    run.finish().exited(1).says("only its own file's command");
    assert!(!stranger.path("ran").exists());
}
