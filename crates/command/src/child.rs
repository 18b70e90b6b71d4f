//! One running copy of the user's program.

use std::{
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use latentsweep_common::{Command, printable};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process, sync::mpsc, time::timeout};

use crate::{
    Archive,
    environment::environment,
    keeper::KEEPER_ARGUMENT,
    message::{Message, SHOWN_CHARS},
    output::{Heard, Log, listen},
};

/// A keeper needs less than this to end everything, unless the system is stuck on a device or a disk.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// How long a child may take to say `ready` after `stop`. One that takes longer is replaced.
const READY_PATIENCE: Duration = Duration::from_secs(10);

/// Dropping it closes its input, after which its keeper ends it and all that it started.
pub struct Child {
    keeper: process::Child,
    input: Option<process::ChildStdin>,
    messages: mpsc::Receiver<Heard>,
    /// Received, and not yet heard.
    news: Option<Heard>,
    /// Whether it has been told to stop its trial, and is yet to say `ready`.
    pub(crate) is_stopped: bool,
    pub(crate) log: Log,
    folder: TempDir,
}

/// Why a trial has no outcome. The child cannot serve another.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub cause: Cause,
    pub reason: String,
    /// The end of what the program printed.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The program exited, or this machine failed it. Another attempt may go better.
    Accident,
    /// The program broke a rule, and would do so again.
    Misconduct,
}

impl Child {
    /// Starts `command` in a new copy of its files. `gpus` is its `CUDA_VISIBLE_DEVICES`, and `None` keeps ours.
    pub async fn start(command: &Command, files: Arc<Archive>, gpus: Option<&str>) -> Result<Self, Failure> {
        Self::spawn(command, files, gpus).await.map_err(|error| Failure {
            cause: Cause::Accident,
            reason: format!("cannot prepare the command in {}: {error}", std::env::temp_dir().display()),
            log: String::new(),
        })
    }

    async fn spawn(command: &Command, files: Arc<Archive>, gpus: Option<&str>) -> io::Result<Self> {
        let unpacked = tokio::task::spawn_blocking(move || {
            let folder = tempfile::Builder::new().prefix("latentsweep-").tempdir()?;
            files.unpack(&folder.path().join("files")).map(|()| folder)
        });
        let (folder, binary) = (unpacked.await??, std::env::current_exe()?);
        let mut keeper = process::Command::new(&binary);
        keeper
            .arg(KEEPER_ARGUMENT)
            .arg(folder.path())
            .args(&command.run)
            .current_dir(folder.path().join("files"));
        keeper.env_clear().envs(environment(command.threads, gpus, &binary));
        // Ctrl-C is for us: we let the program save first.
        #[cfg(unix)]
        keeper.process_group(0);
        let mut keeper =
            keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (output, errors) =
            keeper.stdout.take().zip(keeper.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (messages, log) = listen(output, errors);
        Ok(Self { input: keeper.stdin.take(), keeper, messages, news: None, is_stopped: false, log, folder })
    }

    /// What the program has asked us to tell the user, since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.log.take_warnings()
    }

    /// After a dialogue, says whether the program waits for another trial. It is free to exit instead.
    pub async fn is_ready(&mut self) -> bool {
        std::mem::take(&mut self.is_stopped)
            && matches!(timeout(READY_PATIENCE, self.hear()).await, Ok(Ok(Message::Ready)))
    }

    /// Ends the program, and gives `reason`, which follows the words "the program", with the end of its log.
    pub async fn fail(&mut self, cause: Cause, reason: &str) -> Failure {
        self.end().await;
        Failure { cause, reason: format!("the program {reason}"), log: self.log.take() }
    }

    /// Returns once the program and all that it started are gone.
    pub async fn end(&mut self) -> Option<ExitStatus> {
        self.input = None;
        let ended = async {
            while self.messages.recv().await.is_some() {}
            self.keeper.wait().await.ok()
        };
        timeout(EXIT_PATIENCE, ended).await.ok().flatten()
    }

    /// Where the program finds and leaves a checkpoint.
    pub(crate) fn checkpoint_path(&self) -> PathBuf {
        self.folder.path().join("checkpoint")
    }

    pub(crate) async fn say(&mut self, message: &Value) -> Result<(), Failure> {
        let line = format!("{message}\n");
        let Some(input) = &mut self.input else { return Ok(()) };
        // An error means that the program has exited, which the next `hear` explains better.
        match timeout(EXIT_PATIENCE, input.write_all(line.as_bytes())).await {
            Ok(_) => Ok(()),
            Err(_) => Err(self.fail(Cause::Misconduct, "does not read its standard input").await),
        }
    }

    /// Returns when [`Self::hear`] would not have to wait for the program. It may be dropped at any time.
    pub(crate) async fn wait_for_news(&mut self) {
        if self.news.is_none() {
            self.news = self.messages.recv().await;
        }
    }

    pub(crate) async fn hear(&mut self) -> Result<Message, Failure> {
        self.wait_for_news().await;
        match self.news.take() {
            Some(Ok(message)) => Ok(message),
            Some(Err(misconduct)) => Err(self.fail(Cause::Misconduct, &misconduct).await),
            None => {
                let status = self.end().await.and_then(|status| status.code());
                let mut failure = self.fail(Cause::Accident, &exit_reason(status)).await;
                // The last line of a traceback usually names the cause, though a quoted source may follow it.
                let last =
                    failure.log.lines().rfind(|line| !line.is_empty() && !line.starts_with([' ', '-']));
                if let Some(last) = last.filter(|_| matches!(status, Some(1..=127))) {
                    failure.reason +=
                        &format!(": {}", printable(&last.chars().take(SHOWN_CHARS).collect::<String>()));
                }
                Err(failure)
            }
        }
    }
}

fn exit_reason(status: Option<i32>) -> String {
    match status {
        Some(0) => {
            "exited in the middle of a trial, with status 0; one that has finished must say `done`".into()
        }
        Some(127) => "could not be started, or exited with status 127".into(),
        Some(137) => "was killed by SIGKILL in the middle of a trial, as happens when memory runs out".into(),
        Some(status @ 129..=192) => format!("was killed by signal {} in the middle of a trial", status - 128),
        Some(status) => format!("exited in the middle of a trial, with status {status}"),
        None => "was killed in the middle of a trial".into(),
    }
}
