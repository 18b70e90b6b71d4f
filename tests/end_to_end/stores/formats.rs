//! The stores in `tests/fixtures/`, which every later release must open.
//!
//! The release that wrote each format made its fixture, which never changes. It holds an active campaign with each
//! kind of fact, whose exhausted trial keeps its checkpoint, and a paused one with a pending trial and a failed one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use latentsweep_store::{Location, Store};

use super::{block_on, rows, sql};
use crate::support::{Lab, TRIVIAL};

const STORE: &str = "latentsweep.db";

fn fixture(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(file)
}

/// Trial rows without `last_loss`, the one column that has been added after those of the fixture.
fn released_columns(rows: &str) -> String {
    assert!(rows.lines().next().unwrap().ends_with(",loss,last_loss"), "{rows}");
    rows.lines().map(|row| format!("{}\n", row.rsplit_once(',').unwrap().0)).collect()
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let lab = Lab::new();
    fs::copy(fixture("format-1.db"), lab.path(STORE)).unwrap();
    let committed = fs::read_to_string(fixture("format-1.csv")).unwrap();
    for status in ["reached", "exhausted", "diverged", "pending", "failed"] {
        assert!(committed.contains(status), "the fixture has no {status} trial");
    }
    assert_eq!(released_columns(&(rows(&lab, "active", STORE) + &rows(&lab, "paused", STORE))), committed);
    block_on(async {
        let store = Store::open(&Location::Sqlite(lab.path(STORE))).await.unwrap();
        let records = store.records(&store.keys_after(None, 9).await.unwrap()).await.unwrap();
        assert_eq!(records.len(), 3);
        assert!(records.iter().any(|record| !record.curve.is_empty()));
        let key = store.checkpoint_keys().await.unwrap()[0];
        let checkpoint = store.checkpoint(key).await.unwrap().unwrap();
        let data = store.chunk(checkpoint.upload, 0).await.unwrap().unwrap();
        assert_eq!(data.len() as u64, checkpoint.size);
        store.close().await;
    });
    assert!(lab.ok("log active").stdout.contains("active@1"));
    lab.ok("backup copy.db");
    lab.ok(&format!("merge {STORE} --store merged.db")).says("added 3 outcomes and 2 campaigns");
    assert_eq!(rows(&lab, "active", "merged.db"), rows(&lab, "active", "copy.db"));
    assert!(fs::read(lab.path(STORE)).unwrap() == fs::read(fixture("format-1.db")).unwrap());
    let format = |store| sql(&lab, store, "SELECT format FROM latentsweep");
    assert_eq!([STORE, "copy.db", "merged.db"].map(format), [Some(1), Some(1), Some(3)]);

    let coordinator = lab.coordinator("");
    assert_eq!(format(STORE), Some(3));
    assert_eq!(released_columns(&(coordinator.rows("active") + &coordinator.rows("paused"))), committed);
    assert_eq!(coordinator.status("active")["state"], "finished");
    assert_eq!(coordinator.status("paused")["state"], "paused");
    assert!(coordinator.ok("status paused").stdout.contains("it ran out of luck"));

    let first = coordinator.ok("show active").stdout;
    coordinator.ok("submit active seed=7");
    assert_eq!(coordinator.ok("show active@1").stdout, first);
    assert_eq!(coordinator.ok("log active").stdout.lines().count(), 1 + 2);
}

#[test]
fn a_campaign_of_format_2_keeps_the_defaults_of_its_time() {
    let lab = Lab::new();
    let settings = format!("{TRIVIAL} optimizer=adamw");
    for seeds in [1, 2] {
        lab.ok(&format!("run name=a {settings} seeds={seeds}"));
    }
    let earlier = "UPDATE latentsweep SET format = 2; ALTER TABLE details DROP COLUMN attachments; DELETE FROM outcomes";
    sql(&lab, STORE, earlier);
    let shown = |store: &str| ["a@1", "a"].map(|name| lab.ok(&format!("show {name} --store {store}")).stdout);
    let read = shown(STORE);
    assert!(read.iter().all(|file| file.contains("weight_decay = 0")), "{read:?}");

    lab.ok(&format!("merge {STORE} --store merged.db"));
    let coordinator = lab.coordinator("");
    assert_eq!([shown("merged.db"), shown(STORE)], [read.clone(), read]);
    lab.ok("verify");
    coordinator.ok("worker --exit-when-idle 0");
    assert_eq!(
        coordinator.ok(&format!("submit name=b {settings} seeds=2 weight_decay=0 --wait")).tally(),
        (0, 2)
    );
}
