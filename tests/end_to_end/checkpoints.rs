//! A trial continues from its checkpoint, to the row that it would have had anyway.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use sqlx::{Connection, SqliteConnection};

use crate::support::{ENDLESS, Lab, undisturbed, until};

/// One trial of a few seconds, which reaches its threshold.
const LONG: &str = "name=a d=150 delta=0.15 width=1000 test_size=1024 seeds=1";
const CONTINUING: &str = "continuing from a checkpoint";

fn query(lab: &Lab, sql: &'static str) -> i64 {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut store =
            SqliteConnection::connect(lab.path("latentsweep.db").to_str().unwrap()).await.unwrap();
        // Fetching every row runs a statement that writes to its commit.
        sqlx::query_scalar(sql).fetch_all(&mut store).await.unwrap()[0]
    })
}

#[test]
fn after_sigterm_the_trial_continues_elsewhere() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 1000");
    coordinator.ok(&format!("submit {LONG}"));
    // On a busy machine a worker may be stopped before its first step, with nothing to save.
    until("a worker to be stopped mid-trial", || {
        let worker = coordinator.worker("");
        until("a lease", || coordinator.status("a")["running"] == 1);
        std::thread::sleep(Duration::from_millis(100));
        let signalled = Instant::now();
        worker.stop(Signal::SIGTERM).exited(0);
        assert!(signalled.elapsed() < Duration::from_secs(5), "schedulers kill what outstays its notice");
        assert_eq!(coordinator.status("a")["pending"], 1);
        coordinator.metric("checkpoints_total") == 1
    });

    coordinator.ok("worker --exit-when-idle 0").says(CONTINUING);
    assert_eq!(coordinator.rows("a"), undisturbed(LONG));
    assert_eq!(query(&lab, "SELECT (SELECT COUNT(*) FROM checkpoints) + COUNT(*) FROM chunks"), 0);
}

#[test]
fn sigterm_ends_a_worker_whose_coordinator_is_frozen() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {ENDLESS}"));
    let worker = coordinator.worker("--drain 1 --exit-when-idle 0");
    until("the trial to run", || lab.status("a")["running"] == 1);
    coordinator.process.signal(Signal::SIGSTOP);
    worker.stop(Signal::SIGTERM).exited(130).says("left without the coordinator knowing");
}

#[test]
fn after_sigkill_it_continues_from_a_periodic_checkpoint_larger_than_a_message() {
    let settings = "name=a d=1500 delta=0.05 width=1000 test_size=64 threshold=0.5 seeds=1";
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 3 --checkpoint-interval 0.2");
    coordinator.ok(&format!("submit {settings}"));
    let first = coordinator.worker("");
    until("a checkpoint", || coordinator.metric("checkpoints_total") > 0);
    first.stop(Signal::SIGKILL);
    assert!(query(&lab, "SELECT size FROM checkpoints") > 4 << 20);
    coordinator.ok("worker --exit-when-idle 0").says(CONTINUING);
    assert_eq!(coordinator.rows("a"), undisturbed(settings));
}

#[test]
fn a_costly_exhausted_trial_continues_under_a_larger_budget() {
    let settings = "name=a d=60 delta=0.1 width=128 lr=0.005 seeds=1";
    for (interval, checkpoints) in [(0, 1), (1000, 0)] {
        let lab = Lab::new();
        let coordinator = lab.coordinator(&format!("--checkpoint-interval {interval}"));
        let worker = coordinator.worker("");
        coordinator.ok(&format!("submit {settings} max_samples=50001 --wait"));
        assert_eq!(query(&lab, "SELECT COUNT(*) FROM checkpoints"), checkpoints);
        coordinator.ok(&format!("submit {settings} --wait"));
        assert_eq!(worker.log().matches(CONTINUING).count() as i64, checkpoints);
        assert_eq!(coordinator.rows("a"), undisturbed(settings));
    }
}

#[test]
fn a_race_of_short_trials_trains_no_step_twice_and_keeps_no_state_of_the_losers() {
    race_continues("");
    // Now no trial is too brief to upload its state.
    assert!(race_continues("--checkpoint-interval 0.0001") > 8);
}

/// Returns how many checkpoints were stored.
fn race_continues(options: &str) -> u64 {
    let lab = Lab::new();
    let coordinator = lab.coordinator(options);
    let cells = "name=a d=24 delta=0.05 width=32 batch=16 test_size=128 seeds=1";
    let work = |settings: &str| {
        coordinator.ok(&format!("submit {cells} {settings}"));
        let mut worker = lab.command(&format!("worker --coordinator {} --exit-when-idle 0", coordinator.url));
        String::from_utf8(worker.env("RUST_LOG", "latentsweep_worker=debug").output().unwrap().stderr)
            .unwrap()
    };
    assert!(work("lr=0.001 max_samples=1000").contains("finished a trial"));
    let earlier = coordinator.metric("checkpoints_total");
    assert_eq!(earlier == 0, options.is_empty());

    // Each run of a candidate but its first must start at the step where the one before ended.
    let log = work("lr=0.0025,0.01,0.04 tune=lr tune_seeds=1");
    for rate in ["0.0025", "0.01", "0.04"] {
        let own = log
            .lines()
            .filter(|line| line.contains("seed=1000000000") && line.contains(&format!("lr={rate} ")));
        let events: Vec<_> = own.collect();
        assert!(events.len() > 4, "{log}");
        for (round, pair) in events[1..].chunks(2).enumerate() {
            let start = format!("step={}", (256 << round) / 16);
            assert!(
                pair[0].contains(CONTINUING) && pair[0].contains(&start) && pair[1].contains("finished"),
                "{log}"
            );
        }
    }
    assert_eq!(query(&lab, "SELECT COUNT(*) FROM checkpoints"), earlier.min(1) as i64);
    coordinator.metric("checkpoints_total") - earlier
}

#[test]
fn a_damaged_checkpoint_is_dropped_and_the_trial_starts_again() {
    let settings = "name=a d=60 delta=0.1 width=128 lr=0.005 seeds=1";
    for damage in [
        "UPDATE chunks SET data = CAST(substr(data, 1, 999) || zeroblob(4) || substr(data, 1004) AS BLOB) RETURNING 1",
        "UPDATE chunks SET data = substr(data, 1, 100) RETURNING 1",
        "DELETE FROM chunks RETURNING 1",
        // Every read of this chunk is an error.
        "UPDATE chunks SET data = 5 RETURNING 1",
    ] {
        let lab = Lab::new();
        lab.ok(&format!("run {settings} max_samples=50000 --checkpoint-interval 0"));
        query(&lab, damage);
        let output =
            lab.ok(&format!("run {settings} --trials --format csv")).says("the checkpoint is damaged");
        assert_eq!(output.stdout, undisturbed(settings), "{damage}");
    }
}
