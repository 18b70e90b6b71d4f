//! One greedy caller or campaign does not hold up the rest.

use std::net::TcpStream;

use crate::support::{Lab, Process, TRIVIAL, http};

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
