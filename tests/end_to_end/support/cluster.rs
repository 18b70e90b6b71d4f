//! A coordinator process, and commands aimed at it.

use std::{
    net::{SocketAddr, TcpListener},
    sync::atomic::{AtomicU32, Ordering},
};

use super::{Lab, Output, Process, TOKEN, eventually, http};

pub(crate) struct Coordinator<'lab> {
    lab: &'lab Lab,
    pub(crate) process: Process,
    pub(crate) url: String,
}

impl Lab {
    /// Starts a coordinator on a free port, and waits until it is active.
    pub(crate) fn coordinator(&self, options: &str) -> Coordinator<'_> {
        self.coordinator_at("127.0.0.1:0", options)
    }

    pub(crate) fn coordinator_at(&self, address: impl std::fmt::Display, options: &str) -> Coordinator<'_> {
        self.await_coordinator(self.spawn(&format!("coordinator --listen {address} {options}")))
    }

    /// Starts one that lets anyone in. The lab's commands know it by the token that they have.
    pub(crate) fn open_coordinator(&self, options: &str) -> Coordinator<'_> {
        std::fs::create_dir_all(self.path("settings/latentsweep")).unwrap();
        self.write("settings/latentsweep/token", TOKEN);
        let mut command = self.command(&format!("coordinator --listen 127.0.0.1:0 --insecure {options}"));
        command.env_remove("LATENTSWEEP_TOKEN").env("XDG_CONFIG_HOME", self.path("settings"));
        self.await_coordinator(Process::spawn(&mut command))
    }

    fn await_coordinator(&self, mut process: Process) -> Coordinator<'_> {
        let url = process.wait_for("listening on ");
        process.wait_for("the coordinator is active");
        Coordinator { lab: self, process, url }
    }
}

impl Coordinator<'_> {
    pub(crate) fn spawn(&self, line: &str) -> Process {
        self.lab.spawn(&format!("{line} --coordinator {}", self.url))
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Output {
        self.spawn(line).finish().exited(0)
    }

    /// Starts a worker with one thread.
    pub(crate) fn worker(&self, options: &str) -> Process {
        self.spawn(&format!("worker --threads 1 {options}"))
    }

    #[track_caller]
    pub(crate) fn status(&self, name: &str) -> serde_json::Value {
        self.lab.status(&format!("{name} --coordinator {}", self.url))
    }

    /// The value of a metric, named without its prefix.
    #[track_caller]
    pub(crate) fn metric(&self, name: &str) -> u64 {
        let (_, metrics) = http::get(&self.url, "/metrics", Some(TOKEN));
        let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("latentsweep_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in:\n{metrics}")).parse().unwrap()
    }

    /// The trial rows as CSV.
    #[track_caller]
    pub(crate) fn rows(&self, name: &str) -> String {
        self.ok(&format!("results {name} --trials --format csv")).stdout
    }
}

/// An address that a server can leave and come back to, being below those that the system hands out.
pub(crate) fn lasting_address() -> SocketAddr {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidate =
        || 20_000 + (std::process::id() % 100 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 10_000;
    eventually("a free port", || {
        TcpListener::bind(format!("127.0.0.1:{}", candidate())).ok()?.local_addr().ok()
    })
}
