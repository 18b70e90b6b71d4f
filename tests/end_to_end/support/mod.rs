//! A scratch folder in which to run the binary, and ways to wait for what it does.

mod browser;
mod cluster;
pub(crate) mod http;
pub(crate) mod postgres;
mod process;
mod proxy;
mod puppet;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

pub(crate) use self::{
    browser::Browser,
    cluster::{Coordinator, lasting_address},
    process::Process,
    proxy::Proxy,
    puppet::Puppet,
};

/// Only a hung test waits this long. No test asserts on speed.
const PATIENCE: Duration = Duration::from_secs(120);

/// What every command of a lab has in its environment.
pub(crate) const TOKEN: &str = "correct+horse&battery+staple&0123456789";

/// Eight trials that reach their threshold within milliseconds.
pub(crate) const SMALL: &str = "model=bsc,gaussian d=30,61 delta=0.05 width=70 lr=0.02 test_size=200 seeds=2";

/// Trials of some tenths of a second, so that a campaign of them can be disturbed midway.
pub(crate) const STEADY: &str = "name=a d=60 delta=0.1 width=256 lr=0.002 test_size=1024";

/// Settings under which a trial is over after one step.
pub(crate) const TRIVIAL: &str = "d=3 width=1 batch=1 test_size=1 max_samples=1";

/// Settings under which a trial never ends by itself.
pub(crate) const ENDLESS: &str = "d=30 delta=0.5 width=64 test_size=64 max_samples=1e15";

pub(crate) struct Lab {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The binary with `line` split at spaces as its arguments, and of settings only [`TOKEN`].
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_latentsweep"));
        command
            .args(line.split_whitespace())
            .current_dir(self.folder.path())
            .env_clear()
            .env("LATENTSWEEP_TOKEN", TOKEN)
            .stdin(Stdio::null());
        command
    }

    /// The same, started by the shell `script` as `"$@"`, which `wrapper` in turn runs if there is one.
    pub(crate) fn command_within(&self, wrapper: &str, script: &str, line: &str) -> Command {
        let mut command = Command::new("env");
        command.args(wrapper.split_whitespace()).args([
            "sh",
            "-c",
            script,
            "sh",
            env!("CARGO_BIN_EXE_latentsweep"),
        ]);
        command.args(line.split_whitespace()).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("LATENTSWEEP_TOKEN", TOKEN);
        command
    }

    pub(crate) fn spawn(&self, line: &str) -> Process {
        Process::spawn(&mut self.command(line))
    }

    pub(crate) fn run(&self, line: &str) -> Output {
        self.spawn(line).finish()
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Output {
        self.run(line).exited(0)
    }

    /// The output of a `status` command that is given all but its format.
    #[track_caller]
    pub(crate) fn status(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("status {arguments} --format json")).stdout).unwrap()
    }
}

impl Output {
    #[track_caller]
    pub(crate) fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    /// The numbers of trials computed and reused, from the last line.
    #[track_caller]
    pub(crate) fn tally(&self) -> (u64, u64) {
        match self.stderr.lines().last().unwrap().split(' ').collect::<Vec<_>>()[..] {
            [.., computed, "computed,", reused, "reused"] => {
                (computed.parse().unwrap(), reused.parse().unwrap())
            }
            _ => panic!("no tally at the end of:\n{}", self.stderr),
        }
    }

    /// One column of CSV output.
    #[track_caller]
    pub(crate) fn column(&self, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_reader(self.stdout.as_bytes());
        let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
        reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
    }
}

/// The trial rows of an undisturbed run in a store of its own, as CSV.
pub(crate) fn undisturbed(settings: &str) -> String {
    Lab::new().ok(&format!("run {settings} --trials --format csv")).stdout
}

pub(crate) fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)).unwrap()
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(
            (started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)),
        );
    }
}

#[track_caller]
pub(crate) fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}
