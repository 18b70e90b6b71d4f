//! GPUs beside CPUs, and trials that are queued on a worker.

use latentsweep_common::{Campaign, DatasetId, ExecutorKind, Key, Retry, Source};

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::{THREAD_SPEED, Worker, samples_needed},
};
use crate::scheduler::{
    Crash,
    Instruction::{Abandon, Suspend},
    Reply,
};

const FAST: Option<f64> = Some(200.0);

/// A campaign that has lasted long enough for a GPU to be opened.
fn under_way(arguments: &str) -> Cluster {
    let mut cluster = Cluster::with(arguments);
    cluster.advance(SECOND);
    cluster
}

/// The `d` and the GPUs of each grant.
fn placed(reply: &Reply) -> Vec<(usize, &[u32])> {
    reply.grants.iter().map(|grant| (grant.trial().cell.d, grant.gpus.as_slice())).collect()
}

fn on_gpus(worker: &Worker) -> Vec<Key> {
    worker.jobs.iter().filter(|(_, job)| !job.gpus.is_empty()).map(|(&key, _)| key).collect()
}

#[test]
fn gpus_share_the_costly_trials_and_the_cpu_takes_the_cheapest() {
    let mut cluster = under_way("d=100,200,400,800,1600,3200 seeds=2");
    let reply = cluster.call(&mut Worker::new(1, "x", 1).with_gpu(2, FAST).with_gpu(1, Some(50.0)));
    assert_eq!(placed(&reply), [(3200, &[0][..]), (1600, &[0]), (800, &[1]), (100, &[])]);
    assert_eq!(cluster.counts("a"), [8, 4, 0, 0]);
    assert_eq!(cluster.scheduler.status(None, false).workers[0].running_on_gpus, [2, 1]);
}

#[test]
fn cpus_first_take_what_no_gpu_can_run_and_status_says_why() {
    let mut cluster = under_way("trainer=sgd,layerwise seeds=4");
    let reply = cluster.call(&mut Worker::new(1, "x", 2).with_gpu(1, FAST));
    let unsuited =
        reply.grants.iter().map(|grant| (grant.trial().cell.cpu_only().is_some(), grant.gpus.len()));
    assert_eq!(Vec::from_iter(unsuited), [(false, 1), (true, 0), (true, 0)]);
    let status = cluster.status("a");
    assert_eq!(status.cpu_only, 2);
    assert_eq!(status.cpu_only_reason.unwrap(), "a GPU does not run this value of `trainer`");
}

#[test]
fn a_gpu_takes_only_what_fits_in_its_memory() {
    let mut cluster = under_way("seeds=4");
    let mut worker = Worker::new(1, "x", 0).with_gpu(100, FAST);
    let needs = *cluster.scheduler.demand("a").unwrap().grid.cell(0).needs;
    worker.info.capacity.gpus[0].size.memory = needs.memory * 5 / 2;
    assert_eq!(cluster.call(&mut worker).grants.len(), 2);
    assert_eq!(cluster.call(&mut Worker::new(2, "y", 4)).grants.len(), 2, "the rest do not wait for it");
}

#[test]
fn a_slow_trial_moves_to_an_idle_gpu_by_its_checkpoint() {
    // The last two have room for no second trial, and the thread must still not take this one back.
    for (slots, speed) in [(8, FAST), (1, FAST), (8, None)] {
        let mut cluster = under_way("seeds=1");
        let (mut slow, mut fast) = (Worker::new(1, "x", 1), Worker::new(2, "y", 1).with_gpu(slots, speed));
        let key = cluster.call(&mut slow).grants[0].key;
        cluster.call(&mut fast);
        assert_eq!(cluster.call(&mut slow).orders, [], "it may be about to end");
        cluster.advance(SECOND);
        assert_eq!(cluster.call(&mut slow).orders, [(key, Suspend)]);
        slow.train(100);
        assert!(cluster.call(&mut slow).grants.is_empty());
        assert_eq!(placed(&cluster.call(&mut fast)), [(300, &[0][..])]);
        assert_eq!(fast.train(u64::MAX), samples_needed(key) - 100);
    }
}

#[test]
fn a_slow_gpu_does_not_take_back_a_trial_that_it_gave_up_for_another_workers_thread() {
    let mut cluster = under_way("seeds=1");
    let (mut card, mut thread) = (Worker::new(1, "x", 0).with_gpu(8, Some(0.01)), Worker::new(2, "y", 1));
    let key = cluster.call(&mut card).grants[0].key;
    cluster.call(&mut thread);
    assert_eq!(cluster.call(&mut card).orders, [(key, Abandon)]);
    card.train(0);
    assert!(cluster.call(&mut card).grants.is_empty());
    assert_eq!(placed(&cluster.call(&mut thread)), [(300, &[][..])]);
}

#[test]
fn nothing_moves_to_a_gpu_that_is_busy() {
    let mut cluster = under_way("seeds=5");
    let mut slow = Worker::new(1, "x", 1);
    cluster.call(&mut slow);
    assert_eq!(cluster.call(&mut Worker::new(2, "y", 0).with_gpu(8, Some(7.0))).grants.len(), 4);
    cluster.advance(SECOND);
    assert_eq!(cluster.call(&mut slow).orders, []);
}

#[test]
fn brief_work_opens_no_gpu_and_an_unmeasured_one_gets_a_single_cheap_trial() {
    let (mut cluster, mut worker) =
        (Cluster::with("d=100,200,400 seeds=1"), Worker::new(1, "x", 1).with_gpu(8, None));
    assert_eq!(placed(&cluster.call(&mut worker)), [(400, &[][..])]);
    cluster.advance(SECOND);
    assert_eq!(placed(&cluster.call(&mut worker)), [(100, &[0][..])]);
    assert_eq!(placed(&cluster.call(&mut worker)), []);
}

#[test]
fn a_gpu_takes_trials_in_proportion_to_its_speed_and_leaves_no_faster_thread_idle() {
    for (speed, seeds, expected) in [(0.01, 99, 1), (2.1, 99, 8), (200.0, 99, 64), (0.5, 4, 0), (3.1, 4, 2)] {
        let mut cluster = under_way(&format!("seeds={seeds}"));
        let mut worker = Worker::new(1, "x", 4).with_gpu(64, Some(speed));
        cluster.call(&mut worker);
        assert_eq!(
            (on_gpus(&worker).len(), worker.jobs.len()),
            (expected, seeds.min(4 + expected)),
            "{speed}"
        );
    }
}

#[test]
fn trials_leave_a_gpu_that_has_become_slow_for_idle_threads_and_return_when_it_is_fast() {
    for (steps, order) in [(900, Suspend), (100, Abandon)] {
        let (mut cluster, mut worker) = (under_way("seeds=3"), Worker::new(1, "x", 2).with_gpu(8, FAST));
        cluster.call(&mut worker);
        worker.train(steps);
        assert_eq!((cluster.call(&mut worker).orders, on_gpus(&worker).len()), (vec![], 3));

        worker.info.capacity.gpus[0].speed = Some(THREAD_SPEED / 2);
        let orders = cluster.call(&mut worker).orders;
        assert_eq!(Vec::from_iter(orders.iter().map(|(_, order)| *order)), [order; 2]);
        worker.train(1);
        assert_eq!(placed(&cluster.call(&mut worker)), [(300, &[][..]); 2]);
        cluster.advance(SECOND);
        assert_eq!(cluster.call(&mut worker).orders, []);

        worker.info.capacity.gpus[0].speed = Some(THREAD_SPEED * 10);
        assert_eq!(cluster.call(&mut worker).orders.len(), 2);
        worker.train(1);
        assert_eq!(placed(&cluster.call(&mut worker)), [(300, &[0][..]); 2]);
    }
}

#[test]
fn a_declined_trial_stays_on_cpus_and_costs_no_attempt() {
    let (mut cluster, mut worker) = (under_way("seeds=1"), Worker::new(1, "x", 1).with_gpu(8, FAST));
    cluster.call(&mut worker);
    worker.declined = on_gpus(&worker);
    worker.jobs.clear();
    assert_eq!(placed(&cluster.call(&mut worker)), [(300, &[][..])]);
    cluster.advance(SECOND);
    assert_eq!(cluster.call(&mut worker).orders, []);
    assert!(cluster.scheduler.attempts.is_empty());
}

#[test]
fn the_trials_of_a_lost_gpu_go_on_elsewhere_and_cost_no_attempt() {
    let (mut cluster, mut worker) = (under_way("seeds=2"), Worker::new(1, "x", 2).with_gpu(8, FAST));
    cluster.call(&mut worker);
    assert_eq!(on_gpus(&worker).len(), 2);
    worker.jobs.clear();
    worker.info.capacity.gpus[0].executors.clear();
    assert_eq!(placed(&cluster.call(&mut worker)), [(300, &[][..]), (300, &[])]);
    assert!(cluster.scheduler.attempts.is_empty());
}

/// Trials of a program that takes one GPU, and a worker with two that it may use.
fn program_and_worker(seeds: u32) -> (Cluster, Worker) {
    let text = format!("trainer = 'command'\nseeds = {seeds}\n[command]\nrun = ['train']\ngpus = 1");
    let mut source = Source { text, default_name: Some("a".into()), ..Source::default() };
    let wanted = Campaign::parse(&source).unwrap_err().wanted_files()[0].name.clone();
    source.datasets = [(wanted, DatasetId::of_archive(b"code"))].into();
    let mut cluster = Cluster::new(POLICY);
    cluster.submit_source("a", source, 0);
    let mut worker = Worker::new(1, "x", 4).with_gpu(8, None).with_gpu(8, None);
    let capacity = &mut worker.info.capacity;
    for device in capacity.gpus.iter_mut().chain([&mut capacity.cpu]) {
        device.executors.push(ExecutorKind::Command);
    }
    (cluster, worker)
}

fn granted_gpus(reply: &Reply) -> Vec<u32> {
    reply.grants.iter().flat_map(|grant| grant.gpus.clone()).collect()
}

#[test]
fn a_program_gets_a_gpu_that_is_too_old_for_us_and_never_a_broken_one() {
    for (executors, expected) in [(vec![ExecutorKind::Command], vec![0, 1]), (vec![], vec![1])] {
        let (mut cluster, mut worker) = program_and_worker(4);
        worker.info.capacity.gpus[0].executors = executors;
        assert_eq!(granted_gpus(&cluster.call(&mut worker)), expected);
    }
}

#[test]
fn a_program_that_crashed_on_a_gpu_waits_for_another_unless_there_is_none() {
    let (mut cluster, mut worker) = program_and_worker(2);
    let grants = cluster.call(&mut worker).grants;
    let [on_first, on_second] =
        [0, 1].map(|gpu| grants.iter().find(|grant| grant.gpus == [gpu]).unwrap().key);
    worker.crash(on_first);
    assert!(cluster.call(&mut worker).grants.is_empty());
    worker.finish(on_second);
    assert_eq!(granted_gpus(&cluster.call(&mut worker)), [1]);

    worker.crash(on_first);
    assert_eq!(granted_gpus(&cluster.call(&mut worker)), [0]);
}

#[test]
fn a_restarted_coordinator_moves_nothing_that_is_on_a_gpu_already() {
    let (mut cluster, mut worker) = (under_way("seeds=1"), Worker::new(1, "x", 1).with_gpu(8, FAST));
    cluster.call(&mut worker);
    cluster.restart(SECOND);
    for _ in 0..3 {
        assert_eq!(cluster.call(&mut worker).orders, []);
        cluster.advance(SECOND);
    }
}

#[test]
fn trials_that_are_queued_on_a_worker_count_as_pending() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=50"), Worker::new(1, "x", 2));
    let mut request = worker.request();
    request.report.room.cpu.slots = 39;
    assert_eq!(cluster.answer(&request).grants.len(), 39);
    assert_eq!(cluster.counts("a"), [48, 2, 0, 0]);
    assert_eq!(cluster.scheduler.running().len(), 2);
    assert_eq!(cluster.scheduler.status(None, false).workers[0].running, 2);
}

#[test]
fn a_final_crash_fails_at_once_and_keeps_its_log() {
    let (mut cluster, mut worker) = (Cluster::with("seeds=1"), Worker::new(1, "x", 1));
    let key = cluster.call(&mut worker).grants[0].key;
    worker.jobs.clear();
    worker.crashes.push(Crash {
        log: "one\ntwo".into(),
        retry: Retry::Never,
        ..Crash::new(key, "it timed out")
    });
    cluster.call(&mut worker);
    cluster.restart(SECOND);
    let failure = cluster.scheduler.status(None, false).failures.remove(0);
    assert_eq!((&*failure.reason, &*failure.log), ("it timed out (attempt 1, on x)", "one\ntwo"));
}
