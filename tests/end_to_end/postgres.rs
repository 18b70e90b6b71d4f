//! A cluster on PostgreSQL: faults of the server and of coordinators, passwords, and moving between stores.

use nix::sys::signal::Signal;

use crate::support::{
    Coordinator, Lab, Process, SMALL, STEADY,
    postgres::{PASSWORD, Postgres},
    undisturbed, until,
};

/// A short lease makes for a quick takeover, and may expire on a busy machine without failing a trial.
const POLICY: &str = "--lease 2 --max-attempts 1000";

fn settings() -> String {
    format!("{STEADY} seeds=5")
}

fn active<'lab>(lab: &'lab Lab, postgres: &Postgres) -> Coordinator<'lab> {
    lab.coordinator(&format!("--store {} {POLICY}", postgres.url()))
}

/// The process and its URL.
fn standby(lab: &Lab, postgres: &Postgres) -> (Process, String) {
    let mut process =
        lab.spawn(&format!("coordinator --listen 127.0.0.1:0 --store {} {POLICY}", postgres.url()));
    let url = process.wait_for("listening on ");
    process.wait_for("standing by");
    (process, url)
}

/// Starts a campaign through the coordinators at `urls`, and suspends its worker after the first outcome.
fn run_until_midway(lab: &Lab, postgres: &Postgres, urls: &str) -> Midway {
    let waiting = lab.spawn(&format!("submit {} --wait --coordinator {urls}", settings()));
    let worker = lab.spawn(&format!("worker --threads 1 --coordinator {urls}"));
    until("a first outcome", || outcomes(postgres) > 0);
    worker.signal(Signal::SIGSTOP);
    assert!(outcomes(postgres) < 5, "the campaign ended before its fault");
    Midway { waiting, worker }
}

fn outcomes(postgres: &Postgres) -> u64 {
    postgres.sql("SELECT COUNT(*) FROM outcomes").parse().unwrap()
}

/// A campaign that has begun, and cannot end while its worker is suspended.
struct Midway {
    waiting: Process,
    worker: Process,
}

impl Midway {
    fn resume(&self) {
        self.worker.signal(Signal::SIGCONT);
    }

    fn ends_undisturbed(mut self, lab: &Lab, postgres: &Postgres) {
        self.resume();
        self.waiting.finish().exited(0);
        assert!(self.worker.is_alive());
        let rows = lab.ok(&format!("results a --trials --format csv --store {}", postgres.url())).stdout;
        assert_eq!(rows, undisturbed(&settings()));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_campaign_outlives_a_crash_of_the_server() {
    let (mut postgres, lab) = (Postgres::new(), Lab::new());
    let mut coordinator = active(&lab, &postgres);
    let campaign = run_until_midway(&lab, &postgres, &coordinator.url);
    postgres.crash();
    campaign.resume();
    coordinator.process.wait_for("waiting for its store");
    postgres.start();
    campaign.ends_undisturbed(&lab, &postgres);
    assert!(!coordinator.process.log().contains(PASSWORD));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_takes_over_from_a_killed_coordinator() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let first = active(&lab, &postgres);
    let (mut second, second_url) = standby(&lab, &postgres);
    let campaign = run_until_midway(&lab, &postgres, &format!("{second_url},{}", first.url));
    first.process.stop(Signal::SIGKILL);
    campaign.ends_undisturbed(&lab, &postgres);
    second.wait_for("the coordinator is active");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_suspended_coordinator_is_replaced_and_writes_nothing_on_waking() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let mut first = active(&lab, &postgres);
    let (mut second, second_url) = standby(&lab, &postgres);
    let campaign = run_until_midway(&lab, &postgres, &format!("{},{second_url}", first.url));
    first.process.signal(Signal::SIGSTOP);
    let late_write = first.spawn("cancel a");
    second.wait_for("the coordinator is active");
    let epoch = postgres.sql("SELECT epoch FROM latentsweep");

    first.process.signal(Signal::SIGCONT);
    first.process.wait_for("standing by");
    late_write.finish().exited(1);
    campaign.ends_undisturbed(&lab, &postgres);
    assert_eq!(postgres.sql("SELECT epoch, state FROM latentsweep, campaigns"), format!("{epoch}|active"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_coordinator_whose_lock_is_cut_claims_the_store_again() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let coordinator = active(&lab, &postgres);
    let campaign = run_until_midway(&lab, &postgres, &coordinator.url);
    let holder = "pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'";
    assert_eq!(postgres.sql(&format!("SELECT pg_terminate_backend(pid) FROM {holder}")), "t");
    campaign.ends_undisturbed(&lab, &postgres);
    assert_eq!(postgres.sql("SELECT epoch > 1 FROM latentsweep"), "t");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_is_never_shown() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let server = format!("127.0.0.1:{}/postgres", postgres.port);
    let run = |line: &str, store: &str, code| {
        let mut command = lab.command(line);
        let output =
            Process::spawn(command.env("RUST_LOG", "trace").env("LATENTSWEEP_STORE", store)).finish();
        let shown = format!("{}{}", output.stdout, output.stderr);
        // The trace of a TLS handshake names an extension that has the word in it.
        assert!(
            !shown.replace("extended_master_secret", "").contains("secret"),
            "{line} with {store}:\n{shown}"
        );
        output.exited(code);
    };
    for right in [postgres.url(), format!("postgresql://{server}?user=ada&password={PASSWORD}")] {
        run("run d=3 max_samples=1 seeds=1", &right, 0);
        run("status", &right, 0);
        run("coordinator --help", &right, 0);
        run(&format!("backup {right}"), &right, 2);
    }
    for wrong in [
        format!("postgres://ada:wrong-secret@{server}"),
        format!("postgres://ada:{PASSWORD}@{server}-absent"),
        format!("postgres://ada:1/secret@{server}"),
        format!("postgres://ada@{server}?pasword=secret"),
        format!("postgres://ada@{server}?password=a&secret"),
        format!("postgres:/ada:secret@{server}"),
        format!("mysql://ada:secret@{server}"),
    ] {
        run("coordinator --listen 127.0.0.1:0", &wrong, 2);
        run(&format!("status --store {wrong}"), "", 2);
        run(&format!("merge {wrong}"), "", 2);
    }
    assert_eq!(lab.files(), [""; 0]);

    lab.write("pgpass", "secret\n");
    std::fs::set_permissions(lab.path("pgpass"), std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .unwrap();
    let mut command = lab.command(&format!("status --store postgres://ada@{server}"));
    let refused = Process::spawn(command.env("PGPASSFILE", "pgpass")).finish().exited(2);
    assert!(!refused.stderr.contains("secret"), "{}", refused.stderr);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_cannot_hold_a_store_is_refused_and_not_waited_for() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let refusal =
        || lab.run(&format!("coordinator --listen 127.0.0.1:0 --store {}", postgres.url())).exited(2);
    postgres.sql("CREATE TABLE campaigns (slogan TEXT)");
    refusal().says("not a latentsweep store");
    assert_eq!(postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "campaigns");
    postgres.sql("DROP SCHEMA public CASCADE");
    refusal().says("no schema");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn merge_and_backup_cross_between_the_kinds_of_store() {
    let (postgres, lab) = (Postgres::new(), Lab::new());
    let url = postgres.url();
    let rows = lab.ok(&format!("run {SMALL} --trials --format csv --timing")).stdout;
    lab.ok(&format!("merge latentsweep.db --store {url}")).says("added 8 outcomes and 1 campaign");
    let _coordinator = active(&lab, &postgres);
    lab.run(&format!("gc --store {url}")).exited(1).says("--coordinator");
    lab.ok(&format!("backup copy.db --store {url}"));
    lab.ok(&format!("merge {url} --store merged.db"));
    for store in [&url, "copy.db", "merged.db"] {
        assert_eq!(
            lab.ok(&format!("results adhoc --trials --format csv --timing --store {store}")).stdout,
            rows
        );
    }
}
