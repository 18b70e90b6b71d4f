//! One running copy of the user's program.

use std::{
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use latentsweep_common::{Command, Environment};
use serde_json::Value;
use tokio::{
    io::AsyncWriteExt,
    process,
    sync::mpsc,
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};

use crate::{
    bundle::Bundle,
    environment::environment,
    failure::{Cause, Failure},
    folder::{Afterwards, Folder, Outputs},
    keeper::{KEEPER_ARGUMENT, kill_session},
    message::Message,
    output::{Heard, Log, listen},
    progress::Ending,
};

/// A keeper needs less than this to end everything, unless the system is stuck on a device or a disk.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// How long a child may take to say `ready` after `stop`, unless its trial has work left. A slower one is replaced.
const READY_PATIENCE: Duration = Duration::from_secs(10);

/// A trial that has strayed is void. It may go on for as long as it reveals more at least this often.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// Dropping it closes its input, after which its keeper ends it and all that it started.
pub struct Child {
    keeper: Option<JoinHandle<Option<ExitStatus>>>,
    input: Option<process::ChildStdin>,
    messages: mpsc::Receiver<Heard>,
    /// A message that has been received, and that `hear` is yet to give.
    news: Option<Heard>,
    /// Whether it has been told to stop its trial, and is yet to say `ready`.
    pub(crate) is_stopped: bool,
    is_ready: bool,
    pub(crate) log: Log,
    pub(crate) folder: Folder,
}

impl Child {
    /// Starts `command` in a new copy of its files. `gpus` is its `CUDA_VISIBLE_DEVICES`, and `None` keeps ours.
    pub async fn start(command: &Command, bundle: Arc<Bundle>, gpus: Option<&str>) -> Result<Self, Failure> {
        let unprepared = |error: io::Error| {
            let reason = format!("cannot prepare the command in {}: {error}", std::env::temp_dir().display());
            Failure::new(Cause::Accident, reason)
        };
        let folder = spawn_blocking(move || Folder::create(bundle)).await;
        let folder = folder.map_err(io::Error::from).flatten().map_err(unprepared)?;
        if !folder.watch.strays.is_empty() {
            return Err(folder.watch.strays.clone().into());
        }
        Self::spawn(command, folder, gpus).map_err(unprepared)
    }

    fn spawn(command: &Command, folder: Folder, gpus: Option<&str>) -> io::Result<Self> {
        let binary = own_binary()?;
        let mut keeper = process::Command::new(&binary);
        keeper.arg(KEEPER_ARGUMENT).arg(folder.root()).args(&command.run).current_dir(folder.working());
        keeper.env_clear().envs(environment(command, gpus, &binary, folder.root()));
        let mut keeper =
            keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (output, errors) =
            keeper.stdout.take().zip(keeper.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let ((messages, log), input, id) = (listen(output, errors), keeper.stdin.take(), keeper.id());
        let keeper = tokio::spawn(async move {
            let status = keeper.wait().await.ok();
            if let Some(id) = id.filter(|_| status.is_none_or(|status| status.code().is_none())) {
                spawn_blocking(move || kill_session(id)).await.ok();
            }
            status
        });
        let keeper = Some(keeper);
        Ok(Self { keeper, input, messages, news: None, is_stopped: false, is_ready: false, log, folder })
    }

    /// What the program has asked us to tell the user, since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.log.notes(|notes| std::mem::take(&mut notes.warnings))
    }

    /// The versions that it runs on, if it says.
    pub fn environment(&self) -> Environment {
        self.log.notes(|notes| notes.environment.clone())
    }

    /// The end of what it has printed in this trial.
    pub fn log(&self) -> String {
        self.log.text()
    }

    /// Whether the trial has work left after it is stopped, such as saving its weights.
    pub fn has_work_after_stop(&self) -> bool {
        self.log.notes(|notes| notes.finishes)
    }

    /// After `stop`, waits until the program has left its trial, and adds to `ending` what the trial then returned.
    pub async fn settle(&mut self, ending: &mut Ending) {
        let patience = if self.has_work_after_stop() { Duration::MAX } else { READY_PATIENCE };
        while std::mem::take(&mut self.is_stopped) && timeout(patience, self.wait_for_news()).await.is_ok() {
            let problem = match self.news.take() {
                Some(Ok(Message::Done { readings, .. })) => {
                    self.is_stopped = true;
                    ending.update(&readings).err()
                }
                Some(Ok(Message::Error(exception))) => Some(format!("raised {exception}")),
                heard => {
                    self.is_ready = heard == Some(Ok(Message::Ready));
                    None
                }
            };
            let warning =
                problem.map(|problem| format!("after a trial had its result, the program {problem}"));
            self.log.notes(|notes| notes.warnings.extend(warning));
        }
    }

    /// The files that the trial has left so far, unless it has strayed and so counts for nothing.
    pub fn take_outputs(&mut self) -> Result<Outputs, Failure> {
        let afterwards = match self.log.notes(|notes| notes.environment.is_empty()) {
            true => Afterwards::Adopt,
            false if self.is_ready => Afterwards::Remove,
            false => Afterwards::Leave,
        };
        let outputs = self.folder.take_outputs(afterwards);
        self.is_ready &= !outputs.has_spoiled_copy;
        self.check_strays().map(|()| outputs)
    }

    /// Fails if the program has touched anything that the trial's key does not cover.
    pub fn check_strays(&mut self) -> Result<(), Failure> {
        let strays = self.folder.strays();
        if strays.is_empty() { Ok(()) } else { Err(strays.into()) }
    }

    /// Whether it has settled, and waits for another trial. It is free to exit instead.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// Ends the program, and gives `reason`, which follows the words "the program", with the end of its log.
    pub async fn fail(&mut self, cause: Cause, reason: &str) -> Failure {
        self.end_with(|_, log| Failure { cause, reason: format!("the program {reason}"), log }).await
    }

    /// A file that the program lacked may be why it failed, so any strays are given in place of `failure`.
    async fn end_with(&mut self, failure: impl FnOnce(Option<i32>, String) -> Failure) -> Failure {
        let strayed = self.check_strays().err();
        let status = self.end().await.and_then(|status| status.code());
        strayed.unwrap_or_else(|| failure(status, self.log.text()))
    }

    /// Returns once the program and all that it started are gone.
    pub async fn end(&mut self) -> Option<ExitStatus> {
        self.input = None;
        let ended = async {
            while self.messages.recv().await.is_some() {}
            self.keeper.take()?.await.ok()?
        };
        timeout(EXIT_PATIENCE, ended).await.ok().flatten()
    }

    /// Where the program finds and leaves a checkpoint.
    pub(crate) fn checkpoint_path(&self) -> PathBuf {
        self.folder.root().join("checkpoint")
    }

    pub(crate) async fn say(&mut self, message: &Value) -> Result<(), Failure> {
        let line = format!("{message}\n");
        self.is_ready = false;
        let Some(input) = &mut self.input else { return Ok(()) };
        // An error means that the program has exited, which the next `hear` explains better.
        match timeout(EXIT_PATIENCE, input.write_all(line.as_bytes())).await {
            Ok(_) => Ok(()),
            Err(_) => Err(self.fail(Cause::Misconduct, "does not read its standard input").await),
        }
    }

    /// Returns when [`Self::hear`] would not have to wait for the program. It may be dropped at any time.
    pub(crate) async fn wait_for_news(&mut self) {
        while self.news.is_none() {
            match timeout(WATCH_INTERVAL, self.messages.recv()).await {
                Ok(news) => return self.news = news,
                Err(_) if self.has_done_straying() => self.news = Some(Err(String::new())),
                Err(_) => {}
            }
        }
    }

    pub(crate) async fn hear(&mut self) -> Result<Message, Failure> {
        self.wait_for_news().await;
        match self.news.take() {
            Some(Ok(Message::Error(exception))) => {
                Err(self.end_with(|_, log| Failure::raised(&exception, log)).await)
            }
            Some(Ok(_)) if self.has_done_straying() => Err(self.end_with(Failure::exited).await),
            Some(Ok(message)) => Ok(message),
            Some(Err(misconduct)) => Err(self.fail(Cause::Misconduct, &misconduct).await),
            None => Err(self.end_with(Failure::exited).await),
        }
    }

    /// Whether the trial is void, and has revealed no further strays since the last call.
    fn has_done_straying(&mut self) -> bool {
        !self.folder.watch.catch_up(&self.folder.bundle) && !self.folder.watch.strays.is_empty()
    }
}

/// A path to this very program, which on Linux still holds once an upgrade has replaced its file.
fn own_binary() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        std::env::current_exe()
    }
}
