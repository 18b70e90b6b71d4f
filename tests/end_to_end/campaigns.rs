//! Several campaigns on one coordinator, and what users can do to them.

use serde_json::json;

use crate::support::{ENDLESS, Lab, SMALL, STEADY, TRIVIAL, lasting_address, until};

#[test]
fn submit_can_wait_for_a_coordinator_that_is_yet_to_start() {
    let (lab, address) = (Lab::new(), lasting_address());
    let submit = format!("submit name=a {TRIVIAL} seeds=3 --coordinator {address}");
    let patient = lab.spawn(&format!("{submit} --give-up-after 1000"));
    for _ in 0..2 {
        lab.run(&submit).exited(1).says("cannot reach");
    }
    let coordinator = lab.coordinator_at(address, "");
    patient.finish().exited(0);
    assert_eq!(coordinator.status("a")["pending"], 3);
}

#[test]
fn pause_frees_the_threads_and_resume_continues_mid_trial() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let mut worker = coordinator.worker("");
    coordinator.ok(&format!("submit name=long {ENDLESS} seeds=1"));
    until("the trial to run", || lab.status("long")["running"] == 1);
    coordinator.ok("pause long");
    coordinator.ok(&format!("submit name=short {SMALL} --wait"));
    coordinator.ok(&format!("submit name=long {ENDLESS} seeds=1")).says("paused");
    assert_eq!(coordinator.status("long")["state"], "paused");
    coordinator.ok("resume long");
    worker.wait_for("continuing from a checkpoint");
}

#[test]
fn a_trial_stops_only_when_no_campaign_wants_it() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let _worker = coordinator.spawn("worker --threads 2");
    let mut waiting = coordinator.spawn(&format!("submit name=a {ENDLESS} seeds=1 --wait"));
    waiting.wait_for("already done");
    coordinator.ok(&format!("submit name=b {ENDLESS} seeds=1"));
    until("the trial to run", || coordinator.status("b")["running"] == 1);

    coordinator.ok("cancel a");
    waiting.finish().exited(1).says("cancelled");
    assert_eq!(
        (coordinator.status("b")["running"].as_u64(), coordinator.metric("leases_total")),
        (Some(1), 1)
    );
    coordinator.ok("cancel b");
    until("the trial to stop", || coordinator.status("b")["running"] == 0);

    coordinator.spawn("resume a").finish().exited(1).says("submit it again");
    coordinator.ok(&format!("submit name=a {ENDLESS} seeds=1"));
    until("the trial to run again", || coordinator.status("a")["running"] == 1);
}

#[test]
fn delete_keeps_outcomes_and_states_outlast_the_coordinator() {
    let lab = Lab::new();
    lab.ok(&format!("run name=a {TRIVIAL}"));
    lab.ok("delete a");
    assert_eq!(lab.status("")["campaigns"], json!([]));
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=11")).says("10 already done");
    coordinator.ok("pause a");
    drop(coordinator);
    assert_eq!(lab.coordinator("").status("a")["state"], "paused");
    assert_eq!(lab.ok(&format!("run name=a {TRIVIAL} seeds=11")).tally(), (1, 10));
}

#[test]
fn threads_are_shared_by_priority() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=high priority=3 {ENDLESS}"));
    coordinator.ok(&format!("submit name=low lr=0.002 {ENDLESS}"));
    let _worker = coordinator.spawn("worker --threads 4");
    until("four leases", || coordinator.metric("leases_total") == 4);
    assert_eq!(["high", "low"].map(|name| coordinator.status(name)["running"].clone()), [3, 1]);
}

#[test]
fn status_shows_workers_pace_and_what_fits_nobody() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok("submit name=huge d=100000 seeds=2");
    coordinator.ok(&format!("submit {STEADY} seeds=1000"));
    let _worker = coordinator.worker("--memory 64MiB");
    until("an estimate", || {
        coordinator.status("a")["seconds_left"].as_f64().is_some_and(|seconds| seconds > 0.0)
    });
    let status = coordinator.status("");
    assert!(status["campaigns"][0]["trials_per_second"].as_f64().unwrap() > 0.0);
    assert_eq!(
        (&status["campaigns"][1]["unfit"], &status["workers"][0]["memory"]),
        (&json!(2), &json!(64 << 20))
    );
    let table = coordinator.ok("status").stdout;
    assert!(
        table.contains("no worker has the memory for 2 trials of \"huge\"") && table.contains("64.0 MiB"),
        "{table}"
    );
}
