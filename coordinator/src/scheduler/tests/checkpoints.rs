//! When trials are told to save checkpoints.

use latentsweep_common::Footprint;
use latentsweep_common::Key;

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::Worker,
};
use crate::Policy;

const TRIALS: u32 = 20;
const SECONDS: u32 = 400;

/// How often each trial is told to save, at a byte rate of so many checkpoints a second.
fn orders(checkpoints_per_second: u64, poll_seconds: u32) -> Vec<u32> {
    let mut cluster = Cluster::with(&format!("seeds={TRIALS}"));
    let bytes = Footprint::of(&cluster.scheduler.demand("a").unwrap().grid.trial(0).cell).checkpoint;
    cluster.scheduler.policy = Policy { checkpoint_rate: checkpoints_per_second * bytes, ..POLICY };
    let mut worker = Worker::new(1, "x", TRIALS);
    let mut ordered: Vec<Key> = Vec::new();
    for second in 0..SECONDS {
        if second % poll_seconds == 0 {
            ordered.extend(cluster.call(&mut worker).orders.iter().map(|(key, _)| key));
        }
        worker.train(1);
        cluster.advance(SECOND);
    }
    worker.keys().iter().map(|key| ordered.iter().filter(|other| *other == key).count() as u32).collect()
}

#[test]
fn with_rate_to_spare_trials_save_at_the_interval() {
    let orders = orders(1000, 1);
    assert!(orders.iter().all(|count| (SECONDS / 7..=SECONDS / 5).contains(count)), "{orders:?}");
}

#[test]
fn a_scarce_rate_is_kept_to_and_shared_by_all_however_rarely_workers_call() {
    for poll_seconds in [1, 8] {
        let orders = orders(1, poll_seconds);
        assert!(orders.iter().sum::<u32>() <= SECONDS, "{orders:?}");
        assert!(orders.iter().all(|&count| count >= SECONDS / TRIALS - 2), "{orders:?}");
    }
}

#[test]
fn a_rate_of_zero_stops_checkpoints() {
    assert!(orders(0, 1).iter().sum::<u32>() <= 1);
}
