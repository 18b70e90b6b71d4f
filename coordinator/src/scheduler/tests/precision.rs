//! Campaigns that add seeds. `Cluster::check` compares what they want with the rule, applied to the store afresh.

use std::collections::HashMap;

use latentsweep_common::{Fact, Key, NUMERICS, Outcome, Source};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::{Worker, true_outcome},
};

const NARROW: &str = "seeds=4 max_seeds=20 precision=0.02";

fn key_of(cluster: &Cluster, seed: u64) -> Key {
    let grid = &cluster.scheduler.demand("a").unwrap().grid;
    grid.key((0..grid.len()).find(|&slot| grid.trial(slot).seed == seed).unwrap())
}

fn deliver(cluster: &mut Cluster, key: Key, outcome: Outcome) {
    cluster.scheduler.settle(key, &cluster.store.record(key, outcome), None);
}

fn reach(cluster: &mut Cluster, seed: u64, samples: u64, numerics: u32) {
    let key = key_of(cluster, seed);
    deliver(cluster, key, Outcome { numerics, ..Outcome::new(Fact::Reached { samples, loss: 0.01 }) });
}

#[test]
fn the_last_finding_of_a_look_brings_on_the_next() {
    let mut cluster = Cluster::with(NARROW);
    let mut totals = Vec::new();
    for seed in 0..20 {
        assert!(!cluster.status("a").has_ended());
        totals.push(cluster.status("a").total);
        reach(&mut cluster, seed, 1000 * (seed + 1), NUMERICS);
    }
    totals.dedup();
    assert_eq!((totals, cluster.counts("a")), (vec![4, 8, 16, 20], [0, 0, 20, 0]));
}

#[test]
fn spare_seeds_are_kept_and_count_once_they_are_wanted() {
    let mut cluster = Cluster::with(NARROW);
    (1..20).for_each(|seed| reach(&mut cluster, seed, 5000, NUMERICS));
    assert_eq!(cluster.counts("a"), [1, 0, 3, 0]);
    reach(&mut cluster, 0, 5000, NUMERICS);
    assert_eq!(cluster.counts("a"), [0, 0, 8, 0]);
    assert!(cluster.scheduler.uses(key_of(&cluster, 19)));

    // Newer numerics change a finding, and with it the decision.
    reach(&mut cluster, 0, 9000, NUMERICS + 1);
    assert_eq!(cluster.counts("a"), [0, 0, 16, 0]);
    reach(&mut cluster, 0, 5000, NUMERICS + 2);
    assert_eq!(cluster.counts("a"), [0, 0, 8, 0]);
}

#[test]
fn a_failed_trial_holds_its_cell_until_it_is_retried() {
    let mut cluster = Cluster::with(NARROW);
    (1..4).for_each(|seed| reach(&mut cluster, seed, 5000, NUMERICS));
    let failures = [0, 5].map(|seed| (key_of(&cluster, seed), "it crashed".to_owned()));
    cluster.store.failures.extend(failures);
    cluster.restart(SECOND);
    assert_eq!((cluster.counts("a"), cluster.status("a").phase()), ([0, 0, 3, 1], "failed"));
    assert_eq!(cluster.scheduler.status(None, false).failures.len(), 1);
    reach(&mut cluster, 0, 5000, NUMERICS);
    assert_eq!(cluster.counts("a"), [3, 0, 4, 1]);
    cluster.retry();
    assert_eq!(cluster.counts("a"), [4, 0, 4, 0]);
}

/// Sweeps that overlap in their cells, under different budgets, seeds and precisions.
fn overlapping_sweeps(random: &mut ChaCha8Rng, width: u64) -> Source {
    let mut text = format!("width = {width}\n");
    for sweep in 0..random.random_range(1..4) {
        let (d, budget) = (random.random_range(30..32), [1500, 3000, 4000, 9000][random.random_range(0..4)]);
        text += &format!("[[sweep]]\nd = [{d}, {}]\nmax_samples = {budget}\n", d + 1);
        text += &match random.random_range(0..4) {
            0 if sweep > 0 => "seed = [17, 2, 9]\n".to_owned(),
            _ => format!(
                "seeds = {}\nmax_seeds = {}\nprecision = {}\n",
                random.random_range(1..10),
                random.random_range(10..40),
                random.random_range(0.2..0.7)
            ),
        };
    }
    Source { text, ..Source::default() }
}

/// What a campaign wants in the end, found without a worker or any news reaching a scheduler.
fn wanted_when_all_is_known(source: &Source) -> HashMap<Key, u64> {
    let mut cluster = Cluster::new(POLICY);
    cluster.submit_source("a", source.clone(), 0);
    let demand = cluster.scheduler.demand("a").unwrap();
    for key in (0..demand.grid.len()).map(|slot| demand.grid.key(slot)) {
        cluster.store.record(key, true_outcome(key, u64::MAX));
    }
    cluster.store.planned(demand)
}

#[test]
fn the_same_seeds_are_wanted_whatever_happens_on_the_way() {
    let (mut stopped_early, mut grew) = (0, 0);
    for seed in 0..30 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut cluster = Cluster::new(POLICY);
        let mut sources = HashMap::new();
        let mut workers: Vec<_> = (0..3).map(|id| Worker::new(id, &format!("host-{id}"), 4)).collect();
        for step in 0.. {
            let name = ["a", "b"][step % 2];
            let event = match step {
                0..2 => Some(0),
                2..30 => Some(random.random_range(0..12)),
                _ => None,
            };
            match event {
                Some(0) => {
                    let source = overlapping_sweeps(&mut random, 8 + seed);
                    cluster.submit_source(name, source.clone(), 0);
                    sources.insert(name, source);
                }
                Some(1) => cluster.restart(SECOND),
                Some(2) => workers[0] = Worker::new(step as u64 + 10, "host-0", 4),
                // As `merge` would bring it: any trial, under any budget.
                Some(3..8) => {
                    let grid = &cluster.scheduler.demand(name).unwrap().grid;
                    let key = grid.key(random.random_range(0..grid.len()));
                    deliver(&mut cluster, key, true_outcome(key, random.random_range(1..6000)));
                }
                _ => {}
            }
            cluster.advance(SECOND);
            for worker in &mut workers {
                worker.train(random.random_range(0..6000));
                cluster.call(worker);
            }
            cluster.check();
            if step >= 30 && cluster.scheduler.is_idle() {
                break;
            }
            assert!(step < 500, "seed {seed} does not end");
        }
        for (name, source) in sources {
            let (demand, wanted) =
                (cluster.scheduler.demand(name).unwrap(), wanted_when_all_is_known(&source));
            assert_eq!(cluster.store.planned(demand), wanted, "seed {seed}");
            assert_eq!(cluster.counts(name), [0, 0, wanted.len() as u64, 0], "seed {seed}");
            stopped_early += u32::from(wanted.len() < demand.grid.len());
            grew += u32::from(wanted.len() as u64 > demand.grid.campaign().trial_count());
        }
    }
    assert!(stopped_early > 20 && grew > 20, "{stopped_early} stopped early and {grew} grew");
}
