//! `replay`: reruns one trial and writes its weights, a batch and its curve.

mod files;
mod npy;
mod program;
mod watch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use latentsweep_common::{Campaign, Sweep, Trial, TrialStatus, counted, with_separators};
use latentsweep_engine::{Replica, SampleStream, Simd, self_test};
use latentsweep_statistics::{Tuned, four_digits};

use self::watch::Record;
use crate::{
    command_files::download,
    console::{self, notice},
    exit::{Exit, Result},
    new_folder::Folder,
    options::{CampaignArgs, TargetArgs, variable},
    program::Program,
    signals::Signals,
};

/// The most steps whose weights may be asked for.
const MAX_STEPS: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// Let a stored campaign run its program. One from a file needs no flag
    #[arg(long)]
    allow_commands: bool,
    /// The folder to fill, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the weights after these steps, as well as at the start and the end
    #[arg(long, value_name = "N,N…", value_delimiter = ',')]
    steps: Vec<u64>,
}

pub(crate) async fn execute(Args { campaign, target, allow_commands, out, steps }: Args) -> Result {
    let mut more = ["precision=none", "tune=none", "boundary=none"].map(String::from).to_vec();
    if !campaign.sets("seed") && !campaign.sets("seeds") {
        more.push("seed=0".into());
    }
    let read = campaign.read_with(Some("replay"), || target.target(), &more).await?;
    read.check_trust(allow_commands)?;
    let trial = match only_trial("`replay`", &read.campaign) {
        Ok(trial) => trial,
        Err(several) => winner(&read.campaign, &target).await.ok_or(several)?,
    };
    if let Some(command) = &trial.cell.command {
        if !steps.is_empty() {
            return Err(Exit::bad_input("--steps saves weights, which only the built-in trainers show"));
        }
        let bundle = match read.files.of(command) {
            Some(bundle) => bundle,
            None => download(&target.target()?, command).await?.into(),
        };
        let program = Program { command: command.clone(), bundle, trial };
        return Signals::listen()?.interruptible(program::replay(&program, &out)).await;
    }
    let stop = Signals::listen()?.stop;
    let record = tokio::task::block_in_place(|| replay(&trial, &steps, &out, || !stop.is_cancelled()))?;

    print_alignment(&record)?;
    if let Some(missed) = steps.iter().filter(|step| !record.saved_steps.contains(step)).min() {
        notice(&format!("the trial ended before step {missed}, so there are no weights from there on"));
    }
    notice(&format!("{}; wrote {}", ending(record.finding), out.display()));
    record.finding.map(drop).ok_or(Exit::Interrupted)
}

/// The one trial of `candidates` whose cell has won under `tune`, in the stored campaign of that name.
async fn winner(candidates: &Campaign, target: &TargetArgs) -> Option<Trial> {
    let findings = target.target().ok()?.findings(candidates.name()).await.ok()?;
    let key = |cell| Trial { cell, seed: 0 }.key();
    let winners: HashSet<_> = (findings.sweeps.iter())
        .flat_map(|found| {
            let decided =
                found.cells.iter().filter(|cell| matches!(cell.tuned, Some(Tuned::Inside | Tuned::AtEdge)));
            decided.map(|cell| key(found.sweep.cell(cell.position)))
        })
        .collect();
    let trials = candidates.sweeps().iter().flat_map(Sweep::trials);
    let mut trials = trials.filter(|trial| winners.contains(&key(trial.cell.clone())));
    let only = trials.next().filter(|first| trials.all(|other| other == *first))?;
    notice(&format!("replaying the winner of `tune`: {}", only.label()));
    Some(only)
}

/// Trains `trial`, and fills the folder `out`.
fn replay(trial: &Trial, steps: &[u64], out: &Path, keep_going: impl Fn() -> bool) -> Result<Record> {
    if steps.len() > MAX_STEPS {
        return Err(Exit::BadInput(format!("at most {MAX_STEPS} steps may be chosen")));
    }
    if trial.cell.uses_dataset() {
        return Err(Exit::bad_input("`replay` takes only synthetic data, and this trainer uses a dataset"));
    }
    let simd = Simd::choose(variable("LATENTSWEEP_SIMD")?.as_deref());
    let simd = simd.map_err(|error| Exit::BadInput(format!("LATENTSWEEP_SIMD: {error}")))?;
    self_test(simd).map_err(Exit::unfinished)?;
    let mut replica = Replica::new(trial, simd, None);
    let start = watch::weights_of(&replica)?.input_weights;
    let folder = Folder::create(out)?;
    files::write_data(&folder, &trial.cell, &SampleStream::batches(trial).draw(0))?;
    let write = |step, weights: &_| files::write_weights(&folder, &trial.cell, step, weights);
    let record = watch::watch(&trial.cell, &mut replica, &start, steps, keep_going, write)?;
    files::write_ending(&folder, trial, replica.curve(), &record)?;
    Ok(record)
}

/// The one trial of `campaign`, which several sweeps may share. `taker` is what the error names.
pub(super) fn only_trial(taker: &str, campaign: &Campaign) -> Result<Trial> {
    let mut trials = campaign.sweeps().iter().flat_map(Sweep::trials);
    let first = trials.next().ok_or_else(|| Exit::bad_input("these settings give no trial"))?;
    let Some(other) = trials.find(|other| *other != first) else { return Ok(first) };
    let (ours, theirs) = (first.to_string(), other.to_string());
    let differing = theirs.split(' ').find(|setting| !ours.split(' ').any(|own| own == *setting));
    let hint =
        differing.and_then(|setting| setting.split_once('=')).map(|(key, _)| format!(", such as `{key}`"));
    Err(Exit::BadInput(format!(
        "{taker} takes one trial, and these settings give {}; give each key one value{}",
        counted(campaign.trial_count(), "trial"),
        hint.unwrap_or_default()
    )))
}

fn print_alignment(record: &Record) -> Result {
    let share = |value: f64| if value.is_nan() { "-".into() } else { four_digits(value) };
    let rows = record.measurements.iter().map(|row| {
        let [step, samples] = [row.step, row.samples].map(with_separators);
        format!("{step}\t{samples}\t{}\t{}", share(row.weights), share(row.change))
    });
    console::print_table(std::iter::once("step\tsamples\talignment\tof the change".into()).chain(rows))?;
    console::print(format!("\nRandom weights have an alignment of {}.\n", share(record.chance_alignment)))
}

fn ending(finding: Option<TrialStatus>) -> String {
    let Some(finding) = finding else { return "interrupted".into() };
    format!("{} at {}", finding.name(), counted(finding.samples().unwrap_or_default(), "sample"))
}
