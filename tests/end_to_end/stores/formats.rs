//! The stores in `tests/fixtures/`, which every later release must open.
//!
//! [`make_fixture`] made them. Once a format is released its fixture never changes; until then, remake it with
//!
//! ```sh
//! REMAKE_FIXTURE=format-1 cargo test --test end_to_end stores::formats
//! ```

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use latentsweep_common::Trial;
use latentsweep_store::{Location, Store, Writer};

use super::{block_on, rows, sql};
use crate::support::Lab;

const STORE: &str = "latentsweep.db";
const SHARED: &str = "d=30 delta=0.05 width=70 test_size=200";
const FAILED_TRIAL: &str = "seed=1 d=30 delta=0.05 width=70 test_size=200 lr=0.01";

fn fixture(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(file)
}

fn all_rows(lab: &Lab) -> String {
    rows(lab, "active", STORE) + &rows(lab, "paused", STORE)
}

/// An active campaign with each kind of fact, whose exhausted trial keeps its checkpoint, and a paused one
/// with a pending trial and a failed one.
fn make_fixture(name: &str) {
    let lab = Lab::new();
    lab.write("active.toml", "seeds = 1\nlr = [1e-6, 0.02, 1e6]\nmax_samples = 100_000\n");
    lab.ok(&format!("run active.toml {SHARED} --checkpoint-interval 0"));
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=paused seeds=2 lr=0.01 {SHARED}"));
    coordinator.ok("pause paused");
    drop(coordinator);
    block_on(async {
        let writer = Writer::new(&Location::Sqlite(lab.path(STORE))).await.unwrap();
        writer.claim(Duration::MAX).await.unwrap();
        let key = FAILED_TRIAL.parse::<Trial>().unwrap().key();
        writer.add_failures(&[(key, "it ran out of luck".into())]).await.unwrap();
        writer.close().await;
    });
    sql(&lab, STORE, "UPDATE details SET host = 'node'; VACUUM");
    fs::copy(lab.path(STORE), fixture(&format!("{name}.db"))).unwrap();
    fs::write(fixture(&format!("{name}.csv")), all_rows(&lab)).unwrap();
}

#[test]
fn a_store_of_format_1_opens_whole() {
    if std::env::var("REMAKE_FIXTURE").is_ok_and(|name| name == "format-1") {
        make_fixture("format-1");
    }
    let lab = Lab::new();
    fs::copy(fixture("format-1.db"), lab.path(STORE)).unwrap();
    let committed = fs::read_to_string(fixture("format-1.csv")).unwrap();
    for status in ["reached", "exhausted", "diverged", "pending", "failed"] {
        assert!(committed.contains(status), "the fixture has no {status} trial");
    }
    assert_eq!(all_rows(&lab), committed);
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

    let coordinator = lab.coordinator("");
    assert_eq!(coordinator.rows("active") + &coordinator.rows("paused"), committed);
    assert_eq!(coordinator.status("active")["state"], "finished");
    assert_eq!(coordinator.status("paused")["state"], "paused");
    assert!(coordinator.ok("status paused").stdout.contains("it ran out of luck"));
}
