//! `check`: whether the user's own trainer gives the same outcome however a worker happens to run it.

use std::sync::Arc;

use latentsweep_command::{Archive, Child, Dialogue, Ending, Failure, SavedState};
use latentsweep_common::{Command, Fact, MAX_SAMPLES, Trial, counted, printable};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    failures,
    options::{CampaignArgs, Target, TargetArgs},
    signals::Signals,
};

const REUSED: &str = "in a reused child";
const RESUMED: &str = "from a checkpoint";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(args: Args) -> Result {
    let target: Target = args.target.target()?;
    let read = args.campaign.read(Some("adhoc"), &target).await?;
    if read.is_stored {
        return Err(Exit::bad_input("`check` takes a campaign file, and not the name of a stored campaign"));
    }
    let mut trials = read.campaign.sweeps().iter().flat_map(|sweep| sweep.trials());
    let found = trials.find_map(|trial| {
        Some((read.files.of(trial.cell.command.as_ref()?)?, trial.cell.command.clone()?, trial))
    });
    let (files, command, trial) = found.ok_or_else(|| {
        Exit::bad_input("`check` is for campaigns with trainer = \"command\"; `plan` checks any campaign")
    })?;
    notice(&format!("checking {}", trial.label()));
    Signals::listen()?.interruptible(Subject { command, files, trial }.check()).await
}

/// The trial that is run in each of the ways.
struct Subject {
    command: Arc<Command>,
    files: Arc<Archive>,
    trial: Trial,
}

impl Subject {
    async fn check(&self) -> Result {
        let mut child = self.start().await?;
        let fresh = self.finish(&mut child, None).await?;
        print_line("fresh", &self.describe(&fresh))?;
        let reused = match child.is_ready().await {
            true => Ok(self.finish(&mut child, None).await?),
            false => Err("not tried, since the program exits after each trial"),
        };
        child.end().await;
        let is_repeatable = self.compare(REUSED, reused, &fresh)?;
        let resumes = self.compare(RESUMED, self.resume_halfway(&fresh).await?, &fresh)?;
        match (is_repeatable, resumes) {
            (true, true) => console::print("\nThe runs agree.\n"),
            (false, _) => Err(Exit::unfinished(
                "the runs differ; seed every random generator from the trial's seed, and keep no state between trials",
            )),
            (true, false) => Err(Exit::unfinished(
                "the runs differ; a checkpoint must hold all that training depends on, such as the states of the \
                 optimiser and of random generators",
            )),
        }
    }

    /// Saves the trial in one child, and finishes it in another. The inner error says why that cannot be done.
    async fn resume_halfway(&self, fresh: &Ending) -> Result<std::result::Result<Ending, &'static str>> {
        let halfway = fresh.curve.last().map_or(0, |last| last.samples / 2);
        let mut child = self.start().await?;
        let saving = async {
            let mut dialogue = Dialogue::begin(&mut child, &self.trial, None).await?;
            while dialogue.hear().await?.is_none() {
                if dialogue.samples() >= halfway {
                    return Ok(dialogue
                        .stop(true)
                        .await?
                        .ok_or("not tried, since the program does not save"));
                }
                dialogue.go_on(false).await?;
            }
            Ok(Err("not tried, since the program makes no report before its last"))
        };
        let saved = self.limited(saving).await;
        child.end().await;
        Ok(match saved? {
            Ok(saved) => {
                let mut child = self.start().await?;
                let ending = self.finish(&mut child, Some(&saved)).await;
                child.end().await;
                Ok(ending?)
            }
            Err(reason) => Err(reason),
        })
    }

    /// Prints the line for one way of running the trial, and says whether it agrees with the `fresh` run.
    fn compare(&self, way: &str, ending: std::result::Result<Ending, &str>, fresh: &Ending) -> Result<bool> {
        let verdict = match &ending {
            Err(reason) => (*reason).to_owned(),
            Ok(ending) if ending == fresh => "the same".to_owned(),
            Ok(ending) => {
                let parting = ending.curve.iter().zip(&fresh.curve).find(|(ours, theirs)| ours != theirs);
                let from = parting.map(|(point, _)| format!(" from {} on", counted(point.samples, "sample")));
                format!("differs{}: {}", from.unwrap_or_default(), self.describe(ending))
            }
        };
        print_line(way, &verdict)?;
        Ok(ending.ok().is_none_or(|ending| ending == *fresh))
    }

    fn describe(&self, Ending { fact, metrics, .. }: &Ending) -> String {
        let samples = counted(fact.samples(), "sample");
        let fact = match fact {
            Fact::Reached { loss, .. } => format!("reached at {samples}, with loss {loss}"),
            Fact::Survived { samples: MAX_SAMPLES } => "done, without reaching the threshold".to_owned(),
            Fact::Survived { .. } => format!("exhausted at {samples}"),
            Fact::Diverged { .. } => format!("diverged at {samples}"),
            Fact::Completed { .. } => "completed".to_owned(),
        };
        if metrics.is_empty() { fact } else { format!("{fact}; {metrics}") }
    }

    async fn start(&self) -> Result<Child> {
        // As on a worker, a program that asks for no GPU sees none.
        let gpus = (self.command.gpus == 0).then_some("");
        Child::start(&self.command, Arc::clone(&self.files), gpus).await.map_err(explain)
    }

    async fn finish(&self, child: &mut Child, saved: Option<&SavedState>) -> Result<Ending> {
        let ending =
            self.limited(async { Dialogue::begin(child, &self.trial, saved).await?.finish().await }).await;
        child.take_warnings().iter().for_each(|warning| notice(&format!("warning: {}", printable(warning))));
        ending
    }

    async fn limited<T>(&self, work: impl Future<Output = std::result::Result<T, Failure>>) -> Result<T> {
        let limit = self.command.timeout.unwrap_or(std::time::Duration::MAX);
        let ended = tokio::time::timeout(limit, work).await;
        ended
            .map_err(|_| Exit::Unfinished(format!("the program ran past its `timeout` of {limit:?}")))?
            .map_err(explain)
    }
}

fn print_line(way: &str, verdict: &str) -> Result {
    console::print(format!("{way:<width$}  {verdict}\n", width = REUSED.len()))
}

pub(super) fn explain(failure: Failure) -> Exit {
    Exit::Unfinished(format!(
        "{}{}",
        failure.reason,
        failures::indented(&failure.log, failures::TRACEBACK_LINES)
    ))
}
