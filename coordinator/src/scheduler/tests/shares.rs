//! How campaigns share workers, and what they are told of their pace.

use std::{collections::BTreeMap, time::Duration};

use latentsweep_common::CampaignState::{Active, Paused};
use latentsweep_common::Key;

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::Worker,
};
use crate::Policy;

/// Ten of these make one tick of the scheduler's clock, as when trials are shorter than the shell's tick.
const SHORT_STEP: Duration = Duration::from_millis(10);
const LONG_STEP: Duration = Duration::from_secs(600);
const TICK: Duration = Duration::from_millis(100);

/// One worker, and campaigns `a` with `d=30` and `b` with `d=60`.
struct Contest {
    cluster: Cluster,
    worker: Worker,
    step: Duration,
    /// How many steps a trial of each campaign takes.
    lengths: [u32; 2],
    steps_left: BTreeMap<Key, u32>,
    unticked: Duration,
}

impl Contest {
    fn new(threads: u32, step: Duration, lengths: [u32; 2]) -> Self {
        let never = Duration::MAX;
        Self {
            cluster: Cluster::new(Policy {
                lease: never,
                stall: never,
                checkpoint_interval: never,
                ..POLICY
            }),
            worker: Worker::new(1, "x", threads),
            step,
            lengths,
            steps_left: BTreeMap::new(),
            unticked: Duration::ZERO,
        }
    }

    fn enter(&mut self, name: &str, priority: u32, seeds: u32) {
        let d = if name == "a" { 30 } else { 60 };
        self.cluster.submit(name, &format!("d={d} priority={priority} seeds={seeds}"));
    }

    /// Returns the share of the threads' time that `b` had.
    fn run(&mut self, steps: u32) -> f64 {
        let mut used = [0.0; 2];
        for _ in 0..steps {
            self.cluster.call(&mut self.worker);
            self.unticked += self.step;
            if self.unticked >= TICK {
                self.cluster.advance(std::mem::take(&mut self.unticked));
            }
            for key in self.worker.keys() {
                let campaign = usize::from(self.worker.jobs[&key].trial.cell.d == 60);
                used[campaign] += 1.0;
                let left = self.steps_left.entry(key).or_insert(self.lengths[campaign]);
                *left -= 1;
                if *left == 0 {
                    self.worker.finish(key);
                }
            }
        }
        used[1] / (used[0] + used[1])
    }
}

/// The share of the time that priority 3 has against priority 1.
fn share_of_three_to_one(threads: u32, step: Duration, lengths: [u32; 2]) -> f64 {
    let steps = if threads < 100 { 600 } else { 100 };
    let mut contest = Contest::new(threads, step, lengths);
    contest.enter("a", 1, threads * steps / lengths[0] / 2);
    contest.enter("b", 3, threads * steps / lengths[1]);
    contest.run(steps)
}

#[test]
fn time_is_shared_by_priority_whatever_the_threads_and_the_trials() {
    let unequal = [(TICK, [2, 7]), (TICK, [7, 2]), (LONG_STEP, [2, 7]), (LONG_STEP, [7, 2])];
    for threads in [1, 2, 100] {
        for (step, lengths) in [(SHORT_STEP, [3, 3]), (LONG_STEP, [3, 3])].into_iter().chain(unequal) {
            let share = share_of_three_to_one(threads, step, lengths);
            assert!((share - 0.75).abs() < 0.05, "{share} on {threads} threads, {lengths:?} × {step:?}");
        }
    }
}

/// A whole tick is charged to the trials that run at its end, which favours the longer of two short kinds.
#[test]
fn unequal_trials_that_are_shorter_than_a_tick_share_time_roughly() {
    for threads in [1, 2, 100] {
        for lengths in [[2, 7], [7, 2]] {
            let share = share_of_three_to_one(threads, SHORT_STEP, lengths);
            assert!((0.6..0.9).contains(&share), "{share} on {threads} threads, {lengths:?}");
        }
    }
}

#[test]
fn a_campaign_that_arrives_late_has_no_claim_on_the_past() {
    for threads in [2, 100] {
        let mut contest = Contest::new(threads, LONG_STEP, [10, 10]);
        contest.enter("a", 1, 10 * threads);
        contest.run(30);
        contest.enter("b", 1, 10 * threads);
        let share = contest.run(20);
        assert!((share - 0.5).abs() < 0.05, "{share} on {threads} threads");
    }
}

#[test]
fn a_campaign_that_resumes_has_no_claim_on_its_pause() {
    for threads in [1, 100] {
        let mut contest = Contest::new(threads, LONG_STEP, [10, 10]);
        contest.enter("a", 1, 10 * threads);
        contest.enter("b", 1, 10 * threads);
        contest.cluster.set_state("b", Paused);
        assert_eq!(contest.run(30), 0.0);
        contest.cluster.set_state("b", Active);
        let share = contest.run(20);
        assert!((share - 0.5).abs() < 0.05, "{share} on {threads} threads");
    }
}

#[test]
fn throughput_and_time_left_follow_the_pace_and_ignore_pauses() {
    let mut contest = Contest::new(4, SECOND, [2, 2]);
    contest.enter("a", 1, 1000);
    contest.run(1);
    assert_eq!(contest.cluster.status("a").seconds_left, None);
    contest.run(199);
    contest.cluster.set_state("a", Paused);
    contest.run(1000);
    assert_eq!(contest.cluster.status("a").trials_per_second, None);
    contest.cluster.set_state("a", Active);
    contest.run(1);

    let status = contest.cluster.status("a");
    assert_eq!(status.done, 400);
    assert!((1.9..2.1).contains(&status.trials_per_second.unwrap()), "{status:?}");
    assert!((285.0..315.0).contains(&status.seconds_left.unwrap()), "{status:?}");
}

#[test]
fn a_silent_worker_is_shown_at_once_and_leaves_the_time_left_true() {
    let mut cluster = Cluster::with("seeds=1000");
    let mut workers = [1, 2].map(|id| Worker::new(id, "x", 1));
    // Each worker finishes a trial a second.
    let run = |cluster: &mut Cluster, workers: &mut [Worker], seconds| {
        for _ in 0..seconds {
            for worker in workers.iter_mut() {
                worker.finish_all();
                cluster.call(worker);
            }
            cluster.advance(SECOND);
        }
        let silences: Vec<_> =
            cluster.scheduler.worker_statuses().map(|worker| worker.silent_seconds).collect();
        let status = cluster.status("a");
        (silences, status.seconds_left.map(|seconds| seconds / (status.total - status.done) as f64))
    };
    let is_near = |value: Option<f64>, expected: f64| (value.unwrap() / expected - 1.0).abs() < 0.1;
    let (silences, seconds_a_trial) = run(&mut cluster, &mut workers, 60);
    assert!(silences == [None, None] && is_near(seconds_a_trial, 0.5), "{seconds_a_trial:?}");
    let (silences, seconds_a_trial) = run(&mut cluster, &mut workers[..1], 4);
    assert!(silences == [None, Some(5)] && is_near(seconds_a_trial, 1.0), "{silences:?} {seconds_a_trial:?}");
    assert_eq!(run(&mut cluster, &mut [], 5).1, None);
    let (_, seconds_a_trial) = run(&mut cluster, &mut workers, 2);
    assert!(is_near(seconds_a_trial, 0.5), "{seconds_a_trial:?}");
}

#[test]
fn there_is_no_estimate_before_any_time_has_passed() {
    let mut contest = Contest::new(1, SHORT_STEP, [1, 1]);
    contest.enter("a", 1, 100);
    contest.run(3);
    let status = contest.cluster.status("a");
    assert_eq!((status.done, status.trials_per_second, status.seconds_left), (2, None, None));
}
