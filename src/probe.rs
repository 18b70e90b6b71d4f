//! Trying a campaign's programs before it is submitted, where that decides which stored outcomes it may reuse.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use latentsweep_command::{Cause, Dialogue, Failure, Strays};
use latentsweep_common::{Command, Environment, Trial};
use latentsweep_coordinator::Redo;
use tokio::time::{Instant, timeout_at};

use crate::{
    console::notice,
    exit::Result,
    options::{ReadCampaign, Target},
    program::{Program, explain},
};

/// Of each command, the first trials of this many cells are tried.
const CELLS: usize = 16;
/// How long they may go on for together, once the first has reported.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub(crate) struct RedoArgs {
    /// Compute again the outcomes of releases whose arithmetic differed, and those of your own trainer that ran on
    /// other versions of Python or its packages than this machine has
    #[arg(long)]
    pub(crate) recompute: bool,
    /// Compute again whatever is stored
    #[arg(long)]
    force: bool,
}

impl RedoArgs {
    /// Completes `read` with what its programs turn out to read, and says which outcomes it is to replace.
    pub(crate) async fn prepare(&self, read: &mut ReadCampaign, target: &Target) -> Result<Redo> {
        if self.force {
            return Ok(Redo::All);
        }
        let (mut environment, mut lessons) = (Environment::new(), Vec::new());
        for (command, trials) in first_trials(read) {
            let Some(bundle) = read.files.of(&command) else { continue };
            let is_unknown =
                read.files.is_unknown(&command) && has_unwatched_outcomes(&trials, target).await?;
            if !(is_unknown || self.recompute) {
                continue;
            }
            notice(&format!("trying {}, to see what its stored outcomes rest on", command.label()));
            let mut deadline = None;
            for trial in trials.into_iter().take(if is_unknown { CELLS } else { 1 }) {
                let program = Program { command: Arc::clone(&command), bundle: Arc::clone(&bundle), trial };
                let strays = match try_trial(&program, &mut deadline, &mut environment).await {
                    Ok(()) => Strays::default(),
                    Err(Failure { cause: Cause::Strays(strays), .. }) => *strays,
                    Err(failure) => return Err(explain(failure)),
                };
                lessons.push((Arc::clone(&command), strays));
                if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                    break;
                }
            }
        }
        read.learn(&lessons)?;
        Ok(if self.recompute && !environment.is_empty() { Redo::OtherThan(environment) } else { Redo::None })
    }
}

/// For each command, the first trial of each of its first cells.
pub(crate) fn first_trials(read: &ReadCampaign) -> BTreeMap<Arc<Command>, Vec<Trial>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for sweep in read.campaign.sweeps().iter().filter(|sweep| sweep.commands().next().is_some()) {
        for (_, cell) in sweep.cells().take(CELLS * CELLS) {
            let trials = cell.command.clone().map(|command| found.entry(command).or_default());
            if let Some(trials) = trials.filter(|trials| trials.len() < CELLS) {
                trials.push(Trial { cell, seed: sweep.seed(0) });
            }
        }
    }
    found
}

/// Outcomes of store format 2 say nothing of the files that their trials read.
async fn has_unwatched_outcomes(trials: &[Trial], target: &Target) -> Result<bool> {
    let records = target.records(&trials.iter().map(Trial::key).collect::<Vec<_>>()).await?;
    Ok(records.iter().any(|record| record.trial.cell.command.as_ref().is_some_and(|it| it.site.is_none())))
}

async fn try_trial(
    program: &Program,
    deadline: &mut Option<Instant>,
    environment: &mut Environment,
) -> std::result::Result<(), Failure> {
    let mut child = program.start().await?;
    let mut dialogue = Dialogue::begin(&mut child, &program.trial, None).await?;
    if dialogue.hear().await?.is_none() {
        let rest = async {
            dialogue.go_on(false).await?;
            dialogue.finish().await
        };
        timeout_at(*deadline.get_or_insert(Instant::now() + PATIENCE), rest).await.ok().transpose()?;
    }
    deadline.get_or_insert(Instant::now() + PATIENCE);
    environment.extend(child.environment());
    let strays = child.check_strays();
    child.end().await;
    strays
}
