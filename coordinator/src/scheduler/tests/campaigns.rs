//! Campaigns that overlap, change and stop.

use std::time::Duration;

use latentsweep_common::CampaignState::{Active, Cancelled, Paused};
use latentsweep_common::{NUMERICS, Outcome};

use super::{
    cluster::Cluster,
    worker::{Worker, true_outcome},
};
use crate::scheduler::Instruction::{Abandon, Suspend};

#[test]
fn a_shared_trial_runs_once_under_the_larger_budget() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1 max_samples=500"), Worker::new(1, "x", 2));
    cluster.submit("b", "seeds=1 max_samples=800");
    let grants = cluster.call(&mut worker).grants;
    assert_eq!(Vec::from_iter(grants.iter().map(|grant| grant.trial().cell.max_samples)), [800]);
    assert_eq!([cluster.counts("a"), cluster.counts("b")], [[0, 1, 0, 0]; 2]);
    worker.finish_all();
    cluster.call(&mut worker);
    assert_eq!([cluster.counts("a"), cluster.counts("b")], [[0, 0, 1, 0]; 2]);
}

#[test]
fn smaller_budgets_are_answered_while_a_larger_one_trains_on() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1 max_samples=900"), Worker::new(1, "x", 2));
    cluster.call(&mut worker);
    worker.train(300);
    cluster.submit("passed", "seeds=1 max_samples=100");
    cluster.submit("ahead", "seeds=1 max_samples=500");
    for (samples, expected) in [(0, [0, 1, 0]), (300, [0, 1, 1]), (300, [1, 1, 1])] {
        worker.train(samples);
        for _ in 0..3 {
            assert!(cluster.call(&mut worker).grants.is_empty());
        }
        assert_eq!(["a", "passed", "ahead"].map(|name| cluster.counts(name)[2]), expected);
    }
}

#[test]
fn two_budgets_in_one_campaign_are_one_trial() {
    let mut cluster = Cluster::with("seeds=1 max_samples=500,800");
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
    assert_eq!(cluster.call(&mut Worker::new(1, "x", 2)).grants[0].trial().cell.max_samples, 800);
}

#[test]
fn pause_and_cancel_save_a_trial_for_later() {
    for state in [Paused, Cancelled] {
        let (mut cluster, mut worker) = (Cluster::with("seeds=2"), Worker::new(1, "x", 1));
        let key = cluster.call(&mut worker).grants[0].key;
        cluster.set_state("a", state);
        assert_eq!(cluster.call(&mut worker).orders, [(key, Suspend)]);
        worker.train(1);
        assert!(cluster.call(&mut worker).idle);
        assert_eq!(cluster.counts("a"), [2, 0, 0, 0]);

        cluster.set_state("a", Active);
        let grant = &cluster.call(&mut worker).grants[0];
        assert_eq!((grant.key, grant.has_checkpoint), (key, true));
    }
}

#[test]
fn a_trial_stops_only_when_no_campaign_wants_it() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    let key = cluster.call(&mut worker).grants[0].key;
    cluster.submit("b", "seeds=1");
    cluster.set_state("a", Paused);
    assert_eq!(cluster.call(&mut worker).orders, []);
    cluster.delete("b");
    assert_eq!(cluster.call(&mut worker).orders, [(key, Suspend)]);
    cluster.delete("a");
    assert_eq!(cluster.call(&mut worker).orders, [(key, Abandon)]);
    cluster.call(&mut worker);
    assert!(cluster.scheduler.running().is_empty());
}

#[test]
fn an_outcome_that_comes_after_a_cancellation_is_kept() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=2"), Worker::new(1, "x", 1));
    cluster.call(&mut worker);
    cluster.set_state("a", Cancelled);
    worker.finish_all();
    cluster.call(&mut worker);
    assert_eq!(cluster.counts("a"), [1, 0, 1, 0]);
}

#[test]
fn a_lowered_budget_saves_a_trial_before_leasing_it_again() {
    for restarts in [false, true] {
        let (mut cluster, mut worker) = (Cluster::with("seeds=1 max_samples=800"), Worker::new(1, "x", 2));
        let key = cluster.call(&mut worker).grants[0].key;
        cluster.submit("a", "seeds=1 max_samples=500");
        if restarts {
            cluster.restart(Duration::ZERO);
        }
        let reply = cluster.call(&mut worker);
        assert_eq!((reply.orders, reply.grants.len()), (vec![(key, Suspend)], 0));
        worker.train(1);
        let grant = &cluster.call(&mut worker).grants[0];
        assert_eq!((grant.trial().cell.max_samples, grant.has_checkpoint), (500, true));
    }
}

#[test]
fn a_raised_budget_lets_a_trial_finish_and_then_runs_what_survived() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1 max_samples=500"), Worker::new(1, "x", 1));
    cluster.call(&mut worker);
    cluster.submit("a", "seeds=1 max_samples=9000");
    assert_eq!(cluster.call(&mut worker).orders, []);
    worker.finish_all();
    assert_eq!(cluster.call(&mut worker).grants[0].trial().cell.max_samples, 9000);
    worker.finish_all();
    cluster.call(&mut worker);
    for budget in ["100", "90000"] {
        cluster.submit("a", &format!("seeds=1 max_samples={budget}"));
        assert_eq!(cluster.counts("a"), [0, 0, 1, 0]);
    }
}

/// Campaign `a`, whose one trial survived 800 samples under older numerics.
fn finished_long_ago() -> Cluster {
    let mut cluster = Cluster::with("seeds=1 max_samples=800");
    let key = cluster.scheduler.demand("a").unwrap().grid.key(0);
    cluster.store.record(key, Outcome { numerics: NUMERICS - 1, ..true_outcome(key, 800) });
    cluster.restart(Duration::ZERO);
    cluster
}

#[test]
fn older_numerics_are_computed_again_only_on_request() {
    let (mut cluster, mut worker) = (finished_long_ago(), Worker::new(1, "x", 1));
    assert!(cluster.call(&mut worker).idle);
    cluster.submit_from_numerics("a", "seeds=1 max_samples=800", NUMERICS);
    assert_eq!(cluster.call(&mut worker).grants.len(), 1);
    worker.finish_all();
    assert!(cluster.call(&mut worker).idle);
}

#[test]
fn recomputing_under_a_smaller_budget_reopens_the_trial_for_a_larger() {
    let (mut cluster, mut worker) = (finished_long_ago(), Worker::new(1, "x", 1));
    cluster.submit_from_numerics("b", "seeds=1 max_samples=500", NUMERICS);
    cluster.call(&mut worker);
    worker.finish_all();
    assert_eq!(cluster.call(&mut worker).grants[0].trial().cell.max_samples, 800);
    assert_eq!([cluster.counts("a"), cluster.counts("b")], [[0, 1, 0, 0], [0, 0, 1, 0]]);
}
