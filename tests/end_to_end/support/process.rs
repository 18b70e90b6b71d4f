//! A child process that dies with its test.

use std::{
    fs,
    process::{Child, Command},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tempfile::NamedTempFile;

use super::{Output, eventually};

pub(crate) struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child =
            command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    pub(crate) fn is_alive(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Waits for a line of the log to contain `text`, and returns the rest of that line.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) -> String {
        eventually(text, || {
            let (was_alive, log) = (self.is_alive(), self.log());
            let rest = log.split_once(text).and_then(|(_, rest)| Some(rest.split_once('\n')?.0.to_owned()));
            assert!(was_alive || rest.is_some(), "the process ended without saying {text:?}");
            rest
        })
    }

    #[track_caller]
    pub(crate) fn finish(mut self) -> Output {
        let status = eventually("the process to end", || self.child.try_wait().unwrap());
        let stdout = String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned();
        Output { code: status.code(), stdout, stderr: self.log() }
    }

    #[track_caller]
    pub(crate) fn stop(self, signal: Signal) -> Output {
        self.signal(signal);
        self.finish()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("--- log of process {}\n{}", self.id(), self.log());
        }
    }
}
