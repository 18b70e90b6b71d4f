//! One greedy caller or campaign does not hold up the rest.

use std::{net::TcpStream, thread, time::Duration};

use latentsweep_common::NUMERICS;
use latentsweep_proto::v1;
use sqlx::{Connection, Executor, SqliteConnection};

use crate::support::{ENDLESS, Lab, Process, Puppet, TRIVIAL, http, until};

#[test]
fn silent_connections_cannot_use_up_the_coordinators_files() {
    let lab = Lab::new();
    let line = "coordinator --listen 127.0.0.1:0";
    let mut coordinator = Process::spawn(&mut lab.command_within("", "ulimit -n 100 && exec \"$@\"", line));
    let url = coordinator.wait_for("listening on ");
    coordinator.wait_for("the coordinator is active");
    let mut worker = lab.spawn(&format!("worker --threads 1 --coordinator {url}"));
    coordinator.wait_for("a worker joined");

    let address = url.trim_start_matches("http://");
    let _silent: Vec<_> = (0..150).map(|_| TcpStream::connect(address).unwrap()).collect();
    coordinator.wait_for("closing the quietest of 50 connections");
    assert_eq!(http::get(&url, "/readyz", None).0, 200);
    assert_eq!(
        lab.ok(&format!("submit name=a {TRIVIAL} seeds=3 --wait --coordinator {url}")).tally(),
        (3, 0)
    );
    assert!(worker.is_alive() && !worker.log().contains("WARN"), "{}", worker.log());
}

#[test]
fn a_worker_that_waits_for_a_slow_commit_keeps_its_leases() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 3");
    coordinator.ok(&format!("submit name=a {TRIVIAL} seeds=2"));
    let mut puppet = Puppet::connect(&coordinator.url);
    let leases = puppet.lease(2);
    let holding = |lease: &v1::Lease| v1::Holding { key: lease.key.clone(), budget: 1, ..Default::default() };
    until("the leases to be published", || {
        puppet.exchange(|request| request.holdings = leases.iter().map(holding).collect()).unwrap();
        lab.status("a")["running"] == 1
    });

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let mut rival =
        runtime.block_on(SqliteConnection::connect(lab.path("latentsweep.db").to_str().unwrap())).unwrap();
    runtime.block_on(rival.execute("BEGIN IMMEDIATE")).unwrap();
    let outcome = v1::Outcome {
        trial: leases[0].trial.clone(),
        fact: v1::Fact::Survived.into(),
        samples: 1,
        numerics: NUMERICS,
        ..Default::default()
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_secs(4));
            runtime.block_on(rival.close()).unwrap();
        });
        let deliver = |request: &mut v1::ExchangeRequest| {
            (request.outcomes, request.holdings) = (vec![outcome], vec![holding(&leases[1])]);
        };
        puppet.exchange(deliver).unwrap();
    });
    assert!(!coordinator.process.log().contains("lost a worker"));
    assert_eq!(coordinator.metric("outcomes_total"), 1);
}

#[test]
fn the_coordinator_answers_while_it_computes_slow_rows() {
    let lab = Lab::new();
    let mut command = lab.command("coordinator --listen 127.0.0.1:0");
    // With one async thread, any row computed on it would hold up every other request.
    let mut coordinator = Process::spawn(command.env("TOKIO_WORKER_THREADS", "1"));
    let url = coordinator.wait_for("listening on ");
    let cells = "model=gaussian mean={spread=[0.0001,0.002]} variance={from=0.5,to=1,step=0.0001}";
    lab.ok(&format!("submit name=a d=1000000 width=1 batch=1 seeds=1 {cells} --coordinator {url}"));
    let mut results = lab.spawn(&format!("results a --coordinator {url}"));
    for _ in 0..20 {
        assert_eq!(http::get(&url, "/healthz", None).0, 200);
        thread::sleep(Duration::from_millis(50));
    }
    assert!(results.is_alive(), "the rows were done before the coordinator answered");
}

#[test]
fn a_small_budget_does_not_wait_for_a_large_one_on_the_same_trial() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    coordinator.ok(&format!("submit name=large {ENDLESS} seeds=1"));
    let _worker = coordinator.worker("");
    until("a lease", || coordinator.metric("leases_total") == 1);
    for budget in ["1000", "64000"] {
        let small = format!("name=small {} seeds=1 --curves --format csv", ENDLESS.replace("1e15", budget));
        let rows = coordinator.ok(&format!("submit {small} --wait")).stdout;
        assert_eq!(rows, Lab::new().ok(&format!("run {small}")).stdout);
    }
    assert_eq!((coordinator.metric("leases_total"), &coordinator.status("large")["running"]), (1, &1.into()));
}
