//! Running one trial of the user's own trainer without a worker, as `check` and `replay` do.

use std::{result::Result, sync::Arc, time::Duration};

use latentsweep_command::{Bundle, Cause, Child, Dialogue, Ending, Failure, SavedState};
use latentsweep_common::{Command, Trial, printable};

use crate::{console::notice, exit::Exit, failures};

pub(crate) struct Program {
    pub(crate) command: Arc<Command>,
    pub(crate) bundle: Arc<Bundle>,
    pub(crate) trial: Trial,
}

impl Program {
    pub(crate) async fn start(&self) -> Result<Child, Failure> {
        // As on a worker, a program that asks for no GPU sees none.
        let gpus = (self.command.gpus == 0).then_some("");
        Child::start(&self.command, Arc::clone(&self.bundle), gpus).await
    }

    /// Runs the trial to its end, and clears the child's folder for another.
    pub(crate) async fn finish(
        &self,
        child: &mut Child,
        saved: Option<&SavedState>,
    ) -> Result<Ending, Failure> {
        let ending =
            self.limited(async { Dialogue::begin(child, &self.trial, saved).await?.finish().await }).await;
        child.take_warnings().iter().for_each(|warning| notice(&format!("warning: {}", printable(warning))));
        ending.and_then(|ending| child.take_outputs().map(|_| ending))
    }

    pub(crate) async fn limited<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let limit = self.command.timeout.unwrap_or(Duration::MAX);
        let reason = format!("the program ran past its `timeout` of {limit:?}");
        tokio::time::timeout(limit, work).await.map_err(|_| Failure::new(Cause::Misconduct, reason))?
    }
}

pub(crate) fn explain(Failure { reason, log, .. }: Failure) -> Exit {
    Exit::Unfinished(reason + &failures::indented(&log, failures::TRACEBACK_LINES))
}
