//! A scheduler and a store in memory, joined as the shell joins the real ones.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use latentsweep_common::{
    Campaign, CampaignState, Capacity, CurvePoint, Key, Outcome, Record, Source, StoredCampaign, Trial,
    TrialStatus, Verdict,
};
use latentsweep_statistics::{Group, Known};

use super::worker::{Request, Worker};
use crate::{
    CampaignStatus, Policy,
    scheduler::{Demand, Grid, Reply, Scheduler, SlotStatus, settles},
};

pub(super) const SECOND: Duration = Duration::from_secs(1);
pub(super) const POLICY: Policy = Policy {
    lease: Duration::from_secs(10),
    stall: Duration::from_secs(30),
    max_attempts: 3,
    checkpoint_interval: Duration::from_secs(5),
    checkpoint_rate: 1 << 40,
    checkpoint_space: u64::MAX,
};

/// With a curve that falls at a rate of the trial's own.
fn record(trial: Trial, outcome: Outcome) -> Record {
    let scale = f32::from(trial.key().0[2]) + 1.0;
    let points = (1..=outcome.fact.samples() / 100)
        .map(|step| CurvePoint { samples: 100 * step, loss: scale / step as f32 });
    Record {
        trial,
        outcome,
        curve: points.collect(),
        provenance: Default::default(),
        attachments: Default::default(),
    }
}

#[derive(Default)]
pub(super) struct Store {
    campaigns: BTreeMap<String, StoredCampaign>,
    pub(super) outcomes: HashMap<Key, Outcome>,
    pub(super) failures: HashMap<Key, String>,
    pub(super) checkpoints: BTreeMap<Key, u64>,
}

impl Store {
    /// Returns the outcome that it holds afterwards.
    pub(super) fn record(&mut self, key: Key, outcome: Outcome) -> Outcome {
        let stored = self.outcomes.entry(key).or_insert(outcome.clone());
        if outcome.against(stored) == Verdict::Replaces {
            *stored = outcome;
        }
        if stored.fact.is_final() {
            self.checkpoints.remove(&key);
        }
        self.failures.remove(&key);
        stored.clone()
    }

    fn has_settled(&self, campaign: &StoredCampaign, grid: &Grid, slot: usize) -> bool {
        let outcome = self.outcomes.get(&grid.key(slot));
        outcome.is_some_and(|outcome| settles(outcome, grid.cell(slot).budget, campaign.min_numerics))
    }

    fn known(&self, stored: &StoredCampaign, campaign: &Campaign, trial: Trial) -> Option<Known> {
        let outcome =
            self.outcomes.get(&trial.key()).filter(|outcome| outcome.numerics >= stored.min_numerics)?;
        Some(Known::of(record(trial, outcome.clone()), campaign))
    }

    /// The trials in the rows of a campaign, each with the largest budget that it has there.
    pub(super) fn planned(&self, demand: &Demand) -> HashMap<Key, u64> {
        let mut budgets = HashMap::new();
        for sweep in demand.grid.campaign().sweeps() {
            for position in sweep.positions() {
                let trial = |position, seed| Trial {
                    cell: sweep.cell(position),
                    seed: sweep.seed_at(position, seed),
                };
                let group = Group::of(sweep, position);
                let positions: Vec<_> = group.positions().collect();
                let seeds = |&position: &u64| {
                    let trials = (0..sweep.most_seeds_at(position)).map(|seed| trial(position, seed));
                    trials.map(|trial| self.known(&demand.stored, demand.grid.campaign(), trial)).collect()
                };
                let known: Vec<Vec<_>> = positions.iter().map(seeds).collect();
                let facts = |cell: usize, seed| known[cell][seed as usize].as_ref();
                for (&position, wanted) in positions.iter().zip(group.decide(sweep, &facts).wanted) {
                    for seed in 0..wanted.seeds {
                        let budget = budgets.entry(trial(position, seed).key()).or_default();
                        *budget = wanted.budget.max(*budget);
                    }
                }
            }
        }
        budgets
    }

    fn demand(&self, campaign: &StoredCampaign) -> Demand {
        let grid = Grid::expand(Arc::new(Campaign::parse(&campaign.source).unwrap()));
        if grid.has_search() {
            let facts =
                (0..grid.len()).map(|slot| self.known(campaign, grid.campaign(), grid.trial(slot))).collect();
            return Demand::with_searches(campaign.clone(), grid, facts);
        }
        let done: Vec<_> = (0..grid.len()).map(|slot| self.has_settled(campaign, &grid, slot)).collect();
        Demand::new(campaign.clone(), grid, &done)
    }
}

pub(super) struct Cluster {
    pub(super) scheduler: Scheduler,
    pub(super) store: Store,
}

impl Cluster {
    pub(super) fn new(policy: Policy) -> Self {
        Self { scheduler: Scheduler::new(policy, <_>::default(), <_>::default()), store: Store::default() }
    }

    /// A cluster with one campaign, named `a`.
    pub(super) fn with(arguments: &str) -> Self {
        let mut cluster = Self::new(POLICY);
        cluster.submit("a", arguments);
        cluster
    }

    pub(super) fn submit(&mut self, name: &str, arguments: &str) {
        self.submit_from_numerics(name, arguments, 0);
    }

    pub(super) fn submit_from_numerics(&mut self, name: &str, arguments: &str, min_numerics: u32) {
        let overrides = arguments.split(' ').map(String::from).collect();
        self.submit_source(name, Source { overrides, ..Source::default() }, min_numerics);
    }

    pub(super) fn submit_source(&mut self, name: &str, source: Source, min_numerics: u32) {
        let source = Source { default_name: Some(name.into()), ..source };
        let campaign =
            StoredCampaign { name: name.into(), source, state: CampaignState::Active, min_numerics };
        self.scheduler.install(self.store.demand(&campaign));
        self.store.campaigns.insert(name.into(), campaign);
    }

    pub(super) fn set_state(&mut self, name: &str, state: CampaignState) {
        let campaign = self.store.campaigns.get_mut(name).unwrap();
        campaign.state = state;
        self.scheduler.amend(campaign.clone());
    }

    pub(super) fn delete(&mut self, name: &str) {
        self.store.campaigns.remove(name);
        self.scheduler.remove(name);
    }

    pub(super) fn retry(&mut self) {
        self.store.failures.drain().for_each(|(key, _)| self.scheduler.forgive(key));
    }

    /// Throws the scheduler away and builds another from the store.
    pub(super) fn restart(&mut self, grace: Duration) {
        let checkpoints = self.store.checkpoints.keys().copied().collect();
        self.scheduler =
            Scheduler::new(self.scheduler.policy.clone(), self.store.failures.clone(), checkpoints);
        for campaign in self.store.campaigns.values() {
            self.scheduler.install(self.store.demand(campaign));
        }
        self.scheduler.allow_grace(grace);
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.scheduler.advance(elapsed);
        self.store.failures.extend(self.scheduler.take_failures());
    }

    /// Loses every worker.
    pub(super) fn outlast_lease(&mut self) {
        self.advance(POLICY.lease + SECOND);
    }

    pub(super) fn answer(&mut self, request: &Request) -> Reply {
        for (key, outcome) in request.outcomes.clone() {
            let stored = self.store.record(key, outcome);
            let mut grids = self.scheduler.campaigns.values().map(|share| &share.demand.grid);
            let trial = grids
                .find_map(|grid| Some(grid.trial(grid.find(key).filter(|&slot| grid.needs_record(slot))?)));
            self.scheduler.settle(key, &stored, trial.map(|trial| record(trial, stored.clone())).as_ref());
        }
        let reply = self.scheduler.exchange(&request.report);
        self.store.failures.extend(self.scheduler.take_failures());
        reply
    }

    /// Returns how many of the worker's checkpoints were kept.
    pub(super) fn upload(&mut self, worker: &mut Worker) -> u64 {
        let mut kept = 0;
        for (key, samples) in worker.saves.drain(..) {
            if self.store.checkpoints.get(&key).is_none_or(|&stored| stored < samples) {
                self.store.checkpoints.insert(key, samples);
                self.scheduler.checkpoint_stored(key);
                kept += 1;
            }
        }
        kept
    }

    /// One undisturbed round trip.
    pub(super) fn call(&mut self, worker: &mut Worker) -> Reply {
        self.upload(worker);
        let reply = self.answer(&worker.request());
        worker.accept(&reply, &self.store.checkpoints);
        reply
    }

    pub(super) fn status(&self, name: &str) -> CampaignStatus {
        self.scheduler.campaign_status(name).unwrap()
    }

    /// What the rows of a campaign would hold.
    pub(super) fn findings(&self, name: &str) -> BTreeMap<Key, TrialStatus> {
        let planned = self.store.planned(self.scheduler.demand(name).unwrap());
        let finding = |key, budget| self.store.outcomes[&key].fact.finding(budget).unwrap();
        planned.into_iter().map(|(key, budget)| (key, finding(key, budget))).collect()
    }

    /// Pending, running, done and failed, after checking that all is consistent.
    pub(super) fn counts(&self, name: &str) -> [u64; 4] {
        self.check();
        let status = self.status(name);
        [status.pending, status.running, status.done, status.failed]
    }

    /// Asserts that the scheduler agrees with itself and with the store.
    pub(super) fn check(&self) {
        let Scheduler { workers, leases, failures, checkpoint_turns, campaigns, .. } = &self.scheduler;
        assert_eq!(*failures, self.store.failures);
        assert_eq!(workers.values().map(|worker| worker.held.len()).sum::<usize>(), leases.len());
        assert_eq!(checkpoint_turns.len(), leases.len());
        for (key, lease) in leases {
            assert!(workers[&lease.worker].held.contains(key) && !failures.contains_key(key));
        }
        campaigns.values().for_each(|share| self.check_demand(&share.demand));
    }

    fn check_demand(&self, demand: &Demand) {
        let mut counts = [0; 4];
        let planned = demand.grid.has_search().then(|| self.store.planned(demand));
        for slot in 0..demand.grid.len() {
            let key = demand.grid.key(slot);
            if let Some(planned) = &planned {
                let budget =
                    (demand.slot_status(slot) != SlotStatus::Spare).then(|| demand.grid.cell(slot).budget);
                assert_eq!(budget, planned.get(&key).copied(), "{}", demand.grid.trial(slot));
                if budget.is_none() {
                    continue;
                }
            }
            let expected = if self.store.has_settled(&demand.stored, &demand.grid, slot) {
                SlotStatus::Done
            } else if self.store.failures.contains_key(&key) {
                SlotStatus::Failed
            } else if self.scheduler.leases.contains_key(&key) {
                SlotStatus::Running
            } else {
                SlotStatus::Pending
            };
            assert_eq!(demand.slot_status(slot), expected, "{}", demand.grid.trial(slot));
            counts[expected as usize] += 1;
        }
        let status = demand.status(&[&Capacity::default()]);
        // A trial that rests between the rounds of a search does not count as done.
        let resting = counts[2] - status.done;
        assert!(resting == 0 || status.may_follow > 0);
        assert_eq!([status.pending, status.running, status.done + resting, status.failed], counts);
        assert_eq!(status.total, counts.iter().sum::<u64>());
        assert_eq!(status.unfit, status.pending, "every pending trial is queued, and no other");
    }
}
