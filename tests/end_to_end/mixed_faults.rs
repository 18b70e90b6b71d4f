//! Faults strike while a user does everything that a user can, and the rows end as those of an undisturbed run.
//!
//! A seed fixes the order of events, though not their timing. Set `LATENTSWEEP_TEST_SEED` to try another.

use std::{thread::sleep, time::Duration};

use nix::sys::signal::Signal::{self, SIGCONT, SIGKILL, SIGSTOP, SIGTERM};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};

use crate::support::{Lab, Process, lasting_address, postgres::Postgres, until};

const POLICY: &str = "--lease 2 --max-attempts 1000 --checkpoint-interval 0.2";
const CELL: &str = "delta=0.1 width=128 lr=0.005 test_size=256";

/// Each campaign's name, its last grid and another grid. All share trials with `large`, and `small` under a budget that
/// only some of them reach the threshold in.
const CAMPAIGNS: [(&str, &str, &str); 4] = [
    ("large", "d=40,60 seeds=16", "d=50,60 seeds=24"),
    ("small", "d=40,60 seeds=20 max_samples=140000", "d=40,60 seeds=20 max_samples=50000,160000"),
    ("precise", "d=40,60 seeds=6 precision=0.15 max_seeds=24", "d=50 seeds=6 precision=0.15 max_seeds=12"),
    ("merged", "d=30,60 seeds=4 max_samples=150000", "d=30 seeds=8"),
];

#[derive(Clone, Copy, Debug)]
enum Deed {
    Regrid,
    Submit,
    Control(&'static str),
    Collect,
    Backup,
    Merge,
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    Worker(Signal),
    Coordinator(Signal),
    Database,
}

const DEEDS: [Deed; 10] = [
    Deed::Regrid,
    Deed::Regrid,
    Deed::Submit,
    Deed::Control("pause"),
    Deed::Control("resume"),
    Deed::Control("cancel"),
    Deed::Control("delete"),
    Deed::Collect,
    Deed::Backup,
    Deed::Merge,
];

const FAULTS: [Fault; 10] = [
    Fault::Worker(SIGKILL),
    Fault::Worker(SIGKILL),
    Fault::Worker(SIGTERM),
    Fault::Worker(SIGTERM),
    Fault::Worker(SIGSTOP),
    Fault::Worker(SIGSTOP),
    Fault::Coordinator(SIGKILL),
    Fault::Coordinator(SIGTERM),
    Fault::Coordinator(SIGSTOP),
    Fault::Database,
];

struct Site<'lab> {
    lab: &'lab Lab,
    postgres: Option<Postgres>,
    store: String,
    address: String,
    coordinator: Process,
    workers: [Process; 2],
    /// The stores that `merge` may read: one made apart, and then each backup.
    copies: Vec<String>,
    random: ChaCha8Rng,
}

#[test]
fn on_sqlite() {
    ends_undisturbed(None, 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgres() {
    ends_undisturbed(Some(Postgres::new()), 2);
}

fn ends_undisturbed(postgres: Option<Postgres>, default_seed: u64) {
    let seed = std::env::var("LATENTSWEEP_TEST_SEED").map_or(default_seed, |seed| seed.parse().unwrap());
    let lab = Lab::new();
    let (name, grid, _) = CAMPAIGNS[3];
    lab.ok(&format!("run name={name} {CELL} {grid} --store apart.db"));
    let mut site = Site::start(&lab, postgres, seed);
    for (name, grid, _) in &CAMPAIGNS[..3] {
        site.insist(&format!("submit name={name} {CELL} {grid}"));
    }
    for _ in 0..2 {
        let (mut deeds, mut faults) = (DEEDS, FAULTS);
        deeds.shuffle(&mut site.random);
        faults.shuffle(&mut site.random);
        deeds.into_iter().zip(faults).for_each(|(deed, fault)| site.step(deed, fault));
    }

    site.workers.iter().for_each(|worker| worker.signal(SIGCONT));
    for (name, grid, _) in CAMPAIGNS {
        site.insist(&format!("submit name={name} {CELL} {grid}"));
        site.insist(&format!("resume {name}"));
    }
    for (name, grid, _) in CAMPAIGNS {
        lab.ok(&format!("run name={name} {CELL} {grid} --store calm.db"));
        let calm = lab.status(&format!("{name} --store calm.db"));
        site.insist(&format!("submit name={name} {CELL} {grid} --wait"));
        let disturbed = lab.status(&format!("{name} --store {}", site.store));
        assert_eq!([&disturbed["total"], &disturbed["done"]], [&calm["total"]; 2], "{name}");
        for rows in ["", "--trials", "--curves"] {
            let read = |store| lab.ok(&format!("results {name} {rows} --format csv --store {store}")).stdout;
            assert_eq!(read(&*site.store), read("calm.db"), "{name} {rows}");
        }
    }
    assert_sound(&site.coordinator.log());
}

impl<'lab> Site<'lab> {
    fn start(lab: &'lab Lab, postgres: Option<Postgres>, seed: u64) -> Self {
        let store = postgres.as_ref().map_or("latentsweep.db".into(), Postgres::url);
        let address = lasting_address().to_string();
        Self {
            coordinator: coordinator(lab, &address, &store),
            workers: [(); 2].map(|()| worker(lab, &address)),
            copies: vec!["apart.db".into()],
            random: ChaCha8Rng::seed_from_u64(seed),
            lab,
            postgres,
            store,
            address,
        }
    }

    /// Starts a command, lets the fault strike at some moment of it, and repeats the command if that broke it off.
    fn step(&mut self, deed: Deed, fault: Fault) {
        let line = self.command(deed);
        eprintln!("{fault:?} during: {line}");
        let command = self.spawn(&line);
        sleep(Duration::from_millis(self.random.random_range(0..150)));
        self.strike(fault);
        if !is_settled(command) {
            self.insist(&line);
        }
        sleep(Duration::from_millis(self.random.random_range(0..300)));
    }

    fn command(&mut self, deed: Deed) -> String {
        let (name, last_grid, other_grid) = CAMPAIGNS[self.random.random_range(0..CAMPAIGNS.len())];
        match deed {
            Deed::Regrid => format!("submit name={name} {CELL} {other_grid}"),
            Deed::Submit => format!("submit name={name} {CELL} {last_grid}"),
            Deed::Control(action) => format!("{action} {name}"),
            Deed::Collect => "gc".into(),
            Deed::Merge => format!("merge {}", self.copies.join(" ")),
            Deed::Backup => {
                let copy = format!("backup-{}.db", self.copies.len());
                self.copies.push(copy.clone());
                format!("backup {copy}")
            }
        }
    }

    fn strike(&mut self, fault: Fault) {
        let victim = self.random.random_range(0..self.workers.len());
        // A worker that was frozen stays so until the next fault of a worker, which may be past its lease.
        if matches!(fault, Fault::Worker(_)) {
            self.workers.iter().for_each(|worker| worker.signal(SIGCONT));
        }
        match (fault, &mut self.postgres) {
            (Fault::Worker(SIGSTOP), _) => self.workers[victim].signal(SIGSTOP),
            (Fault::Worker(signal), _) => {
                end(&mut self.workers[victim], signal);
                self.workers[victim] = worker(self.lab, &self.address);
            }
            (Fault::Coordinator(SIGSTOP), _) => {
                self.coordinator.signal(SIGSTOP);
                sleep(Duration::from_secs(1));
                self.coordinator.signal(SIGCONT);
            }
            (Fault::Coordinator(signal), _) => self.restart_coordinator(signal),
            (Fault::Database, Some(postgres)) => {
                postgres.crash();
                postgres.start();
            }
            // SQLite runs inside the coordinator.
            (Fault::Database, None) => self.restart_coordinator(SIGKILL),
        }
    }

    fn restart_coordinator(&mut self, signal: Signal) {
        end(&mut self.coordinator, signal);
        self.coordinator = coordinator(self.lab, &self.address, &self.store);
    }

    fn spawn(&self, line: &str) -> Process {
        self.lab.spawn(&if line.starts_with("backup") {
            format!("{line} --store {}", self.store)
        } else {
            format!("{line} --coordinator {}", self.address)
        })
    }

    fn insist(&self, line: &str) {
        until(line, || is_settled(self.spawn(line)));
    }
}

fn coordinator(lab: &Lab, address: &str, store: &str) -> Process {
    lab.coordinator_at(address, &format!("--store {store} {POLICY}")).process
}

fn worker(lab: &Lab, address: &str) -> Process {
    lab.spawn(&format!("worker --threads 1 --coordinator {address}"))
}

/// No process may have ended by itself.
fn end(process: &mut Process, signal: Signal) {
    assert!(process.is_alive());
    process.signal(signal);
    until("the process to end", || !process.is_alive());
    assert_sound(&process.log());
}

/// Whether a command worked, or was rightly refused because of an earlier one. Otherwise a fault broke it off.
fn is_settled(command: Process) -> bool {
    let output = command.finish();
    assert_sound(&output.stderr);
    let is_refused = ["no campaign is named", "is cancelled"].iter().any(|why| output.stderr.contains(why));
    assert!(is_refused || matches!(output.code, Some(0 | 1)), "{output:?}");
    is_refused || output.code == Some(0)
}

fn assert_sound(log: &str) {
    assert!(!["panicked", "contradicts", "damaged"].iter().any(|sign| log.contains(sign)), "{log}");
}
