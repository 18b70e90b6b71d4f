//! Seeded faults on every side, then healing, after which every trial must have its one outcome.

use std::{collections::BTreeMap, time::Duration};

use latentsweep_common::CampaignState::{Active, Paused};
use latentsweep_common::Key;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::{Request, Worker, true_outcome},
};

const SAMPLES_PER_SECOND: u64 = 200;
const SECONDS_OF_FAULTS: u64 = 60;
const SECONDS_TO_HEAL: u64 = 400;
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    LostRequest,
    LateRequest,
    DoubledRequest,
    LostReply,
    WorkerKilled,
    WorkerDrained,
    WorkerCutOff,
    CoordinatorKilled,
    CommitFailedBefore,
    CommitFailedAfter,
    TrialPanicked,
    TrialKilledWorker,
    CheckpointStored,
    CheckpointResumed,
}

const KINDS_OF_EVENT: usize = Event::CheckpointResumed as usize + 1;

fn panics(key: Key) -> bool {
    key.0[1] == 0
}

fn kills_its_worker(key: Key) -> bool {
    key.0[1] == 1
}

struct Simulation {
    random: ChaCha8Rng,
    cluster: Cluster,
    /// Each with the second until which it is cut off.
    machines: Vec<(Worker, u64)>,
    /// Each with the second at which it arrives.
    in_flight: Vec<(Request, u64)>,
    /// Strikes the next request that carries an outcome.
    commit_fault: Option<Event>,
    second: u64,
    last_id: u64,
    events: BTreeMap<Event, u64>,
    samples_trained: u64,
    /// Some trials panic, or kill their workers.
    has_poison: bool,
}

impl Simulation {
    fn new(seed: u64, workers: u64) -> Self {
        let mut simulation = Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            cluster: Cluster::new(POLICY),
            machines: Vec::new(),
            in_flight: Vec::new(),
            commit_fault: None,
            second: 0,
            last_id: 0,
            events: BTreeMap::new(),
            samples_trained: 0,
            has_poison: true,
        };
        simulation.machines = (0..workers).map(|_| (simulation.new_worker(), 0)).collect();
        simulation
    }

    fn new_worker(&mut self) -> Worker {
        self.last_id += 1;
        let host = format!("host-{}", self.random.random_range(0..50));
        Worker::new(self.last_id, &host, self.random.random_range(1..=3))
    }

    fn note(&mut self, event: Event, times: u64) {
        if times > 0 {
            *self.events.entry(event).or_default() += times;
        }
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.second < SECONDS_OF_FAULTS && self.random.random_bool(probability)
    }

    fn strikes(&mut self, event: Event, probability: f64) -> bool {
        let strikes = self.chance(probability);
        self.note(event, strikes.into());
        strikes
    }

    /// Returns the samples trained, over those that an undisturbed run needs.
    fn run(&mut self, seed: u64) -> f64 {
        let seeds = self.machines.len();
        let grid = |d: &str, rest: &str| format!("width={} d={d} seeds={seeds} {rest}", 8 + seed);
        self.cluster.submit("a", &grid("30,40,50", "max_samples=3000"));
        self.cluster.submit("b", &grid("40,50,60", "priority=3"));
        while self.second < SECONDS_OF_FAULTS || !self.cluster.scheduler.is_idle() {
            match self.second {
                10 => self.cluster.submit("c", &grid("60,70,80", "max_samples=4000")),
                20 => self.cluster.set_state("b", Paused),
                25 => self.cluster.submit("c", &grid("60,70,80", "max_samples=2500")),
                30 => self.cluster.set_state("b", Active),
                40 => self.cluster.submit("a", &grid("30,40,50", "max_samples=4500")),
                _ => {}
            }
            self.pass_a_second();
            if self.second.is_multiple_of(10) {
                self.cluster.check();
            }
            assert!(self.second < SECONDS_OF_FAULTS + SECONDS_TO_HEAL, "seed {seed} does not heal");
        }
        self.cluster.check();
        self.samples_trained as f64 / self.check_outcomes(seed) as f64
    }

    fn pass_a_second(&mut self) {
        self.second += 1;
        self.cluster.advance(SECOND);
        if self.strikes(Event::CoordinatorKilled, 0.03) {
            self.cluster.restart(GRACE);
        }
        for fault in [Event::CommitFailedBefore, Event::CommitFailedAfter] {
            if self.chance(0.03) {
                self.commit_fault = Some(fault);
            }
        }
        let arrived: Vec<_> = self.in_flight.extract_if(.., |(_, at)| *at <= self.second).collect();
        for (request, _) in arrived {
            self.cluster.answer(&request);
        }
        let mut machines = std::mem::take(&mut self.machines);
        for (worker, cut_off_until) in &mut machines {
            self.work(worker);
            if self.strikes(Event::WorkerCutOff, 0.002) {
                *cut_off_until = self.second + self.random.random_range(5..25);
            }
            if self.second >= *cut_off_until {
                self.converse(worker);
            }
        }
        self.machines = machines;
    }

    fn work(&mut self, worker: &mut Worker) {
        let is_poisoned = self.has_poison && worker.jobs.keys().any(|&key| kills_its_worker(key));
        self.note(Event::TrialKilledWorker, is_poisoned.into());
        if is_poisoned || worker.leaving || self.strikes(Event::WorkerKilled, 0.003) {
            *worker = self.new_worker();
        }
        let has_poison = self.has_poison;
        for key in worker.keys().into_iter().filter(|&key| has_poison && panics(key)) {
            worker.crash(key);
            self.note(Event::TrialPanicked, 1);
        }
        self.samples_trained += worker.train(SAMPLES_PER_SECOND);
        worker.leaving = self.strikes(Event::WorkerDrained, 0.003);
    }

    fn converse(&mut self, worker: &mut Worker) {
        let stored = self.cluster.upload(worker);
        self.note(Event::CheckpointStored, stored);
        let request = worker.request();
        if self.strikes(Event::LostRequest, 0.03) {
            return;
        }
        let is_late = self.strikes(Event::LateRequest, 0.03);
        if is_late || self.strikes(Event::DoubledRequest, 0.03) {
            self.in_flight.push((request.clone(), self.second + self.random.random_range(1..15)));
        }
        if is_late || self.fails_to_commit(&request) {
            return;
        }
        let reply = self.cluster.answer(&request);
        if self.strikes(Event::LostReply, 0.03) {
            return;
        }
        for (key, outcome) in &request.outcomes {
            assert!(self.cluster.store.outcomes[key].fact.samples() >= outcome.fact.samples());
        }
        worker.accept(&reply, &self.cluster.store.checkpoints);
        self.note(
            Event::CheckpointResumed,
            reply.grants.iter().filter(|grant| grant.has_checkpoint).count() as u64,
        );

        let leased = self.cluster.scheduler.workers.get(&worker.info.id);
        for key in leased.iter().flat_map(|leased| &leased.held) {
            assert!(worker.jobs.contains_key(key), "a worker is trusted with a trial that it does not hold");
        }
        for key in worker.jobs.keys() {
            let lease = self.cluster.scheduler.leases.get(key);
            assert!(lease.is_none_or(|lease| lease.worker == worker.info.id), "two workers keep one trial");
        }
    }

    fn fails_to_commit(&mut self, request: &Request) -> bool {
        let Some(fault) = self.commit_fault.take_if(|_| !request.outcomes.is_empty()) else { return false };
        if fault == Event::CommitFailedAfter {
            for (key, outcome) in request.outcomes.clone() {
                self.cluster.store.record(key, outcome);
            }
        }
        self.note(fault, 1);
        self.cluster.restart(GRACE);
        true
    }

    /// Asserts that the poisonous trials have failed and that each other has its true finding. Returns the
    /// samples that the findings stand for.
    fn check_outcomes(&self, seed: u64) -> u64 {
        let Cluster { scheduler, store } = &self.cluster;
        for grid in scheduler.campaigns.values().map(|share| &share.demand.grid) {
            for slot in 0..grid.len() {
                let (key, budget) = (grid.key(slot), grid.cell(slot).budget);
                let is_poison = panics(key) || kills_its_worker(key);
                assert_eq!(store.failures.contains_key(&key), is_poison, "seed {seed}: {}", grid.trial(slot));
                let finding = store.outcomes.get(&key).and_then(|outcome| outcome.fact.finding(budget));
                assert_eq!(finding, true_outcome(key, budget).fact.finding(budget).filter(|_| !is_poison));
            }
        }
        store.outcomes.values().map(|outcome| outcome.fact.samples()).sum()
    }
}

#[test]
fn a_thousand_workers_lose_nothing_and_repeat_little() {
    let mut simulation = Simulation::new(0, 1000);
    let work = simulation.run(0);
    println!("{work:.3} of the work in {} s, with {:?}", simulation.second, simulation.events);
    assert_eq!(simulation.events.len(), KINDS_OF_EVENT, "{:?}", simulation.events);
    assert!(work < 1.15, "{work}");
}

#[test]
fn small_clusters_lose_nothing_under_many_seeds() {
    let mut events = BTreeMap::new();
    let mut most_work = 0.0_f64;
    for seed in 0..100 {
        let mut simulation = Simulation::new(seed, 2 + seed % 10);
        most_work = most_work.max(simulation.run(seed));
        events.append(&mut simulation.events);
    }
    println!("at most {most_work:.3} of the work");
    assert_eq!(events.len(), KINDS_OF_EVENT, "{events:?}");
    assert!(most_work < 1.4, "{most_work}");
}

#[test]
fn searches_choose_the_same_trials_through_faults_and_beside_other_campaigns() {
    for seed in 0..20 {
        let rates = format!("width={} lr=0.01,0.02,0.04", 8 + seed);
        let grid = format!("{rates} d=30,40,50,60,70,80");
        let searches = [
            format!("{rates} d=30,40 tune=lr seeds=4 precision=0.3 max_seeds=8"),
            format!("{grid} boundary=d seeds=4 max_samples=3000"),
            format!("{grid} boundary=d tune=lr seeds=2 max_samples=2000"),
            format!(
                "width={} d=30,40 lr={{log_uniform=[0.001,1]}} candidates=13 minimize=loss batch=2 seeds=2 max_samples=1600",
                8 + seed
            ),
        ];
        let search = &searches[seed as usize % searches.len()];
        let (mut calm, mut worker) = (Cluster::with(search), Worker::new(1, "host", 4));
        while !calm.call(&mut worker).idle {
            worker.finish_all();
        }

        let mut simulation = Simulation { has_poison: false, ..Simulation::new(seed, 6) };
        simulation.cluster.submit("a", search);
        simulation.cluster.submit("other", &format!("{grid} seed=1,1000000000 max_samples=2500"));
        while simulation.second < SECONDS_OF_FAULTS || !simulation.cluster.scheduler.is_idle() {
            simulation.pass_a_second();
            assert!(simulation.second < SECONDS_OF_FAULTS + SECONDS_TO_HEAL, "seed {seed} does not heal");
        }
        simulation.cluster.check();
        assert_eq!(simulation.cluster.findings("a"), calm.findings("a"), "{search}");
    }
}
