//! When campaigns are retired, and what is kept of them.

use latentsweep_common::CampaignState::{Cancelled, Paused};

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::Worker,
};
use crate::scheduler::Retired;

fn retirable(cluster: &Cluster) -> Vec<&str> {
    cluster.scheduler.retirable().collect()
}

#[test]
fn a_campaign_is_retired_once_it_is_finished_or_its_cancelled_trials_are_saved() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 2));
    cluster.submit("b", "d=50 seeds=1");
    cluster.submit("c", "d=60 seeds=1");
    cluster.set_state("c", Paused);
    cluster.call(&mut worker);
    cluster.set_state("b", Cancelled);
    cluster.restart(SECOND);
    assert!(retirable(&cluster).is_empty(), "a worker may yet come back with a trial of b");
    cluster.call(&mut worker);
    cluster.advance(SECOND);
    assert!(retirable(&cluster).is_empty());
    worker.train(1);
    cluster.call(&mut worker);
    assert_eq!(retirable(&cluster), ["b"]);
    worker.finish_all();
    cluster.call(&mut worker);
    assert_eq!(retirable(&cluster), ["a", "b"]);
}

#[test]
fn retiring_changes_no_status_and_the_summary_brings_it_back() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=5 priority=3"), Worker::new(1, "x", 1));
    for _ in 0..POLICY.max_attempts {
        let key = cluster.call(&mut worker).grants[0].key;
        worker.crash(key);
    }
    cluster.call(&mut worker);
    cluster.set_state("a", Cancelled);
    worker.finish_all();
    cluster.call(&mut worker);
    assert_eq!(cluster.counts("a"), [3, 0, 1, 1]);
    let before = cluster.scheduler.status(None, false);
    cluster.scheduler.retire("a");
    assert!(cluster.scheduler.demand("a").is_none());
    assert_eq!(cluster.scheduler.status(None, false), before);

    let retired = cluster.scheduler.retired("a").unwrap();
    let read = Retired::from_summary(&retired.stored, &retired.summary()).unwrap();
    assert_eq!((&read.status(), read.failures()), (&before.campaigns[0], &before.failures[..]));
    let other_numerics = retired.summary().replace("\"numerics\":", "\"numerics\":9");
    assert!(Retired::from_summary(&retired.stored, &other_numerics).is_none());
}
