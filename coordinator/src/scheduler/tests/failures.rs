//! Who is blamed when trials crash, hang or take their workers with them.

use std::time::Duration;

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::{Worker, true_outcome},
};
use crate::scheduler::Instruction::Abandon;

/// Crashes whatever the worker is given until it is given no more, and returns how often.
fn crash_everything(cluster: &mut Cluster, worker: &mut Worker) -> usize {
    let mut crashes = 0;
    while let [grant] = &cluster.call(worker).grants[..] {
        worker.crash(grant.key);
        crashes += 1;
    }
    crashes
}

fn reason(cluster: &Cluster) -> String {
    cluster.scheduler.status(None, false).failures.remove(0).reason
}

#[test]
fn a_trial_that_keeps_crashing_stays_failed_until_it_is_retried() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    assert_eq!(crash_everything(&mut cluster, &mut worker), 3);
    cluster.restart(Duration::ZERO);
    assert_eq!(reason(&cluster), "training panicked (attempt 3, on x)");
    assert!(cluster.call(&mut worker).idle);
    cluster.retry();
    assert_eq!(crash_everything(&mut cluster, &mut worker), 3);
}

#[test]
fn a_trial_that_kills_workers_fails_and_its_neighbours_do_not() {
    let mut cluster = Cluster::with("seeds=4");
    let poison = cluster.scheduler.demand("a").unwrap().grid.key(0);
    let mut worker = Worker::new(0, "x", 4);
    for id in 1..20 {
        cluster.call(&mut worker);
        if worker.jobs.contains_key(&poison) {
            cluster.outlast_lease();
            worker = Worker::new(id, "x", 4);
        }
        worker.finish_all();
    }
    assert_eq!(cluster.counts("a"), [0, 0, 3, 1]);
    assert!(cluster.store.failures[&poison].contains("while it held only this trial"));
}

#[test]
fn a_drained_worker_costs_no_attempt() {
    let mut cluster = Cluster::with("seeds=1");
    for id in 0..10 {
        let mut worker = Worker::new(id, "x", 1);
        assert_eq!(cluster.call(&mut worker).grants.len(), 1);
        worker.leaving = true;
        cluster.call(&mut worker);
        cluster.outlast_lease();
    }
    assert!(cluster.scheduler.attempts.is_empty());
}

#[test]
fn a_worker_that_was_only_out_of_reach_costs_no_attempt() {
    for threads in [1, 2] {
        let (mut cluster, mut worker) = (Cluster::with("seeds=4"), Worker::new(1, "x", threads));
        cluster.call(&mut worker);
        for _ in 0..10 {
            cluster.outlast_lease();
            assert_eq!(cluster.call(&mut worker).orders, []);
        }
        assert!(cluster.scheduler.attempts.is_empty());
    }
}

#[test]
fn progress_resets_attempts() {
    let mut cluster = Cluster::with("seeds=1");
    for id in 0..10 {
        let mut worker = Worker::new(id, "x", 1);
        assert_eq!(cluster.call(&mut worker).grants[0].has_checkpoint, id > 0);
        for _ in 0..8 {
            worker.train(1);
            cluster.advance(SECOND);
            cluster.call(&mut worker);
        }
        cluster.outlast_lease();
    }
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
}

#[test]
fn an_outcome_that_settles_nothing_is_not_progress() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    for _ in 0..3 {
        let key = cluster.call(&mut worker).grants[0].key;
        worker.outcomes.push((key, true_outcome(key, 500)));
        worker.crash(key);
    }
    cluster.call(&mut worker);
    assert_eq!(cluster.counts("a"), [0, 0, 0, 1]);
}

#[test]
fn one_bad_host_fails_nothing_and_tries_only_the_head_of_the_queue() {
    let (mut cluster, mut good) = (Cluster::with("seeds=600"), Worker::new(1, "good", 8));
    cluster.call(&mut good);
    assert!(crash_everything(&mut cluster, &mut Worker::new(2, "bad", 1)) < 600);
    while !cluster.call(&mut good).idle {
        good.finish_all();
    }
    assert_eq!(cluster.counts("a"), [0, 0, 600, 0]);
}

#[test]
fn a_bad_host_and_one_reclaimed_machine_do_not_fail_a_trial() {
    let mut cluster = Cluster::with("seeds=1");
    cluster.call(&mut Worker::new(1, "reclaimed", 1));
    cluster.outlast_lease();
    cluster.call(&mut Worker::new(2, "good", 0));
    assert_eq!(crash_everything(&mut cluster, &mut Worker::new(3, "bad", 1)), 2);
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
}

#[test]
fn failure_needs_two_hosts_where_there_are_two() {
    let mut cluster = Cluster::with("seeds=1");
    let (mut first, mut second) = (Worker::new(1, "x", 1), Worker::new(2, "y", 0));
    cluster.call(&mut second);
    assert_eq!(crash_everything(&mut cluster, &mut first), 2);
    second.is_busy = false;
    assert_eq!(crash_everything(&mut cluster, &mut second), 2);
    assert_eq!(cluster.counts("a"), [0, 0, 0, 1]);
}

#[test]
fn a_host_that_is_too_small_is_not_waited_for() {
    let (mut cluster, mut small) = (Cluster::with("seeds=1"), Worker::new(1, "small", 1));
    small.cpu().memory = 1;
    cluster.call(&mut small);
    assert_eq!(crash_everything(&mut cluster, &mut Worker::new(2, "x", 1)), 3);
    assert_eq!(cluster.counts("a"), [0, 0, 0, 1]);
}

#[test]
fn a_trial_that_hangs_while_heartbeats_go_on_fails() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    for _ in 0..4 * POLICY.stall.as_secs() {
        cluster.call(&mut worker);
        cluster.advance(SECOND);
    }
    assert_eq!(reason(&cluster), "it made no progress for 30s (attempt 3, on x)");
}

#[test]
fn a_trial_that_hangs_after_it_was_told_to_suspend_is_taken_away() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    let key = cluster.call(&mut worker).grants[0].key;
    cluster.submit("a", "seeds=1 max_samples=500");
    for _ in 0..=POLICY.stall.as_secs() {
        cluster.call(&mut worker);
        cluster.advance(SECOND);
    }
    assert_eq!(cluster.call(&mut worker).orders, [(key, Abandon)]);
}
