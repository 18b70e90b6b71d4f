//! Which trial goes to which worker.

use std::collections::BTreeSet;

use super::{cluster::Cluster, worker::Worker};

#[test]
fn every_first_seed_comes_first_and_costly_cells_lead() {
    let mut cluster = Cluster::with("d=30,90,60 seeds=2");
    let grants = cluster.call(&mut Worker::new(1, "x", 9)).grants;
    let order: Vec<_> = grants.iter().map(|grant| (grant.trial().seed, grant.trial().cell.d)).collect();
    assert_eq!(order, [(0, 90), (0, 60), (0, 30), (1, 90), (1, 60), (1, 30)]);
}

#[test]
fn late_seeds_come_in_doubling_blocks_in_the_order_of_their_keys() {
    let mut cluster = Cluster::with("seeds=128");
    let grants = cluster.call(&mut Worker::new(1, "x", 128)).grants;
    assert!(grants[..32].iter().map(|grant| grant.trial().seed).eq(0..32));
    for seeds in [32..64, 64..128] {
        let block = &grants[seeds.clone()];
        assert!(block.is_sorted_by_key(|grant| grant.key));
        assert!(block.iter().all(|grant| seeds.contains(&(grant.trial().seed as usize))));
    }
}

#[test]
fn each_trial_is_leased_once() {
    let mut cluster = Cluster::with("seeds=8");
    let grants: Vec<_> = (0..10).flat_map(|id| cluster.call(&mut Worker::new(id, "x", 1)).grants).collect();
    assert_eq!(grants.len(), 8);
    assert_eq!(grants.iter().map(|grant| grant.key).collect::<BTreeSet<_>>().len(), 8);
}

#[test]
fn a_worker_takes_only_what_fits_beside_its_other_trials() {
    let mut cluster = Cluster::with("seeds=4");
    let mut worker = Worker::new(1, "x", 4);
    worker.cpu().memory = cluster.scheduler.demand("a").unwrap().grid.cell(0).needs.memory * 5 / 2;
    assert_eq!(cluster.call(&mut worker).grants.len(), 2);
    assert_eq!(cluster.call(&mut worker).grants.len(), 0);
    assert_eq!(cluster.status("a").unfit, 0);
}

#[test]
fn trials_that_fit_no_worker_are_counted_and_block_nothing() {
    let mut cluster = Cluster::with("d=30,30000 seeds=3");
    assert_eq!(cluster.status("a").unfit, 0, "without workers there is nothing to fit");
    let mut small = Worker::new(1, "x", 8);
    small.cpu().memory = 50 << 20;
    assert_eq!(cluster.call(&mut small).grants.len(), 3);
    assert_eq!(cluster.status("a").unfit, 3);
    assert!(cluster.status("a").unfit_memory > small.info.memory());

    assert_eq!(cluster.call(&mut Worker::new(2, "y", 1)).grants[0].trial().cell.d, 30000);
    assert_eq!(cluster.status("a").unfit, 0);
}

#[test]
fn idle_means_nothing_pending_or_running() {
    let mut cluster = Cluster::with("seeds=1");
    let (mut busy, mut spare) = (Worker::new(1, "x", 1), Worker::new(2, "x", 0));
    assert!(!cluster.call(&mut spare).idle);
    cluster.call(&mut busy);
    assert!(!cluster.call(&mut spare).idle);
    busy.finish_all();
    assert!(cluster.call(&mut busy).idle);
    assert!(cluster.call(&mut spare).idle);
}
