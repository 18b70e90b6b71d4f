//! A throwaway PostgreSQL server on loopback. The store's own tests include this file too.

use std::{
    fs::{self, File},
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

pub(crate) const PASSWORD: &str = "hunter2-secret";

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Postgres {
    folder: tempfile::TempDir,
    pub(crate) port: u32,
    server: Option<Child>,
}

impl Postgres {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        // PostgreSQL refuses to run as root. Every program here runs as the folder's owner.
        if folder.path().metadata().unwrap().uid() == 0 {
            let id = |flag| output(Command::new("id").args([flag, "postgres"])).parse().ok();
            chown(&folder, id("-u"), id("-g")).unwrap();
        }
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        let mut postgres = Self { folder, port: free_port(), server: None };
        let options = "-U ada --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync";
        output(postgres.command("initdb").args(options.split(' ')));
        postgres.start();
        postgres
    }

    /// Holds the server's socket, and its files under `data`.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://ada:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Runs statements, and returns the rows that they select.
    #[track_caller]
    pub(crate) fn sql(&self, statements: &str) -> String {
        output(self.command("psql").args(["-XqAt", "-c", statements, &self.url()]))
    }

    pub(crate) fn start(&mut self) {
        let log = self.folder.path().join("log");
        let options = format!("-h 127.0.0.1 -p {} -c fsync=off", self.port);
        let mut command = self.command("postgres");
        command.args(options.split(' ')).arg("-k").arg(self.folder()).stderr(File::create(&log).unwrap());
        let server = self.server.insert(command.spawn().unwrap());
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(&log).unwrap();
            if log.contains("ready to accept connections") {
                return;
            }
            let is_starting = server.try_wait().unwrap().is_none() && started.elapsed() < PATIENCE;
            assert!(is_starting, "PostgreSQL did not start:\n{log}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Stops the server as a crash would, so that it recovers from its log when it starts.
    pub(crate) fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            self.command("pg_ctl").args(["stop", "--mode=immediate", "--no-wait"]).output().ok();
            server.wait().ok();
        }
    }

    fn command(&self, program: &str) -> Command {
        let owner = self.folder.path().metadata().unwrap();
        let mut command = Command::new(programs().join(program));
        command.env_clear().env("PGDATA", self.folder.path().join("data")).current_dir(&self.folder);
        command.uid(owner.uid()).gid(owner.gid());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// The folder of PostgreSQL's programs: where Debian keeps them, or else on the PATH.
fn programs() -> PathBuf {
    let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders =
        versions.map(|version| version.unwrap().path().join("bin")).chain(std::env::split_paths(&path));
    folders.find(|folder| folder.join("initdb").exists()).expect("this test needs PostgreSQL's initdb")
}

/// Below the ports that the system hands out, so that it is still free after a restart.
fn free_port() -> u32 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidate =
        |_| 10_000 + (std::process::id() % 100 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 10_000;
    (0..10_000).map(candidate).find(|port| TcpListener::bind(format!("127.0.0.1:{port}")).is_ok()).unwrap()
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
