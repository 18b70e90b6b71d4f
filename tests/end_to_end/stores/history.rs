//! Every submission survives `gc`, `backup` and `merge`.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{rows, sql};
use crate::support::{Lab, TRIVIAL, postgres::Postgres};

const STORE: &str = "latentsweep.db";

/// Writes a campaign whose trainer's code says how hard its task is. At 0 it fails.
fn write_trainer(lab: &Lab, difficulty: u64) {
    let hook =
        if difficulty == 0 { "echo 'it went wrong' >&2; exit 3".into() } else { format!("d={difficulty}") };
    lab.write("hooks.sh", format!("begin() {{ {hook}; }}"));
    lab.write("trainer.sh", include_str!("../../fixtures/trainer.sh"));
    let command = "[command]\nrun = ['/bin/sh', 'trainer.sh']\nfiles = ['*.sh']";
    lab.write("own.toml", format!("trainer = 'command'\nthreshold = 0.5\nseeds = 2\n{command}"));
}

fn submissions_survive(stores: [&str; 2]) {
    let (lab, mut random) = (Lab::new(), ChaCha8Rng::seed_from_u64(22));
    let [first, second] = stores;
    let mut expected = BTreeMap::new();
    for step in 1..=8 {
        write_trainer(&lab, 10 * step);
        let (name, campaign) = match random.random_range(0..3) {
            0 => ("own", "own.toml".to_owned()),
            kind => (["a", "b"][kind - 1], format!("{TRIVIAL} seed={},{step}", random.random_range(10..13))),
        };
        let printed =
            lab.ok(&format!("run {campaign} name={name} --trials --format csv --store {first}")).stdout;
        let number = 1 + expected.keys().filter(|label: &&String| label.starts_with(name)).count();
        expected.insert(format!("{name}@{number}"), printed);
        // The second store follows the first by its backups, of which it sees only some.
        if random.random_bool(0.5) || step == 8 {
            lab.ok(&format!("gc --store {first}")).says("dropped 0 outcomes");
            lab.ok(&format!("backup {step}.db --store {first}"));
            lab.ok(&format!("merge {step}.db --store {second}"));
            lab.ok(&format!("gc --store {second}")).says("dropped 0 outcomes");
        }
    }
    assert!(expected.contains_key("own@2") && expected.contains_key("a@2"), "{:?}", expected.keys());
    lab.ok(&format!("merge {first} --store {second}")).says("added 0 outcomes and 0 campaigns");
    let logs = stores.map(|store| {
        let log = lab.ok(&format!("log --store {store}")).stdout;
        log.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>()
    });
    assert_eq!((logs[0].len(), &logs[0]), (1 + 8, &logs[1]));

    ["hooks.sh", "trainer.sh", "own.toml"]
        .iter()
        .for_each(|file| std::fs::remove_file(lab.path(file)).unwrap());
    for store in stores {
        lab.ok(&format!("verify --store {store}"));
        for (label, printed) in &expected {
            assert_eq!(&rows(&lab, label, store), printed, "{label}");
        }
    }
    for (label, printed) in &expected {
        let again = lab.ok(&format!("run {label} --allow-commands --trials --format csv --store {second}"));
        assert_eq!((again.tally(), &again.stdout), ((0, 2), printed), "{label}");
    }
    // New seeds need the code as it was.
    let more = lab.ok(&format!("run own@1 seeds=3 --allow-commands --trials --format csv --store {second}"));
    assert!(more.tally() == (1, 2) && more.stdout.starts_with(&expected["own@1"]));
    assert_eq!(more.column("samples")[2], more.column("samples")[1]);
}

#[test]
fn submissions_survive_in_files() {
    submissions_survive([STORE, "other.db"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn submissions_survive_a_move_to_and_from_postgresql() {
    submissions_survive([STORE, &Postgres::new().url()]);
    submissions_survive([&Postgres::new().url(), STORE]);
}

#[test]
fn dropping_history_is_a_choice() {
    let lab = Lab::new();
    for difficulty in [10, 20, 30] {
        write_trainer(&lab, difficulty);
        lab.ok("run own.toml");
    }
    lab.ok("backup whole.db");
    lab.run("gc --before yesterday").exited(2).says("2026-03-01");
    lab.ok("gc --before 2001-01-01").says("dropped 0 outcomes");
    let all = "2 submissions, 4 outcomes, 0 checkpoints, 0 datasets and 2 sets of stored files";
    lab.ok("gc --before 2999-01-01T00:00:00Z --dry-run").says(all);
    lab.ok("gc --before now").says(all);
    lab.run("results own@1").exited(2).says("has 1 submission");
    assert_eq!(rows(&lab, "own@3", STORE), rows(&lab, "own", "whole.db"));
    // One is the last code, and the other says where it lay.
    lab.ok("verify").says("2 sets of stored files");

    lab.ok("merge whole.db");
    assert_eq!(lab.ok("log").stdout, lab.ok("log --store whole.db").stdout);
    assert_eq!(lab.coordinator("").rows("own@1"), rows(&lab, "own@1", "whole.db"));
    sql(&lab, STORE, "DELETE FROM datasets");
    assert!(lab.run("verify").exited(1).stdout.contains("\"own@1\" has lost its set of stored files"));
}

#[test]
fn merge_keeps_failures_with_their_logs_and_checkpoints() {
    let lab = Lab::new();
    write_trainer(&lab, 0);
    lab.run("run own.toml --store old.db").exited(1);
    lab.ok("run name=saved d=12 width=16 max_samples=640 seeds=1 --checkpoint-interval 0 --store old.db");
    let logs = lab.ok("logs own --store old.db").stdout;
    assert!(logs.contains("it went wrong"), "{logs}");

    let coordinator = lab.coordinator("");
    for _ in 0..2 {
        coordinator.ok("merge old.db");
        assert_eq!([coordinator.ok("logs own").stdout, lab.ok("logs own@1").stdout], [logs.as_str(); 2]);
    }
    lab.ok("verify").says("1 checkpoint");
}

#[test]
fn merge_never_replaces_a_grid_by_that_of_a_stranger() {
    let lab = Lab::new();
    for seeds in [1, 2] {
        lab.ok(&format!("run {TRIVIAL} seeds={seeds} --store other.db"));
    }
    // Dates are in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    lab.ok(&format!("run {TRIVIAL} seeds=1 --store mine.db"));
    lab.ok("merge other.db --store mine.db").says("now \"adhoc-2\"");
    lab.ok("merge other.db --store mine.db").says("0 campaigns");
    for (ours, theirs) in [("adhoc", "adhoc@1"), ("adhoc-2@1", "adhoc@1"), ("adhoc-2", "adhoc@2")] {
        assert_eq!(rows(&lab, ours, "mine.db"), rows(&lab, theirs, "other.db"));
    }
}
