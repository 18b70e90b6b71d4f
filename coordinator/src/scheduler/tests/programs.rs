//! What differs for a user's program: its exceptions, its data, its timeout and its silence.

use latentsweep_common::{Campaign, DatasetId, ExecutorKind, Retry, Source};

use super::{
    cluster::{Cluster, POLICY, SECOND},
    worker::Worker,
};
use crate::scheduler::Crash;

fn submit(cluster: &mut Cluster, name: &str, timeout: &str) {
    let text = format!(
        "trainer = 'command'\nseeds = 1\nthreshold = 0.1\n[command]\nrun = ['train']\ntimeout = '{timeout}'"
    );
    let mut source = Source { text, default_name: Some(name.into()), ..Source::default() };
    let wanted = Campaign::parse(&source).unwrap_err().wanted_files()[0].name.clone();
    source.datasets = [(wanted, DatasetId::of_archive(b"code"))].into();
    cluster.submit_source(name, source, 0);
}

fn with_program() -> Cluster {
    let mut cluster = Cluster::new(POLICY);
    submit(&mut cluster, "a", "1m");
    cluster
}

fn worker(id: u64, host: &str) -> Worker {
    let mut worker = Worker::new(id, host, 1);
    worker.info.capacity.cpu.executors.push(ExecutorKind::Command);
    worker
}

/// Ends the trial that the worker is given, and returns how many it is given next.
fn fail(cluster: &mut Cluster, worker: &mut Worker, retry: Retry) -> usize {
    let key = cluster.call(worker).grants[0].key;
    worker.jobs.clear();
    worker.crashes.push(Crash { retry, ..Crash::new(key, "x.csv differs") });
    cluster.call(worker).grants.len()
}

#[test]
fn an_exception_is_tried_again_only_on_another_host() {
    let (mut cluster, mut first) = (with_program(), worker(1, "x"));
    assert_eq!(fail(&mut cluster, &mut first, Retry::Elsewhere), 0);
    assert_eq!(cluster.counts("a"), [0, 0, 0, 1]);

    cluster.retry();
    let mut second = worker(2, "y");
    second.is_busy = true;
    cluster.call(&mut second);
    assert_eq!(fail(&mut cluster, &mut first, Retry::Elsewhere), 0);
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
    second.is_busy = false;
    assert_eq!(fail(&mut cluster, &mut second, Retry::Elsewhere), 0);
    assert_eq!(cluster.counts("a"), [0, 0, 0, 1]);
}

#[test]
fn a_worker_with_other_data_leaves_the_trials_to_others() {
    let mut cluster = with_program();
    assert_eq!(fail(&mut cluster, &mut worker(1, "x"), Retry::OnOtherWorkers), 0);
    assert_eq!(cluster.counts("a"), [1, 0, 0, 0]);
    assert_eq!(cluster.status("a").unfit_need.unwrap(), "the campaign's data, but x.csv differs, on x");
    assert_eq!(cluster.call(&mut worker(2, "y")).grants.len(), 1);
    assert_eq!(cluster.status("a").unfit_need, None);
}

#[test]
fn a_shared_trial_gets_the_longer_timeout() {
    let mut cluster = with_program();
    submit(&mut cluster, "b", "1h");
    let grants = cluster.call(&mut worker(1, "x")).grants;
    assert_eq!(grants[0].trial().cell.command.as_ref().unwrap().timeout, Some(3600 * SECOND));
}

#[test]
fn status_says_how_long_a_program_has_been_silent() {
    let (mut cluster, mut worker) = (with_program(), worker(1, "x"));
    cluster.call(&mut worker);
    worker.train(1);
    for _ in 0..5 {
        cluster.call(&mut worker);
        cluster.advance(SECOND);
    }
    assert_eq!(cluster.status("a").silent_seconds, Some(5));
}
