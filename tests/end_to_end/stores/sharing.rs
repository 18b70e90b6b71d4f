//! Several runs on one store, and who else may read its files.

use std::{fs, os::unix::fs::PermissionsExt};

use nix::sys::signal::Signal;

use super::rows;
use crate::support::{ENDLESS, Lab, STEADY, TRIVIAL, postgres::Postgres, undisturbed, until};

const ROWS: &str = "--trials --format csv";

/// They start at once on a store that does not exist yet, and share a name and some trials.
fn runs_keep_their_own_grids(store: &str) {
    let lab = Lab::new();
    let grids = ["seeds=300", "seeds=700", "seeds=500 lr=0.5"].map(|grid| format!("{TRIVIAL} {grid}"));
    let runs = grids.each_ref().map(|grid| lab.spawn(&format!("run {grid} {ROWS} --store {store}")));
    let mut printed = runs.map(|run| run.finish().exited(0).stdout);
    assert!(printed == grids.map(|grid| undisturbed(&grid)));

    let mut stored = [1, 2, 3].map(|number| rows(&lab, &format!("adhoc@{number}"), store));
    assert!(stored[2] == rows(&lab, "adhoc", store));
    assert_eq!(
        lab.status(&format!("--store {store}"))["campaigns"][0]["done"],
        stored[2].lines().count() - 1
    );
    stored.sort();
    printed.sort();
    assert!(stored == printed);
    lab.ok(&format!("verify --store {store}"));
}

fn a_run_outlives_another(store: &str) {
    let lab = Lab::new();
    let endless = |name: &str| {
        let mut run = lab.spawn(&format!("run name={name} {ENDLESS} seed={} --store {store}", name.len()));
        run.wait_for("already done");
        until("its trial", || lab.status(&format!("{name} --store {store}"))["running"] == 1);
        run
    };
    let earlier = endless("earlier");
    let mut run = lab.spawn(&format!("run {STEADY} seeds=2 --threads 1 {ROWS} --store {store}"));
    run.wait_for("already done");
    earlier.stop(Signal::SIGKILL);
    let mut later = endless("later");
    assert_eq!(run.finish().exited(0).stdout, undisturbed(&format!("{STEADY} seeds=2")));
    assert!(later.is_alive());
    assert_eq!(lab.status(&format!("later --store {store}"))["running"], 1);
    lab.run(&format!("gc --store {store}")).exited(1).says("wait for the `run` to end");
}

#[test]
fn runs_share_a_file() {
    runs_keep_their_own_grids("latentsweep.db");
    a_run_outlives_another("latentsweep.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn runs_share_a_database() {
    let postgres = Postgres::new();
    runs_keep_their_own_grids(&postgres.url());
    a_run_outlives_another(&postgres.url());
}

#[test]
fn a_store_and_its_backups_are_their_owners_until_the_owner_widens_the_store() {
    let lab = Lab::new();
    let mode = |file: &str| lab.path(file).metadata().unwrap().permissions().mode() & 0o777;
    let modes_of_files = |backup: &str| {
        let coordinator = lab.coordinator("");
        lab.ok(&format!("backup {backup}"));
        let own = ["", "-wal", "-shm", ".lock"].map(|suffix| mode(&format!("latentsweep.db{suffix}")));
        coordinator.process.stop(Signal::SIGTERM).exited(0);
        (own, mode(backup))
    };
    assert_eq!(modes_of_files("private.db"), ([0o600; 4], 0o600));
    fs::set_permissions(lab.path("latentsweep.db"), fs::Permissions::from_mode(0o660)).unwrap();
    assert_eq!(modes_of_files("shared.db"), ([0o660; 4], 0o660));
}
