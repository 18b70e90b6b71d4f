//! `run` as a user meets it.

use std::{io::Read, process::Stdio};

use nix::sys::signal::Signal;

use crate::support::{ENDLESS, Lab, Process, SMALL, TRIVIAL, example, undisturbed, until};

#[test]
fn the_quick_example_shows_the_curve_flatten() {
    let lab = Lab::new();
    lab.write("quick.toml", example("quick.toml"));
    let means: Vec<f64> = lab
        .ok("run quick.toml --format csv")
        .column("mean")
        .iter()
        .map(|mean| mean.parse().unwrap())
        .collect();
    for curve in means.chunks(6) {
        let &[d30, _, _, d120, _, d480] = curve else { panic!("{means:?}") };
        assert!(d30 > 1.5 * d120 && (0.85..1.15).contains(&(d480 / d120)), "{curve:?}");
    }
}

#[test]
fn the_figure_2_example_has_both_panels() {
    let lab = Lab::new();
    lab.write("figure.toml", example("figure-2.toml"));
    assert!(
        lab.ok("plan figure.toml")
            .stdout
            .ends_with("figure-2: 22 cells, 110 trials, of which 100 are distinct\n")
    );
}

#[test]
fn it_prints_what_results_would_and_leaves_one_file() {
    let lab = Lab::new();
    for options in ["", "--format csv", "--format json --trials"] {
        assert_eq!(
            lab.ok(&format!("run {SMALL} {options}")).stdout,
            lab.ok(&format!("results adhoc {options}")).stdout
        );
    }
    assert_eq!(lab.files(), ["latentsweep.db", "latentsweep.db.lock"]);
    let timed = lab.ok("results adhoc --trials --timing --format csv");
    assert!(timed.column("version").contains(&env!("CARGO_PKG_VERSION").into()));
    assert_eq!(timed.column("device"), ["cpu"; 8]);
}

#[test]
fn a_store_may_have_any_path() {
    let lab = Lab::new();
    let store = "new/a?b#c%41+δ.db";
    lab.ok(&format!("run {TRIVIAL} --store {store}"));
    assert!(lab.path(store).is_file());
    assert_eq!(lab.status(&format!("adhoc --store {store}"))["done"], 10);
}

#[test]
fn nothing_can_be_taken_from_the_store_while_it_runs() {
    let lab = Lab::new();
    let mut run = lab.spawn(&format!("run {ENDLESS} seeds=3 --threads 2"));
    run.wait_for("already done");
    until("two running trials", || lab.status("adhoc")["running"] == 2);
    let mut statuses = lab.ok("results adhoc --trials --format csv").column("status");
    statuses.sort();
    assert_eq!(statuses, ["pending", "running", "running"]);
    for change in ["delete adhoc", "gc", "run d=30 --force"] {
        lab.run(change).exited(1).says("wait for the `run` to end");
    }
    run.stop(Signal::SIGKILL);
    assert_eq!(lab.status("adhoc")["pending"], 3);
}

#[test]
fn ctrl_c_stops_it_and_the_same_command_continues_mid_trial() {
    let lab = Lab::new();
    let line = format!("run {ENDLESS} seeds=1");
    let mut run = lab.spawn(&line);
    run.wait_for("already done");
    until("a running trial", || lab.status("adhoc")["running"] == 1);
    let stopped = run.stop(Signal::SIGINT).exited(130).says("the same command resumes");
    assert_eq!((stopped.tally(), stopped.stdout.as_str()), ((0, 0), ""));

    let mut resumed = Process::spawn(lab.command(&line).env("RUST_LOG", "info"));
    assert!(resumed.wait_for("continuing from a checkpoint").contains("step="));
}

#[test]
fn its_private_port_lets_nobody_else_in() {
    let lab = Lab::new();
    let mut run = Process::spawn(lab.command(&format!("run {ENDLESS}")).env("RUST_LOG", "info"));
    let url = run.wait_for("coordinator=");
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    for command in ["status", "worker", "cancel adhoc"] {
        lab.run(&format!("{command} --coordinator {url}")).exited(1).says("another token");
    }
}

#[test]
fn with_listen_another_worker_joins() {
    let lab = Lab::new();
    // Its own worker has no room for these trials, so the other must do them all.
    let mut run = lab.spawn(&format!("run {SMALL} --memory 1kB --listen 127.0.0.1:0 --trials --format csv"));
    let url = run.wait_for("listening on ");
    run.wait_for("no worker has the memory");
    lab.ok(&format!("worker --coordinator {url} --exit-when-idle 0"));
    assert_eq!(run.finish().exited(0).stdout, undisturbed(SMALL));
}

#[test]
fn it_ends_when_the_rest_does_not_fit_in_memory() {
    let lab = Lab::new();
    lab.run("run d=3,30000 max_samples=1 seeds=2 --memory 20MB")
        .exited(1)
        .says("no worker has the memory for 2 trials");
    assert_eq!(lab.status("adhoc")["done"], 2);
}

#[test]
#[cfg(target_os = "linux")]
fn under_a_ulimit_the_small_trials_run_and_the_large_one_is_named() {
    for limit in ["-v", "-d"] {
        let lab = Lab::new();
        let line = "run d=3,268000 max_samples=1 test_size=1 seeds=1 --threads 2";
        let mut command = lab.command_within("", &format!("ulimit {limit} 2000000; exec \"$@\""), line);
        // Each of tokio's threads maps memory too, and there would be one for every core.
        let output = Process::spawn(command.env("TOKIO_WORKER_THREADS", "2")).finish();
        output.exited(1).says("no worker has the memory for 1 trial");
        assert_eq!(lab.status("adhoc")["done"], 1);
    }
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let lab = Lab::new();
    lab.ok(&format!("run {TRIVIAL} seeds=5000"));
    let mut results =
        lab.command("results adhoc --trials").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    results.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = results.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}
