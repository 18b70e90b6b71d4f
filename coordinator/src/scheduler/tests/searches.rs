//! A search that spans several cells and raises their budgets, as `precision` never does.

use std::sync::Arc;

use latentsweep_common::{Campaign, Fact, Source, TrialStatus};
use latentsweep_statistics::{GroupFacts, Search, Wanted};
use latentsweep_store::{CampaignState, StoredCampaign};

use super::{
    cluster::{Cluster, POLICY},
    worker::{Worker, samples_needed},
};
use crate::scheduler::{Demand, Grid};

const CELLS: usize = 4;

/// Races the first seeds of four cells under doubling budgets, and then gives the winner three seeds.
struct Race;

impl Search for Race {
    fn group(&self, _: u64) -> Vec<u64> {
        (0..CELLS as u64).collect()
    }

    fn wanted(&self, max_samples: &[u64], facts: GroupFacts<'_>) -> Vec<Wanted> {
        let mut wanted = vec![Wanted { seeds: 1, budget: 250 }; CELLS];
        while let Some(findings) =
            (0..CELLS).map(|cell| facts(cell, 0)?.finding(wanted[0].budget)).collect::<Option<Vec<_>>>()
        {
            let reached = (0..CELLS).filter(|&cell| matches!(findings[cell], TrialStatus::Reached { .. }));
            if let Some(winner) = reached.min_by_key(|&cell| findings[cell].samples()) {
                wanted[winner] = Wanted { seeds: 3, budget: max_samples[winner] };
                break;
            }
            wanted.iter_mut().for_each(|wanted| wanted.budget *= 2);
        }
        wanted
    }
}

#[test]
fn a_race_trains_its_losers_only_as_far_as_it_must() {
    let overrides = ["name=a", "d=30,31,32,33", "seeds=6", "precision=0.1"].map(String::from).into();
    let source = Source { overrides, ..Source::default() };
    let campaign = Arc::new(Campaign::parse(&source).unwrap());
    let first_seeds = campaign.sweeps()[0].trials().filter(|trial| trial.seed == 0);
    let needed: Vec<_> = first_seeds.map(|trial| (samples_needed(trial.key()), trial.key())).collect();
    let stored = StoredCampaign { name: "a".into(), source, state: CampaignState::Active, min_numerics: 0 };
    let grid = Grid::expand(campaign);
    let facts = vec![None; grid.len()];

    let (mut cluster, mut worker) = (Cluster::new(POLICY), Worker::new(1, "host", 2));
    cluster.scheduler.install(Demand::with_searches(stored, grid, facts, |_| Some(Arc::new(Race))));
    while !cluster.call(&mut worker).idle {
        worker.finish_all();
    }

    let least = needed.iter().map(|(samples, _)| *samples).min().unwrap();
    let last_budget = 250 * least.div_ceil(250).next_power_of_two();
    assert!(needed.iter().any(|(samples, _)| *samples > last_budget), "{needed:?}");
    for (samples, key) in needed {
        let fact = cluster.store.outcomes[&key].fact;
        assert_eq!(
            (fact.samples(), matches!(fact, Fact::Reached { .. })),
            (samples.min(last_budget), samples <= last_budget)
        );
    }
    assert_eq!((cluster.store.outcomes.len(), cluster.status("a").done), (CELLS + 2, CELLS as u64 + 2));
}
