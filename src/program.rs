//! Running one trial of the user's own trainer without a worker, as `check` and `replay` do.

use std::sync::Arc;

use latentsweep_command::{Archive, Child, Dialogue, Ending, Failure, SavedState};
use latentsweep_common::{Command, Trial, printable};

use crate::{
    console::notice,
    exit::{Exit, Result},
    failures,
};

pub(crate) struct Program {
    pub(crate) command: Arc<Command>,
    pub(crate) files: Arc<Archive>,
    pub(crate) trial: Trial,
}

impl Program {
    pub(crate) async fn start(&self) -> Result<Child> {
        // As on a worker, a program that asks for no GPU sees none.
        let gpus = (self.command.gpus == 0).then_some("");
        Child::start(&self.command, Arc::clone(&self.files), gpus).await.map_err(explain)
    }

    pub(crate) async fn finish(&self, child: &mut Child, saved: Option<&SavedState>) -> Result<Ending> {
        let ending =
            self.limited(async { Dialogue::begin(child, &self.trial, saved).await?.finish().await }).await;
        child.take_warnings().iter().for_each(|warning| notice(&format!("warning: {}", printable(warning))));
        ending
    }

    pub(crate) async fn limited<T>(
        &self,
        work: impl Future<Output = std::result::Result<T, Failure>>,
    ) -> Result<T> {
        let limit = self.command.timeout.unwrap_or(std::time::Duration::MAX);
        let ended = tokio::time::timeout(limit, work).await;
        ended
            .map_err(|_| Exit::Unfinished(format!("the program ran past its `timeout` of {limit:?}")))?
            .map_err(explain)
    }
}

fn explain(failure: Failure) -> Exit {
    Exit::Unfinished(format!(
        "{}{}",
        failure.reason,
        failures::indented(&failure.log, failures::TRACEBACK_LINES)
    ))
}
