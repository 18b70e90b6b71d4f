//! The user's own program, as a child process that serves trial after trial.

mod idle;
mod training;

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use latentsweep_command::{Bundle, Cause, Child, Ending, Failure, SavedState, Standing, Strays};
use latentsweep_common::{Attachments, Capacity, Command, ExecutorKind, Retry, printable};
use tokio::{sync::mpsc, time::timeout};

use self::{
    idle::{IdleChildren, Purpose},
    training::{Start, Trained, keep, train},
};
use super::{Crash, Ended, Executor, Handover, Task};
use crate::threads::Threads;

const MAX_WARNINGS: usize = 20;

/// Which commands a worker may run.
#[derive(Clone, Debug, Default)]
pub enum Commands {
    #[default]
    None,
    /// Those of a campaign that the user has asked to run. If its files can be packed again, `strays` is told what
    /// its trials touch beyond them, and is expected to stop the worker.
    Only { commands: BTreeSet<Arc<Command>>, strays: Option<mpsc::UnboundedSender<(Arc<Command>, Strays)>> },
    /// Any that the coordinator sends, as long as it refuses calls without its token.
    Any,
}

/// A child that has reached a threshold, and can go on towards a lower one. Dropping this ends it.
pub(crate) struct PausedChild {
    child: Child,
    dialogue: Standing,
    time: Duration,
}

pub(crate) struct CommandExecutor {
    allowed: Commands,
    threads: Arc<Threads>,
    /// What `CUDA_VISIBLE_DEVICES` calls each GPU of the worker's capacity.
    gpu_names: Vec<String>,
    idle: Arc<IdleChildren>,
    /// The bundle that was fetched last. Its lock lets one fetch serve all the trials that start together.
    bundle: tokio::sync::Mutex<Option<(Arc<Command>, Arc<Bundle>)>>,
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

        match self.run_in_a_child(&purpose, &mut task, saved).await {
            Ok(ended) => ended,
            Err(failure) => self.ended_by(failure, &purpose.command, &task).await,
        }
    }
}

impl CommandExecutor {
    pub(crate) fn new(allowed: Commands, threads: Arc<Threads>, gpu_names: Vec<String>) -> Self {
        let (idle, bundle, warnings) = Default::default();
        Self { allowed, threads, gpu_names, idle, bundle, warnings }
    }

    fn allows(&self, command: &Command) -> bool {
        // A trial that two sweeps share has the longer of their timeouts.
        let is_it = |ours: &Arc<Command>| **ours == Command { timeout: ours.timeout, ..command.clone() };
        match &self.allowed {
            Commands::None => false,
            Commands::Only { commands, .. } => commands.iter().any(is_it),
            Commands::Any => true,
        }
    }

    async fn run_in_a_child(
        &self,
        purpose: &Purpose,
        task: &mut Task,
        saved: Option<SavedState>,
    ) -> Result<Ended, Failure> {
        let mut has_reported = false;
        if let Some(paused) = task.paused.take() {
            task.inherit(paused.time);
            let start = Start::Paused(paused.dialogue);
            return self.attempt(paused.child, purpose, task, start, &mut has_reported).await;
        }
        // A child may have exited while it was idle, which is no fault of this trial.
        if let Some(child) = self.idle.take(purpose).await {
            match self.attempt(child, purpose, task, Start::New(saved.as_ref()), &mut has_reported).await {
                Err(failure) if !has_reported && (failure.cause == Cause::Accident || saved.is_some()) => {}
                ended => return ended,
            }
        }
        let Some(child) = task.unless_stopped(self.start_child(purpose, task)).await else {
            return Ok(Ended::Stopped);
        };
        match self.attempt(child?, purpose, task, Start::New(saved.as_ref()), &mut has_reported).await {
            Err(Failure { cause: Cause::Accident | Cause::Exception, reason, log })
                if saved.is_some() && !has_reported && !task.must_stop() =>
            {
                tracing::warn!("{reason} on resuming, so its trial starts again:\n{log}");
                Ok(Ended::BadCheckpoint)
            }
            ended => ended,
        }
    }

    async fn start_child(&self, Purpose { command, gpus }: &Purpose, task: &Task) -> Result<Child, Failure> {
        let mut last = self.bundle.lock().await;
        let bundle = match last.take().filter(|(known, _)| known.archives() == command.archives()) {
            Some((_, bundle)) => bundle,
            None => {
                let fetched = Bundle::fetch(
                    command.archives(),
                    |id| task.downloads.stored(id),
                    |error| error.to_string(),
                );
                Arc::new(fetched.await.map_err(accident)?)
            }
        };
        *last = Some((Arc::clone(command), Arc::clone(&bundle)));
        drop(last);
        Child::start(command, bundle, Some(gpus)).await
    }

    /// Runs the trial in `child`, and then keeps the child for another trial, or ends it.
    async fn attempt(
        &self,
        mut child: Child,
        purpose: &Purpose,
        task: &mut Task,
        start: Start<'_>,
        has_reported: &mut bool,
    ) -> Result<Ended, Failure> {
        let (trial, limit) = (task.trial.clone(), purpose.command.timeout);
        let left = limit.map_or(Duration::MAX, |limit| limit.saturating_sub(task.time()));
        let trained = match timeout(left, train(&mut child, &trial, task, start, has_reported)).await {
            Ok(trained) => trained,
            Err(_) => {
                let reason = format!("ran past its `timeout` of {:?}", limit.unwrap_or_default());
                Err(child.fail(Cause::Misconduct, &reason).await)
            }
        };
        child.take_warnings().into_iter().for_each(|warning| self.warn_once(warning));
        let Some(Trained { ending, outputs, paused }) = trained? else {
            child.end().await;
            return Ok(Ended::Stopped);
        };
        let (time, Ending { fact, metrics, curve, series }) = (task.time(), ending);
        let attachments = keep(&child, outputs, task).await.map_err(accident)?;
        task.attach(Attachments { series, ..attachments });
        let mut handover = None;
        match paused {
            Some(dialogue) => {
                handover = Some(Handover::Program(PausedChild { child, dialogue, time }.into()))
            }
            None if child.is_ready() => self.idle.keep(purpose.clone(), child),
            None => drop(child.end().await),
        }
        Ok(Ended::Finished { fact, metrics, curve, time, handover })
    }

    async fn ended_by(
        &self,
        Failure { cause, reason, log }: Failure,
        command: &Arc<Command>,
        task: &Task,
    ) -> Ended {
        let retry = match (cause, &self.allowed) {
            (Cause::Strays(found), Commands::Only { strays: Some(strays), .. }) => {
                strays.send((Arc::clone(command), *found)).ok();
                task.unless_stopped(std::future::pending::<()>()).await;
                return Ended::Stopped;
            }
            // A batch system may signal every process of a job at once.
            (Cause::Accident | Cause::Exception, _) if task.must_stop() => return Ended::Stopped,
            (Cause::Strays(found), _) if found.is_other_data() => Retry::OnOtherWorkers,
            (Cause::Strays(_) | Cause::Misconduct, _) => Retry::Never,
            (Cause::Exception, _) => Retry::Elsewhere,
            (Cause::Accident, _) => Retry::Anywhere,
        };
        if retry == Retry::OnOtherWorkers {
            self.warn_once(format!("this worker takes no trial of {}, since {reason}", command.label()));
        }
        Ended::Crashed(Crash { reason, log, retry })
    }

    fn warn_once(&self, warning: String) {
        let mut given = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if given.len() < MAX_WARNINGS && given.insert(warning.clone()) {
            tracing::warn!("{}", printable(&warning));
        }
    }
}

fn accident(reason: String) -> Failure {
    Failure::new(Cause::Accident, reason)
}
