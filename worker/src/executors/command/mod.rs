//! The user's own program, as a child process that serves trial after trial.

mod idle;

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use latentsweep_command::{Archive, Cause, Child, Dialogue, Ending, Failure, Paused, SavedState};
use latentsweep_common::{Capacity, Command, DatasetId, ExecutorKind, Retry, Trial, printable};
use tokio::time::timeout;

use self::idle::{IdleChildren, Purpose};
use super::{Crash, Ended, Executor, Handover, Task};
use crate::threads::Threads;

/// How long a trial that is told to stop may take to come to its next report, where it can be saved.
const SAVE_PATIENCE: Duration = Duration::from_secs(60);
const MAX_WARNINGS: usize = 20;

/// Which commands a worker may run.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Commands {
    #[default]
    None,
    /// Those of a file that the user has asked to run.
    Only(BTreeSet<Arc<Command>>),
    /// Any that the coordinator sends, as long as it refuses calls without its token.
    Any,
}

/// A child that has reached a threshold, and can go on towards a lower one. Dropping this ends it.
pub(crate) struct PausedChild {
    child: Child,
    dialogue: Paused,
    time: Duration,
}

/// Where a trial's dialogue starts.
enum Start<'a> {
    New(Option<&'a SavedState>),
    Paused(Paused),
}

pub(crate) struct CommandExecutor {
    allowed: Commands,
    threads: Arc<Threads>,
    /// What `CUDA_VISIBLE_DEVICES` calls each GPU of the worker's capacity.
    gpu_names: Vec<String>,
    idle: Arc<IdleChildren>,
    /// The last that was fetched. Its lock lets one fetch serve all the trials that start together.
    archive: tokio::sync::Mutex<Option<(DatasetId, Arc<Archive>)>>,
    warnings: Mutex<HashSet<String>>,
}

#[tonic::async_trait]
impl Executor for CommandExecutor {
    fn kind(&self) -> ExecutorKind {
        ExecutorKind::Command
    }

    fn offer(&self, capacity: &mut Capacity) {
        capacity.cpu.executors.push(self.kind());
        capacity.gpus.iter_mut().for_each(|gpu| gpu.executors.push(self.kind()));
    }

    async fn run(&self, mut task: Task) -> Ended {
        let Some(command) = task.trial.cell.command.clone().filter(|command| self.allows(command)) else {
            let reason =
                "`run` executes only its own file's command; use a worker with --allow-commands".into();
            return Ended::Crashed(Crash { reason, retry: Retry::Never, ..Crash::default() });
        };
        let saved = match task.resume.take().map(|snapshot| SavedState::decode(snapshot.state)) {
            Some(None) => return Ended::BadCheckpoint,
            decoded => decoded.flatten(),
        };
        let Some(_cores) = task.unless_stopped(self.threads.reserve(command.threads)).await else {
            return Ended::Stopped;
        };
        let names = task.gpus.iter().filter_map(|&position| self.gpu_names.get(position as usize));
        let purpose = Purpose { command, gpus: names.map(String::as_str).collect::<Vec<_>>().join(",") };
        task.begin();

        if let Some(paused) = task.paused.take() {
            task.inherit(paused.time);
            let ended = self.attempt(paused.child, &purpose, &mut task, Start::Paused(paused.dialogue)).await;
            return ended.unwrap_or_else(|setback| setback.into_ended(&task));
        }
        // A child may have exited while it was idle, which is no fault of this trial.
        if let Some(child) = self.idle.take(&purpose).await {
            match self.attempt(child, &purpose, &mut task, Start::New(saved.as_ref())).await {
                Err(setback) if setback.is_before_any_report() => {}
                ended => return ended.unwrap_or_else(|setback| setback.into_ended(&task)),
            }
        }
        let child = match task.unless_stopped(self.start_child(&purpose, &task)).await {
            Some(Ok(child)) => child,
            Some(Err(reason)) => return Ended::crashed(reason),
            None => return Ended::Stopped,
        };
        match self.attempt(child, &purpose, &mut task, Start::New(saved.as_ref())).await {
            Err(setback) if saved.is_some() && setback.is_before_any_report() && !task.must_stop() => {
                tracing::warn!(
                    "{} on resuming, so its trial starts again:\n{}",
                    setback.failure,
                    setback.failure.log
                );
                Ended::BadCheckpoint
            }
            ended => ended.unwrap_or_else(|setback| setback.into_ended(&task)),
        }
    }
}

impl CommandExecutor {
    pub(crate) fn new(allowed: Commands, threads: Arc<Threads>, gpu_names: Vec<String>) -> Self {
        let (idle, archive, warnings) = Default::default();
        Self { allowed, threads, gpu_names, idle, archive, warnings }
    }

    fn allows(&self, command: &Arc<Command>) -> bool {
        match &self.allowed {
            Commands::None => false,
            Commands::Only(commands) => commands.contains(command),
            Commands::Any => true,
        }
    }

    async fn start_child(&self, Purpose { command, gpus }: &Purpose, task: &Task) -> Result<Child, String> {
        let mut last = self.archive.lock().await;
        let files = match last.take().filter(|(id, _)| *id == command.files) {
            Some((_, files)) => files,
            None => {
                let bytes = task.downloads.stored(command.files).await?;
                Arc::new(Archive::decode(bytes, command.files).map_err(|error| error.to_string())?)
            }
        };
        *last = Some((command.files, Arc::clone(&files)));
        drop(last);
        Child::start(command, files, Some(gpus)).await.map_err(|failure| failure.reason)
    }

    /// Runs the trial in `child`, and then keeps the child for another trial, or ends it.
    async fn attempt(
        &self,
        mut child: Child,
        purpose: &Purpose,
        task: &mut Task,
        start: Start<'_>,
    ) -> Result<Ended, Setback> {
        let (trial, mut has_reported) = (task.trial.clone(), false);
        let limit = purpose.command.timeout;
        let left = limit.map_or(Duration::MAX, |limit| limit.saturating_sub(task.time()));
        let trained = match timeout(left, train(&mut child, &trial, task, start, &mut has_reported)).await {
            Ok(trained) => trained,
            Err(_) => {
                let reason = format!("ran past its `timeout` of {:?}", limit.unwrap_or_default());
                Err(child.fail(Cause::Misconduct, &reason).await)
            }
        };
        child.take_warnings().into_iter().for_each(|warning| self.warn_once(warning));
        let (mut ended, paused) = trained.map_err(|failure| Setback { failure, has_reported })?;
        if let (Ended::Finished { handover, time, .. }, Some(dialogue)) = (&mut ended, paused) {
            *handover = Some(Handover::Program(Box::new(PausedChild { child, dialogue, time: *time })));
            return Ok(ended);
        }
        match child.is_ready().await {
            true => self.idle.keep(purpose.clone(), child),
            false => drop(child.end().await),
        }
        Ok(ended)
    }

    fn warn_once(&self, warning: String) {
        let mut given = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if given.len() < MAX_WARNINGS && given.insert(warning.clone()) {
            tracing::warn!("{}", printable(&warning));
        }
    }
}

/// Also gives the dialogue, if a lower threshold is to continue it.
async fn train(
    child: &mut Child,
    trial: &Trial,
    task: &mut Task,
    start: Start<'_>,
    has_reported: &mut bool,
) -> Result<(Ended, Option<Paused>), Failure> {
    let mut dialogue = match start {
        Start::New(saved) => Dialogue::begin(child, trial, saved).await?,
        Start::Paused(paused) => Dialogue::carry_on(child, trial, paused),
    };
    loop {
        if task.unless_stopped(dialogue.wait()).await.is_none() {
            let is_worth_waiting = dialogue.may_save() && task.take_order(u64::MAX).save;
            if !is_worth_waiting || timeout(SAVE_PATIENCE, dialogue.wait()).await.is_err() {
                return Ok((Ended::Stopped, None));
            }
        }
        let ending = dialogue.hear().await?;
        *has_reported = true;
        task.count_progress();
        let step = dialogue.samples();
        if let Some(Ending { fact, metrics, curve }) = ending {
            let finished = |time| Ended::Finished { fact, metrics, curve, time, handover: None };
            if task.wants_handover(&fact) {
                return Ok((finished(task.time()), Some(dialogue.pause())));
            }
            // The outcome stands even if the program fails to save.
            if let Ok(Some(state)) = dialogue.stop(task.wants_last_state(&fact, step)).await {
                task.save(step, state.encode());
            }
            return Ok((finished(task.time()), None));
        }
        task.answer_inquiry(|| dialogue.curve());
        let order = task.take_order(step);
        let state =
            if order.stop { dialogue.stop(order.save).await? } else { dialogue.go_on(order.save).await? };
        if let Some(state) = state {
            task.save(step, state.encode());
        }
        if order.stop {
            return Ok((Ended::Stopped, None));
        }
    }
}

struct Setback {
    failure: Failure,
    has_reported: bool,
}

impl Setback {
    fn is_before_any_report(&self) -> bool {
        !self.has_reported && self.failure.cause == Cause::Accident
    }

    fn into_ended(self, task: &Task) -> Ended {
        let Failure { cause, reason, log } = self.failure;
        match cause {
            // A batch system may signal every process of a job at once.
            Cause::Accident if task.must_stop() => Ended::Stopped,
            _ => Ended::Crashed(Crash {
                reason,
                log,
                retry: if cause == Cause::Misconduct { Retry::Never } else { Retry::Anywhere },
            }),
        }
    }
}
