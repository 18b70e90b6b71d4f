//! Leases, when messages, workers and the coordinator come and go.

use std::time::Duration;

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::Worker,
};
use crate::scheduler::Instruction::Abandon;

#[test]
fn a_lease_lasts_while_its_worker_reports_and_expires_when_it_stops() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    for _ in 0..5 {
        cluster.call(&mut worker);
        worker.train(1);
        cluster.advance(POLICY.lease);
        assert_eq!(cluster.counts("a"), [0, 1, 0, 0]);
    }
    cluster.advance(SECOND);
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
    assert_eq!(cluster.scheduler.worker_count(), 0);
}

#[test]
fn the_grants_of_a_lost_reply_are_made_again_at_no_cost() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=3"), Worker::new(1, "x", 1));
    let lost = cluster.answer(&worker.request());
    cluster.call(&mut worker);
    assert_eq!(worker.keys(), [lost.grants[0].key]);
    assert_eq!(cluster.counts("a"), [2, 1, 0, 0]);
    assert!(cluster.scheduler.attempts.is_empty());
}

#[test]
fn late_and_doubled_reports_change_nothing() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=3"), Worker::new(1, "x", 1));
    let late = worker.request();
    cluster.call(&mut worker);
    worker.finish_all();
    let doubled = worker.request();
    cluster.answer(&doubled);
    for request in [late, doubled] {
        assert!(cluster.answer(&request).grants.is_empty());
        assert_eq!(cluster.counts("a"), [1, 1, 1, 0]);
    }
}

#[test]
fn a_late_report_does_not_bring_back_a_worker_that_left() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    let late = worker.request();
    worker.leaving = true;
    cluster.call(&mut worker);
    assert!(cluster.answer(&late).grants.is_empty());
    assert_eq!(cluster.scheduler.worker_count(), 0);

    cluster.advance(POLICY.lease * 100);
    assert!(cluster.scheduler.departures.is_empty());
}

#[test]
fn a_worker_that_returns_keeps_what_nobody_else_took() {
    let mut cluster = Cluster::with("seeds=2");
    let (mut absent, mut other) = (Worker::new(1, "x", 2), Worker::new(2, "x", 1));
    cluster.call(&mut absent);
    cluster.outlast_lease();
    let taken = cluster.call(&mut other).grants[0].key;
    assert_eq!(cluster.call(&mut absent).orders, [(taken, Abandon)]);
    assert_eq!(cluster.counts("a"), [0, 2, 0, 0]);
}

#[test]
fn an_outcome_needs_no_lease_and_stops_the_second_run() {
    let mut cluster = Cluster::with("seeds=1");
    let (mut absent, mut other) = (Worker::new(1, "x", 1), Worker::new(2, "x", 1));
    let key = cluster.call(&mut absent).grants[0].key;
    cluster.outlast_lease();
    cluster.call(&mut other);
    absent.finish_all();
    cluster.call(&mut absent);
    assert_eq!(cluster.call(&mut other).orders, [(key, Abandon)]);
    assert_eq!(cluster.counts("a"), [0, 0, 1, 0]);
}

#[test]
fn after_a_restart_workers_have_a_grace_to_say_what_they_hold() {
    let mut cluster = Cluster::with("seeds=3");
    let (mut holder, mut first_back) = (Worker::new(1, "x", 2), Worker::new(2, "x", 3));
    cluster.call(&mut holder);
    cluster.restart(3 * SECOND);
    let reply = cluster.call(&mut first_back);
    assert!(reply.grants.is_empty() && !reply.idle);
    assert!(cluster.call(&mut holder).orders.is_empty());
    cluster.advance(3 * SECOND);
    assert_eq!(cluster.call(&mut first_back).grants.len(), 1);
}

#[test]
fn there_is_no_grace_when_nothing_could_be_running() {
    let mut cluster = Cluster::new(POLICY);
    cluster.restart(3 * SECOND);
    cluster.submit("a", "seeds=1");
    assert_eq!(cluster.call(&mut Worker::new(1, "x", 1)).grants.len(), 1);
}

#[test]
fn a_failed_commit_loses_nothing_whether_or_not_it_took_effect() {
    for took_effect in [false, true] {
        let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
        cluster.call(&mut worker);
        worker.finish_all();
        let (key, outcome) = worker.request().outcomes.remove(0);
        if took_effect {
            cluster.store.record(key, outcome);
        }
        cluster.restart(Duration::ZERO);
        assert_eq!(cluster.status("a").done, u64::from(took_effect));
        assert!(cluster.call(&mut worker).grants.is_empty());
        assert_eq!(cluster.counts("a"), [0, 0, 1, 0]);
    }
}
