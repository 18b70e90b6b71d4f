//! `run --shard` and `run --max-time`, which need no coordinator that outlives a job.

use crate::support::{ENDLESS, Lab, Process, SMALL, TRIVIAL, undisturbed};

#[test]
fn merged_shards_give_the_rows_of_a_plain_run() {
    let lab = Lab::new();
    // More shards than trials, so that some are empty.
    let run = |index| lab.ok(&format!("run {SMALL} --shard {index}/9 --store {index}.db")).tally().0;
    assert_eq!((0..9).map(run).sum::<u64>(), 8);
    lab.ok(&format!("merge {}", (0..9).map(|index| format!("{index}.db ")).collect::<String>()));
    assert_eq!(lab.ok("results adhoc --trials --format csv").stdout, undisturbed(SMALL));
}

#[test]
fn a_trial_keeps_its_shard_when_the_grid_grows() {
    let lab = Lab::new();
    let run = |seeds| lab.ok(&format!("run {TRIVIAL} seeds={seeds} --shard 1/3 --trials --format csv"));
    let (small, again, large) = (run(30), run(30), run(60));
    let computed = small.tally().0;
    assert_eq!(computed, 16, "the keys whose first eight bytes leave 1 when divided by 3");
    assert_eq!((again.tally(), large.tally().1), ((0, computed), computed));
    assert_eq!(large.column("status")[..30], small.column("status"));
    assert_eq!(lab.status("adhoc")["total"], 60);
    assert_eq!(lab.ok(&format!("run {TRIVIAL} seeds=30")).tally(), (30 - computed, computed));
}

#[test]
fn a_bad_shard_or_time_is_refused_before_anything_is_written() {
    let lab = Lab::new();
    lab.run("run d=30 --shard 4/4").exited(2).says("numbered from 0, so the last is 3/4");
    lab.run("run d=30 --shard 4").exited(2).says("expected I/N");
    lab.run("run d=30 --max-time soon").exited(2).says("H:M:S");
    assert!(lab.files().is_empty());
}

#[test]
fn out_of_time_it_saves_and_the_same_command_continues() {
    let lab = Lab::new();
    let line = format!("run {ENDLESS} seeds=1 --max-time 0:04");
    // On a busy machine a run may be over before its trial has started.
    let continues = |_| {
        let stopped = Process::spawn(lab.command(&line).env("RUST_LOG", "info")).finish();
        let stopped = stopped.exited(130).says("--max-time").says("the same command resumes");
        assert_eq!(stopped.stdout, "");
        stopped.stderr.contains("continuing from a checkpoint")
    };
    assert!((0..10).any(continues));
}

#[test]
fn a_run_that_is_done_does_not_wait_for_its_limit() {
    let line = format!("run {SMALL} --max-time 1-00:00:00 --trials --format csv");
    assert_eq!(Lab::new().ok(&line).stdout, undisturbed(SMALL));
}
