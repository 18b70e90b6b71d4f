//! `check`: whether the user's own trainer gives the same outcome however a worker happens to run it.

use latentsweep_command::{Cause, Dialogue, Ending, Failure};
use latentsweep_common::{Fact, counted};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{CampaignArgs, Target, TargetArgs},
    probe::first_trials,
    program::{Program, explain},
    signals::Signals,
};

const AGAIN: &str = "a second time";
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
    let mut read = args.campaign.read(Some("adhoc"), &target).await?;
    if read.stored_as.is_some() {
        return Err(Exit::bad_input("`check` takes a campaign file, and not the name of a stored campaign"));
    }
    let signals = Signals::listen()?;
    loop {
        let found = first_trials(&read).into_iter().find_map(|(command, trials)| {
            Some(Program { bundle: read.files.of(&command)?, command, trial: trials.into_iter().next()? })
        });
        let program = found.ok_or_else(|| {
            Exit::bad_input("`check` is for campaigns with trainer = \"command\"; `plan` checks any campaign")
        })?;
        notice(&format!("checking {}", program.trial.label()));
        match signals.interruptible(async { Ok(run_each_way(&program).await) }).await? {
            Err(Failure { cause: Cause::Strays(strays), .. }) => read.learn(&[(program.command, *strays)])?,
            runs => return judge(runs.map_err(explain)?),
        }
    }
}

/// A way of running the trial, or why it was not tried.
type Tried = std::result::Result<Ending, &'static str>;

async fn run_each_way(program: &Program) -> std::result::Result<(Ending, Tried, Tried), Failure> {
    let mut child = program.start().await?;
    let fresh = program.finish(&mut child, None).await?;
    if !child.is_ready() {
        child.end().await;
        child = program.start().await?;
    }
    let again = program.finish(&mut child, None).await?;
    child.end().await;
    let resumed = resume_halfway(program, &fresh).await?;
    Ok((fresh, Ok(again), resumed))
}

fn judge((fresh, reused, resumed): (Ending, Tried, Tried)) -> Result {
    print_line("fresh", &describe(&fresh))?;
    let is_repeatable = compare(AGAIN, reused, &fresh)?;
    let resumes = compare(RESUMED, resumed, &fresh)?;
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
async fn resume_halfway(program: &Program, fresh: &Ending) -> std::result::Result<Tried, Failure> {
    let halfway = fresh.curve.last().map_or(0, |last| last.samples / 2);
    let mut child = program.start().await?;
    let saving = async {
        let mut dialogue = Dialogue::begin(&mut child, &program.trial, None).await?;
        while dialogue.hear().await?.is_none() {
            if dialogue.samples() >= halfway {
                let saved = dialogue.interrupt(true).await?;
                return Ok(saved.ok_or("not tried, since the program does not save"));
            }
            dialogue.go_on(false).await?;
        }
        Ok(Err("not tried, since the program makes no report before its last"))
    };
    let saved = program.limited(saving).await;
    child.end().await;
    Ok(match saved? {
        Ok(saved) => {
            let mut child = program.start().await?;
            let ending = program.finish(&mut child, Some(&saved)).await;
            child.end().await;
            Ok(ending?)
        }
        Err(reason) => Err(reason),
    })
}

/// Prints the line for one way of running the trial, and says whether it agrees with the `fresh` run.
fn compare(way: &str, ending: Tried, fresh: &Ending) -> Result<bool> {
    let verdict = match &ending {
        Err(reason) => (*reason).to_owned(),
        Ok(ending) if ending == fresh => "the same".to_owned(),
        Ok(ending) => {
            let parting = ending.curve.iter().zip(&fresh.curve).find(|(ours, theirs)| ours != theirs);
            let from = parting.map(|(point, _)| format!(" from {} on", counted(point.samples, "sample")));
            format!("differs{}: {}", from.unwrap_or_default(), describe(ending))
        }
    };
    print_line(way, &verdict)?;
    Ok(ending.ok().is_none_or(|ending| ending == *fresh))
}

fn describe(Ending { fact, metrics, .. }: &Ending) -> String {
    let samples = counted(fact.samples(), "sample");
    let fact = match fact {
        Fact::Reached { loss, .. } => format!("reached at {samples}, with loss {loss}"),
        Fact::Ended { .. } => format!("ended at {samples}, without reaching the threshold"),
        Fact::Survived { .. } => format!("exhausted at {samples}"),
        Fact::Diverged { .. } => format!("diverged at {samples}"),
        Fact::Completed { .. } => "completed".to_owned(),
    };
    if metrics.is_empty() { fact } else { format!("{fact}; {metrics}") }
}

fn print_line(way: &str, verdict: &str) -> Result {
    console::print(format!("{way:<width$}  {verdict}\n", width = RESUMED.len()))
}
