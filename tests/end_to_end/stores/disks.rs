//! Stores on a small file system of their own, which fills up or is read-only.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    process::Command,
};

use nix::sys::signal::Signal;

use super::{rows, sql};
use crate::support::{Lab, SMALL, STEADY, TRIVIAL, undisturbed, until};

const STORE: &str = "disk/store.db";

/// A tmpfs, mounted for as long as this lives.
struct Disk(PathBuf);

impl Disk {
    fn new(lab: &Lab) -> Self {
        let disk = Self(lab.path("disk"));
        fs::create_dir(&disk.0).unwrap();
        disk.mount("size=8m");
        disk
    }

    fn mount(&self, options: &str) {
        let status =
            Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(&self.0).status();
        assert!(status.unwrap().success(), "this test must be able to mount a tmpfs");
    }

    fn fill(&self) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        assert_eq!(
            io::copy(&mut io::repeat(1), &mut ballast).unwrap_err().kind(),
            io::ErrorKind::StorageFull
        );
    }

    fn free(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(&self.0).status().ok();
    }
}

fn stored(lab: &Lab) -> u64 {
    lab.status(&format!("a --store {STORE}"))["done"].as_u64().unwrap()
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_acknowledges_nothing_and_the_campaign_ends_once_there_is_room() {
    let (lab, settings) = (Lab::new(), format!("{STEADY} seeds=5"));
    let disk = Disk::new(&lab);
    lab.ok(&format!("run {settings} --store finished.db"));
    let mut coordinator = lab.coordinator(&format!("--store {STORE} --lease 2 --max-attempts 1000"));
    let waiting = coordinator.spawn(&format!("submit {settings} --wait"));
    let worker = coordinator.worker("");
    until("a first outcome", || coordinator.metric("outcomes_total") > 0);
    worker.signal(Signal::SIGSTOP);
    disk.fill();
    worker.signal(Signal::SIGCONT);
    coordinator.process.wait_for("disk is full");

    let writes =
        [coordinator.spawn("merge finished.db"), coordinator.spawn(&format!("submit name=b {TRIVIAL}"))];
    for write in writes {
        write.finish().exited(1);
    }
    let acknowledged = coordinator.metric("outcomes_total");
    assert!((acknowledged..5).contains(&stored(&lab)));
    lab.run(&format!("status b --store {STORE}")).exited(2).says("no campaign");

    disk.free();
    waiting.finish().exited(0);
    assert_eq!(coordinator.rows("a"), rows(&lab, "a", "finished.db"));
}

#[test]
#[ignore = "needs root"]
fn run_waits_out_a_full_disk() {
    let (lab, settings) = (Lab::new(), format!("{STEADY} seeds=5"));
    let disk = Disk::new(&lab);
    let mut run = lab.spawn(&format!("run {settings} --threads 1 --store {STORE} --trials --format csv"));
    run.wait_for("5 trials");
    run.signal(Signal::SIGSTOP);
    disk.fill();
    run.signal(Signal::SIGCONT);
    run.wait_for("disk is full");
    run.wait_for("still waiting");
    disk.free();
    assert_eq!(run.finish().exited(0).stdout, undisturbed(&settings));
}

#[test]
#[ignore = "needs root"]
fn a_store_at_rest_on_a_full_disk_is_read_and_not_harmed() {
    let lab = Lab::new();
    let disk = Disk::new(&lab);
    let before = lab.ok(&format!("run {SMALL} --store {STORE} --trials --format csv")).stdout;
    disk.fill();
    assert_eq!(rows(&lab, "adhoc", STORE), before);
    lab.run(&format!("run {TRIVIAL} --store {STORE}")).exited(1);
    lab.run(&format!("backup disk/copy.db --store {STORE}")).exited(1).says("full");
    assert!(!lab.path("disk/copy.db").exists());
    assert_eq!(rows(&lab, "adhoc", STORE), before);
    disk.free();
    assert_eq!(lab.ok(&format!("run {SMALL} --store {STORE}")).tally(), (0, 8));
}

#[test]
#[ignore = "needs root"]
fn a_store_in_a_read_only_folder_can_be_read() {
    let lab = Lab::new();
    let disk = Disk::new(&lab);
    let before = lab.ok(&format!("run {SMALL} --store {STORE} --trials --format csv")).stdout;
    let crashed = lab.coordinator("--store disk/crashed.db");
    crashed.ok(&format!("merge {STORE}"));
    crashed.process.stop(Signal::SIGKILL);
    disk.mount("remount,ro");

    for (store, copy) in [(STORE, "one.db"), ("disk/crashed.db", "two.db")] {
        assert_eq!(rows(&lab, "adhoc", store), before);
        lab.ok(&format!("backup {copy} --store {store}"));
        assert_eq!(rows(&lab, "adhoc", copy), before);
        lab.run(&format!("gc --store {store}")).exited(1).says("Read-only");
    }
}

#[test]
#[ignore = "needs root"]
fn gc_on_a_tight_disk_counts_what_it_dropped_and_a_later_one_shrinks_the_file() {
    let lab = Lab::new();
    let disk = Disk::new(&lab);
    lab.ok(&format!("run name=a {TRIVIAL} seeds=200 --store {STORE}"));
    lab.ok(&format!("run name=b {TRIVIAL} seeds=1200 --store {STORE}"));
    lab.ok(&format!("delete b --store {STORE}"));
    // What stays is larger than the room that is left.
    sql(&lab, STORE, "CREATE TABLE ballast AS SELECT zeroblob(3000000)");
    fs::write(lab.path("disk/room"), vec![1; 1 << 20]).unwrap();
    disk.fill();
    fs::remove_file(lab.path("disk/room")).unwrap();
    let size = || lab.path(STORE).metadata().unwrap().len();
    let before = size();

    lab.run(&format!("gc --store {STORE}")).exited(1).says("dropped 1,000 outcomes").says("could not shrink");
    assert_eq!((size(), stored(&lab)), (before, 200));
    disk.free();
    lab.ok(&format!("gc --store {STORE}")).says("dropped 0 outcomes");
    assert!(size() < before);
}
