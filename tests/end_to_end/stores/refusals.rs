//! Files that must not be written to.

use std::{fs, os::unix::fs::symlink};

use nix::sys::signal::Signal;

use super::sql;
use crate::support::{Lab, SMALL, TRIVIAL};

const STORE: &str = "latentsweep.db";
const PAGE: usize = 4096;

fn lab_with_store() -> Lab {
    let lab = Lab::new();
    lab.ok(&format!("run {SMALL}"));
    fs::copy(lab.path(STORE), lab.path("sound.db")).unwrap();
    lab
}

#[track_caller]
fn assert_refused_untouched(lab: &Lab, reason: &str) {
    let contents = || [STORE, "latentsweep.db-wal"].map(|file| fs::read(lab.path(file)).ok());
    let before = (lab.files(), contents());
    for line in [
        "status",
        "results adhoc",
        "backup copy.db",
        "merge latentsweep.db --store merged.db",
        "merge sound.db",
        "gc",
        "pause adhoc",
        "coordinator --listen 127.0.0.1:0",
        &format!("run {TRIVIAL}"),
    ] {
        lab.run(line).exited(2).says(reason);
        assert_eq!(lab.files(), before.0, "after {line}");
        assert!(contents() == before.1, "{line} changed the store");
    }
}

#[test]
fn a_second_coordinator_is_refused_by_any_name() {
    let lab = Lab::new();
    // The first one creates the store through a link that leads nowhere yet.
    symlink(STORE, lab.path("link.db")).unwrap();
    let first = lab.coordinator("--store link.db");
    for store in [STORE, "link.db"] {
        lab.run(&format!("run {TRIVIAL} --store {store}")).exited(1).says("--coordinator");
        lab.run(&format!("coordinator --listen 127.0.0.1:0 --store {store}"))
            .exited(1)
            .says("is running on it");
    }
    first.process.stop(Signal::SIGKILL);
    lab.ok(&format!("run {TRIVIAL}"));
}

#[test]
fn a_newer_store_is_refused() {
    let lab = lab_with_store();
    sql(&lab, STORE, "UPDATE latentsweep SET format = 99");
    assert_refused_untouched(&lab, "its format is 99");
}

#[test]
fn a_newer_store_keeps_the_log_that_a_crash_left() {
    let lab = lab_with_store();
    let coordinator = lab.coordinator("");
    sql(&lab, STORE, "UPDATE latentsweep SET format = 99");
    coordinator.process.stop(Signal::SIGKILL);
    assert!(lab.path("latentsweep.db-wal").exists());
    assert_refused_untouched(&lab, "its format is 99");
}

#[test]
fn a_truncated_store_is_refused() {
    let lab = lab_with_store();
    let bytes = fs::read(lab.path(STORE)).unwrap();
    for length in [bytes.len() - PAGE, bytes.len() - 100, bytes.len() / 2, 200] {
        lab.write(STORE, &bytes[..length]);
        assert_refused_untouched(&lab, "damaged");
    }
}

#[test]
fn a_store_with_an_overwritten_page_is_refused() {
    let lab = lab_with_store();
    let page = sql(&lab, STORE, "SELECT rootpage FROM sqlite_master WHERE name = 'outcomes'").unwrap();
    let mut bytes = fs::read(lab.path(STORE)).unwrap();
    bytes[(page as usize - 1) * PAGE..][..PAGE].fill(0x55);
    lab.write(STORE, bytes);
    assert_refused_untouched(&lab, "damaged");
}

#[test]
fn a_foreign_file_is_refused() {
    let lab = lab_with_store();
    fs::remove_file(lab.path(STORE)).unwrap();
    sql(&lab, STORE, "CREATE TABLE recipes (name TEXT)");
    assert_refused_untouched(&lab, "not a latentsweep store");
    for text in ["\n".to_owned(), "notes\n".repeat(1000)] {
        lab.write(STORE, text);
        assert_refused_untouched(&lab, "not a latentsweep store");
    }
}
