//! Campaigns that add seeds until a precision is met.

use nix::sys::signal::Signal;

use crate::support::{Lab, lasting_address, undisturbed, until};

/// One cell of each kind: within the precision at last, never within it, and beyond its budget.
const FILE: &str = "
d = 24
delta = 0.05
width = 32
lr = 0.02
batch = 16
test_size = 128
max_samples = 100_000
seeds = 4
max_seeds = 40
precision = 0.3
[[sweep]]
[[sweep]]
precision = 0.02
[[sweep]]
max_samples = 200
[[sweep]]
precision = 'none'
";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("a.toml", FILE);
    lab
}

fn both_kinds_of_row(lab: &Lab) -> [String; 2] {
    ["", "--trials"].map(|rows| lab.ok(&format!("results a {rows} --format csv")).stdout)
}

#[test]
fn rows_are_the_same_from_a_fresh_store_and_from_one_with_more_seeds() {
    let fresh = lab();
    let cells = fresh.ok("run a.toml --format csv");
    assert_eq!(cells.column("stopped"), ["precise", "max_seeds", "beyond_budget", ""]);
    assert_eq!(cells.column("planned"), ["32", "40", "8", "4"]);
    assert_eq!((cells.column("n"), cells.tally()), (cells.column("planned"), (40, 0)));
    assert_eq!(both_kinds_of_row(&fresh)[1].lines().count(), 1 + 32 + 40 + 8 + 4);

    let full = lab();
    full.ok("run a.toml name=more precision=none seeds=60");
    assert_eq!(full.ok("run a.toml").tally(), (0, 40));
    assert_eq!(both_kinds_of_row(&full), both_kinds_of_row(&fresh));

    let late = lab();
    late.ok("run a.toml name=late precision=none seed=20,21,22");
    assert_eq!(late.ok("run a.toml").tally(), (37, 3));

    let merged = lab();
    for shard in 0..2 {
        merged.ok(&format!("run a.toml precision=none seeds=10 --shard {shard}/2 --store {shard}.db"));
    }
    merged.ok("merge 0.db 1.db");
    assert_eq!(merged.ok("run a.toml").tally(), (30, 10));
    assert_eq!(both_kinds_of_row(&merged), both_kinds_of_row(&fresh));
}

#[test]
fn only_the_seeds_needed_are_trained_and_gc_keeps_all_that_could_be() {
    let settings = "name=a d=24 delta=0.5 width=8 test_size=16 max_samples=200 seeds=4";
    let lab = Lab::new();
    assert_eq!(lab.ok(&format!("run {settings} precision=0.1 max_seeds=20")).tally(), (8, 0));
    assert_eq!((&lab.status("a")["total"], &lab.status("a")["done"]), (&8.into(), &8.into()));

    let more = format!("run {}", settings.replace("seeds=4", "seeds=30"));
    assert_eq!(lab.ok(&more).says("22 added, 0 removed").tally(), (22, 8));
    lab.ok(&format!("run {settings} precision=0.1 max_seeds=20")).says("0 added, 22 removed");
    lab.ok("gc --before 2999-01-01");
    assert_eq!(lab.ok(&more).tally(), (10, 20));
}

#[test]
fn two_workers_and_a_restart_give_the_rows_of_a_local_run() {
    let settings =
        "name=a d=60,61 delta=0.1 width=128 lr=0.005 test_size=256 seeds=3 max_seeds=30 precision=0.05";
    let (lab, address) = (Lab::new(), lasting_address());
    let mut coordinator = lab.coordinator_at(address, "");
    coordinator.ok(&format!("submit {settings}")).says("6 trials");
    let mut waiting = coordinator.spawn(&format!("submit {settings} --wait"));
    waiting.wait_for("already done");
    let _workers = [(); 2].map(|()| coordinator.worker(""));
    until("a second look", || coordinator.status("a")["total"] != 6);
    coordinator.process.stop(Signal::SIGKILL);
    let midway = lab.status("a");
    assert!(midway["total"].as_u64() > Some(6) && midway["pending"] != 0, "{midway}");

    coordinator = lab.coordinator_at(address, "");
    let (computed, _) = waiting.finish().exited(0).tally();
    let rows = coordinator.rows("a");
    assert_eq!(rows.lines().count() as u64, 1 + computed);
    assert_eq!(rows, undisturbed(settings));
}

#[test]
fn a_shard_is_refused_before_a_store_is_made() {
    let lab = lab();
    lab.run("run a.toml --shard 0/2").exited(2).says("--shard cannot go with `precision`");
    assert_eq!(lab.files(), ["a.toml"]);
}
