//! `merge`, `backup`, `gc` and long exports.

use std::{fs, io::Read, process::Stdio, time::Duration};

use latentsweep_common::Fact;
use latentsweep_store::{Location, Writer};
use nix::sys::signal::Signal;

use super::{block_on, rows, sql};
use crate::support::{Lab, Process, SMALL, TRIVIAL, undisturbed, until};

const STORE: &str = "latentsweep.db";

#[test]
fn merge_joins_stores_and_can_be_repeated() {
    let lab = Lab::new();
    // More than a page of outcomes, with an overlap.
    lab.ok(&format!("run name=a {TRIVIAL} seeds=1100 --store one.db"));
    lab.ok(&format!("run name=b {TRIVIAL} seed=0,2000 --store two.db"));
    let coordinator = lab.coordinator("--store two.db");
    coordinator.ok(&format!("submit name=b {TRIVIAL} seed=0,2000,2001"));
    coordinator.ok("pause b");
    let source = fs::read(lab.path("one.db")).unwrap();

    lab.run("merge one.db absent.db").exited(2).says("absent.db");
    assert!(!lab.path(STORE).exists());
    lab.ok("merge one.db two.db")
        .says("one.db: added 1,100 outcomes and 1 campaign")
        .says("two.db: added 1 outcome and 1 campaign; 1 outcome known");
    lab.ok("merge two.db").says("added 0 outcomes and 0 campaigns; 2 outcomes known");
    assert_eq!(rows(&lab, "a", STORE), rows(&lab, "a", "one.db"));
    assert_eq!(rows(&lab, "b", STORE), rows(&lab, "b", "two.db"));
    assert_eq!(lab.status("b")["state"], "paused");
    assert!(fs::read(lab.path("one.db")).unwrap() == source);
}

#[test]
fn merge_through_a_coordinator_settles_its_campaign_and_keeps_its_grid() {
    let lab = Lab::new();
    lab.ok(&format!("run name=a {TRIVIAL} seeds=5 --store laptop.db"));
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=3"));
    lab.run("merge laptop.db").exited(1).says("--coordinator");
    coordinator.ok("merge laptop.db").says("added 5 outcomes").says("is now \"a-2\"");
    assert_eq!(coordinator.status("a")["done"], 3);
    assert_eq!(coordinator.rows("a"), undisturbed(&format!("{TRIVIAL} seeds=3")));
}

#[test]
fn merge_loses_nothing_to_a_gc_in_its_midst() {
    let lab = Lab::new();
    let before =
        lab.ok(&format!("run name=a {TRIVIAL} seeds=3000 --store laptop.db --trials --format csv")).stdout;
    let coordinator = lab.coordinator("");
    // On a busy machine the merge may be over before it is suspended.
    until("a gc to drop a merge's outcomes", || {
        let added = coordinator.metric("outcomes_total");
        let merge = coordinator.spawn("merge laptop.db");
        until("the first outcomes", || coordinator.metric("outcomes_total") > added);
        merge.signal(Signal::SIGSTOP);
        let was_in_its_midst = !coordinator.ok("gc").stderr.contains("dropped 0 outcomes");
        merge.stop(Signal::SIGCONT).exited(0);
        assert!(coordinator.rows("a") == before);
        if !was_in_its_midst {
            coordinator.ok("delete a");
            coordinator.ok("gc");
        }
        was_in_its_midst
    });
}

#[test]
fn merge_keeps_the_first_of_two_contradicting_outcomes() {
    let lab = Lab::new();
    let before = lab.ok(&format!("run {SMALL} --trials --format csv")).stdout;
    lab.ok("backup faulty.db");
    block_on(async {
        let writer = Writer::new(&Location::Sqlite(lab.path("faulty.db"))).await.unwrap();
        writer.claim(Duration::MAX).await.unwrap();
        let first = writer.store().keys_after(None, 1).await.unwrap();
        let mut records = writer.store().records(&first).await.unwrap();
        records[0].outcome.fact = Fact::Diverged { samples: 64 };
        writer.delete_outcomes(&first).await.unwrap();
        writer.record(&records).await.unwrap();
        writer.close().await;
    });
    lab.run("merge faulty.db").exited(1).says("7 outcomes known").says("left out 1 outcome");
    assert_eq!(rows(&lab, "adhoc", STORE), before);
}

#[test]
fn a_backup_on_standard_output_is_a_store_and_leaves_nothing_behind() {
    let lab = Lab::new();
    let before = lab.ok(&format!("run {SMALL} --trials --format csv")).stdout;
    let files = lab.files();
    let backup = |folder| {
        let mut command = lab.command("backup -");
        command.env("TMPDIR", lab.path(folder));
        command
    };
    let sent = backup(".").output().unwrap();
    assert_eq!((sent.status.code(), lab.files()), (Some(0), files));
    lab.write("copy.db", sent.stdout);
    assert_eq!(rows(&lab, "adhoc", "copy.db"), before);

    let unstaged = backup("missing").output().unwrap();
    assert_eq!((unstaged.status.code(), unstaged.stdout.len()), (Some(1), 0));
    let (_, unread) = std::io::pipe().unwrap();
    assert_eq!(backup(".").stdout(unread).output().unwrap().status.code(), Some(1));
}

/// Some Lustre mounts answer every request for a lock with ENOSYS. A preloaded library does the same here.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_file_system_without_locks_takes_a_backup_and_gives_it_back() {
    const NO_LOCKS: &str = r#"
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <errno.h>
        #include <stdio.h>
        #include <string.h>
        #include <unistd.h>
        static int call(int file, int command, void *argument) {
            char link[64], path[4096] = {0};
            sprintf(link, "/proc/self/fd/%d", file);
            int is_lock = command >= 5 && command <= 7; /* F_GETLK, F_SETLK and F_SETLKW */
            if (is_lock && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/lustre/")) return errno = ENOSYS, -1;
            return ((int (*)(int, int, void *))dlsym(RTLD_NEXT, "fcntl"))(file, command, argument);
        }
        int fcntl(int file, int command, void *argument) { return call(file, command, argument); }
        int fcntl64(int file, int command, void *argument) { return call(file, command, argument); }
    "#;
    let lab = Lab::new();
    lab.write("no_locks.c", NO_LOCKS);
    let mut compile = std::process::Command::new("cc");
    compile.args("-shared -fPIC -o no_locks.so no_locks.c -ldl".split(' ')).current_dir(lab.path(""));
    Process::spawn(&mut compile).finish().exited(0);
    let without_locks =
        |line: &str| Process::spawn(lab.command(line).env("LD_PRELOAD", lab.path("no_locks.so"))).finish();
    fs::create_dir(lab.path("lustre")).unwrap();
    let before = lab.ok(&format!("run {SMALL} --trials --format csv")).stdout;

    without_locks(&format!("run {TRIVIAL} --store lustre/written.db")).exited(1);
    without_locks("backup lustre/saved.db").exited(0);
    without_locks("backup restored.db --store lustre/saved.db").exited(0);
    without_locks("merge lustre/saved.db --store merged.db").exited(0);
    assert_eq!(
        [rows(&lab, "adhoc", "restored.db"), rows(&lab, "adhoc", "merged.db")],
        [before.clone(), before]
    );
}

#[test]
fn a_backup_of_a_live_store_is_consistent_and_can_be_resumed() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=50000"));
    let worker = coordinator.worker("");
    until("some outcomes", || coordinator.metric("outcomes_total") >= 20);
    lab.ok("backup copy.db");
    drop(worker);
    lab.run("backup copy.db").exited(2).says("never replaces");

    assert_eq!(lab.files().iter().filter(|file| file.contains("copy") || file.contains("backup")).count(), 1);
    let count = |table| sql(&lab, "copy.db", &format!("SELECT COUNT(*) FROM {table}")).unwrap();
    assert!(count("outcomes") >= 20);
    assert_eq!(count("details"), count("outcomes"));
    let settings = format!("name=a {TRIVIAL} seeds=20");
    let resumed = lab.ok(&format!("run {settings} --store copy.db --trials --format csv"));
    assert_eq!(resumed.stdout, undisturbed(&settings));
    assert!(resumed.tally().1 > 0);
}

#[test]
fn gc_drops_only_what_no_campaign_uses() {
    let lab = Lab::new();
    lab.run("gc").exited(2).says("no store");
    lab.ok(&format!("run name=old {TRIVIAL} seeds=500"));
    lab.ok("run name=saved d=12 width=16 max_samples=640 seeds=1 --checkpoint-interval 0");
    lab.ok(&format!("run name=paused {TRIVIAL} seed=0,1"));
    lab.ok(&format!("run name=cancelled {TRIVIAL} seed=2"));
    for line in ["pause paused", "cancel cancelled", "delete old", "delete saved"] {
        lab.ok(line);
    }
    let kept = || rows(&lab, "paused", STORE) + &rows(&lab, "cancelled", STORE);
    let size = || lab.path(STORE).metadata().unwrap().len();
    let (rows_before, size_before) = (kept(), size());

    lab.ok("gc --dry-run").says("would drop 498 outcomes, 1 checkpoint and 0 datasets");
    lab.ok("gc").says("dropped 498 outcomes, 1 checkpoint and 0 datasets");
    assert_eq!(kept(), rows_before);
    assert!(size() < size_before);
    assert_eq!(sql(&lab, STORE, "SELECT COUNT(*) FROM details"), Some(3));
    lab.coordinator("").ok("gc").says("dropped 0 outcomes, 0 checkpoints and 0 datasets");
}

#[test]
fn a_stalled_export_does_not_pin_the_log() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=large {TRIVIAL} seeds=30000"));
    let mut export =
        lab.command("results large --trials --format csv").stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = export.stdout.take().unwrap();
    pipe.read_exact(&mut [0]).unwrap();

    coordinator.ok("pause large");
    until("the log to be emptied", || sql(&lab, STORE, "PRAGMA wal_checkpoint(TRUNCATE)") == Some(0));
    assert_eq!(lab.path("latentsweep.db-wal").metadata().unwrap().len(), 0);
    assert!(export.try_wait().unwrap().is_none());
    assert_eq!(std::io::read_to_string(pipe).unwrap().lines().count(), 30_001);
    assert!(export.wait().unwrap().success());
}
