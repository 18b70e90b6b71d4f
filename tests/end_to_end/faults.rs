//! Processes die, freeze and lose each other, and the rows stay those of an undisturbed run.

use std::{fs, io::Write, time::Duration};

use nix::sys::signal::Signal;

use crate::support::{ENDLESS, Lab, Process, Proxy, SMALL, STEADY, lasting_address, undisturbed, until};

fn logging_worker(lab: &Lab, url: &str) -> Process {
    let mut command = lab.command(&format!("worker --threads 1 --coordinator {url}"));
    Process::spawn(command.env("RUST_LOG", "latentsweep_worker=debug"))
}

fn trials_finished(workers: &[Process]) -> usize {
    workers.iter().map(|worker| worker.log().matches("finished a trial").count()).sum()
}

#[test]
fn eight_workers_released_at_once_run_eight_trials_once_each() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let workers = [(); 8].map(|()| logging_worker(&lab, &coordinator.url));
    until("eight workers", || coordinator.metric("workers") == 8);
    workers.iter().for_each(|worker| worker.signal(Signal::SIGSTOP));
    coordinator.ok(&format!("submit {STEADY} seeds=8"));
    workers.iter().for_each(|worker| worker.signal(Signal::SIGCONT));
    until("the campaign to finish", || coordinator.status("a")["done"] == 8);
    assert_eq!((trials_finished(&workers), coordinator.metric("redundant_outcomes_total")), (8, 0));
}

#[test]
fn a_killed_workers_trials_go_to_another() {
    let settings = format!("{STEADY} seeds=8");
    let lab = Lab::new();
    let mut coordinator = lab.coordinator("--lease 3");
    coordinator.ok(&format!("submit {settings}"));
    let doomed = coordinator.worker("");
    until("a first outcome", || coordinator.metric("outcomes_total") > 0);
    doomed.stop(Signal::SIGKILL);
    // It must outlast the lease of the other, during which nothing is pending.
    coordinator.ok("worker --exit-when-idle 0");
    coordinator.process.wait_for("lost a worker");
    assert_eq!(coordinator.rows("a"), undisturbed(&settings));
}

#[test]
fn workers_outlive_a_killed_coordinator_and_repeat_nothing() {
    let settings = format!("{STEADY} seeds=12");
    let (lab, address) = (Lab::new(), lasting_address());
    let first = lab.coordinator_at(address, "");
    let waiting = first.spawn(&format!("submit {settings} --wait"));
    let workers = [(); 2].map(|()| logging_worker(&lab, &first.url));
    until("a first outcome", || first.metric("outcomes_total") > 0);
    first.process.stop(Signal::SIGKILL);
    let stored = lab.status("a")["done"].as_u64().unwrap();
    until("a worker to hold an outcome", || trials_finished(&workers) as u64 > stored);

    let second = lab.coordinator_at(address, "");
    assert_eq!(waiting.finish().exited(0).tally(), (12, 0));
    assert_eq!(second.rows("a"), undisturbed(&settings));
    assert_eq!(trials_finished(&workers), 12);
}

#[test]
fn a_worker_frozen_past_its_lease_adds_no_row_and_lives_on() {
    let settings = format!("{STEADY} seeds=4");
    let lab = Lab::new();
    let mut coordinator = lab.coordinator("--lease 2");
    let frozen = coordinator.worker("");
    coordinator.ok(&format!("submit {settings}"));
    until("a lease", || coordinator.metric("leases_total") > 0);
    frozen.signal(Signal::SIGSTOP);
    coordinator.process.wait_for("lost a worker");
    coordinator.ok("worker --exit-when-idle 0");

    frozen.signal(Signal::SIGCONT);
    assert_eq!(coordinator.ok(&format!("submit name=b {SMALL} --wait")).tally(), (8, 0));
    assert_eq!(coordinator.rows("a"), undisturbed(&settings));
    assert_eq!((coordinator.metric("outcomes_total"), coordinator.metric("contradictions_total")), (12, 0));
    frozen.stop(Signal::SIGTERM).exited(0);
}

#[test]
fn a_trial_three_leases_long_stays_with_its_busy_worker() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 2 --stall 2");
    coordinator.ok(&format!("submit name=a {ENDLESS} seeds=2"));
    let _busy = coordinator.spawn("worker --threads 2");
    until("two leases", || coordinator.metric("leases_total") == 2);
    let _idle = coordinator.worker("");
    std::thread::sleep(Duration::from_secs(7));
    assert_eq!((coordinator.metric("leases_total"), coordinator.metric("workers")), (2, 2));
}

#[test]
fn workers_and_submit_recover_from_a_proxy_that_drops_connections_silently() {
    let settings = format!("{STEADY} seeds=8");
    let lab = Lab::new();
    let coordinator = lab.coordinator("");
    let proxy = Proxy::to(&coordinator.url);
    let mut waiting = lab.spawn(&format!("submit {settings} --wait --coordinator {}", proxy.url));
    waiting.wait_for("already done");
    let _worker = logging_worker(&lab, &proxy.url);
    until("a lease", || coordinator.metric("leases_total") > 0);
    proxy.forget_all();
    waiting.finish().exited(0);
    assert!(proxy.connections_so_far() >= 4);
    assert_eq!(coordinator.rows("a"), undisturbed(&settings));
}

#[test]
#[ignore = "needs root"]
fn the_coordinator_returns_on_another_address_under_the_same_name() {
    let settings = format!("{STEADY} seeds=8");
    let (lab, port) = (Lab::new(), lasting_address().port());
    lab.write("hosts", "127.0.0.2 head.test\n");
    let first = lab.coordinator_at(format!("127.0.0.2:{port}"), "");
    first.ok(&format!("submit {settings}"));
    let line = format!("worker --threads 1 --exit-when-idle 0 --coordinator http://head.test:{port}");
    let worker = Process::spawn(&mut lab.command_within(
        "unshare --mount",
        "mount --bind hosts /etc/hosts && exec \"$@\"",
        &line,
    ));
    until("a first outcome", || first.metric("outcomes_total") > 0);
    first.process.stop(Signal::SIGKILL);

    // Overwritten in place, so that the name is never missing and no name server is asked.
    fs::File::options().write(true).open(lab.path("hosts")).unwrap().write_all(b"127.0.0.3").unwrap();
    let second = lab.coordinator_at(format!("127.0.0.3:{port}"), "");
    worker.finish().exited(0);
    assert_eq!(second.rows("a"), undisturbed(&settings));
}

#[test]
#[cfg(target_os = "linux")]
fn a_trial_that_kills_its_workers_fails_alone_and_can_be_retried() {
    let lab = Lab::new();
    let coordinator = lab.coordinator("--lease 2 --max-attempts 2");
    // The workers claim more memory than they may allocate, so the larger network aborts them.
    let submit = "submit name=a d=30,60000 max_samples=64 test_size=1 seeds=1 --wait";
    let waiting = coordinator.spawn(submit);
    let line = format!("worker --threads 2 --memory 10GB --coordinator {}", coordinator.url);
    let start = || {
        Process::spawn(&mut lab.command_within("", "ulimit -c 0 && ulimit -d 150000 && exec \"$@\"", &line))
    };
    let mut worker = start();
    until("the trial to fail", || {
        if !worker.is_alive() {
            worker = start();
        }
        coordinator.status("")["campaigns"][0]["state"] == "failed"
    });
    waiting.finish().exited(1).says("1 trial failed");
    drop(worker);
    let failure = &lab.status("a")["failures"][0];
    assert!(failure["trial"].as_str().unwrap().contains("d=60000"), "{failure}");
    assert!(failure["reason"].as_str().unwrap().contains("its worker died"), "{failure}");
    assert_eq!(lab.ok("results a --trials --format csv").column("status"), ["exhausted", "failed"]);

    coordinator.ok("retry a");
    let _roomy = coordinator.worker("");
    assert_eq!(coordinator.ok(submit).tally(), (1, 1));
}

#[test]
fn an_absent_coordinator_is_status_1() {
    let (lab, address) = (Lab::new(), lasting_address());
    let commands = ["status", "submit name=a d=30", "worker --give-up-after 0"];
    for process in commands.map(|command| lab.spawn(&format!("{command} --coordinator {address}"))) {
        process.finish().exited(1).says(&format!("cannot reach a coordinator at http://{address}"));
    }
}
