//! `replay`: reruns one trial and writes its weights, a batch and its curve.

mod files;
mod folder;
mod npy;
mod watch;

use std::path::{Path, PathBuf};

use latentsweep_common::{Campaign, Source, Trial, TrialStatus, counted, parameter_help, with_separators};
use latentsweep_engine::{Replica, SampleStream, Simd, self_test};

use self::{folder::Folder, watch::Record};
use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::variable,
    signals::Signals,
};

/// The most steps whose weights may be asked for.
const MAX_STEPS: usize = 1000;

#[derive(clap::Args)]
#[command(after_long_help = format!("Keys:\n{}", parameter_help()))]
pub(crate) struct Args {
    /// The settings of one trial, such as d=90 seed=3. The seed is 0 unless given
    #[arg(value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The folder to fill, which must be new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write the weights after these steps, as well as at the start and the end
    #[arg(long, value_name = "N,N…", value_delimiter = ',')]
    steps: Vec<u64>,
}

pub(crate) async fn execute(Args { settings, out, steps }: Args) -> Result {
    let (trial, simd) = (one_trial("`replay`", settings)?, variable("LATENTSWEEP_SIMD")?);
    let stop = Signals::listen()?.stop;
    let replayed = || replay(&trial, &steps, &out, simd.as_deref(), || !stop.is_cancelled());
    let record = tokio::task::block_in_place(replayed)?;

    print_alignment(&record)?;
    if let Some(missed) = steps.iter().filter(|step| !record.saved_steps.contains(step)).min() {
        notice(&format!("the trial ended before step {missed}, so there are no weights from there on"));
    }
    notice(&format!("{}; wrote {}", ending(record.finding), out.display()));
    record.finding.map(drop).ok_or(Exit::Interrupted)
}

/// Trains `trial`, and fills the folder `out`. `simd` names an instruction set to force.
fn replay(
    trial: &Trial,
    steps: &[u64],
    out: &Path,
    simd: Option<&str>,
    keep_going: impl Fn() -> bool,
) -> Result<Record> {
    if steps.len() > MAX_STEPS {
        return Err(Exit::BadInput(format!("at most {MAX_STEPS} steps may be chosen")));
    }
    if trial.cell.uses_dataset() {
        return Err(Exit::bad_input("`replay` takes only synthetic data, and this trainer uses a dataset"));
    }
    let bad_simd = |error| Exit::BadInput(format!("LATENTSWEEP_SIMD: {error}"));
    let simd = Simd::choose(simd).map_err(bad_simd)?;
    self_test(simd).map_err(Exit::unfinished)?;
    let mut replica = Replica::new(trial, simd, None);
    let start = watch::weights_of(&replica)?.input_weights;
    let folder = Folder::create(out)?;
    files::write_data(&folder, &trial.cell, &SampleStream::training(trial, simd).map_err(bad_simd)?.draw(0))?;
    let write = |step, weights: &_| files::write_weights(&folder, &trial.cell, step, weights);
    let record = watch::watch(&trial.cell, &mut replica, &start, steps, keep_going, write)?;
    files::write_ending(&folder, trial, replica.curve(), &record)?;
    Ok(record)
}

/// `taker` is what the error names, if the settings give several trials.
pub(super) fn one_trial(taker: &str, mut overrides: Vec<String>) -> Result<Trial> {
    let mut keys = overrides.iter().filter_map(|setting| Some(setting.split_once('=')?.0.trim()));
    if !keys.any(|key| key.eq_ignore_ascii_case("seed") || key.eq_ignore_ascii_case("seeds")) {
        overrides.push("seed=0".into());
    }
    let source = Source { default_name: Some("replay".into()), overrides, ..Source::default() };
    let campaign = Campaign::parse(&source).map_err(Exit::BadCampaign)?;
    campaign.warnings().inspect(|warnings| notice(warnings));
    let count = campaign.trial_count();
    let first = campaign.sweeps().iter().find_map(|sweep| sweep.trials().next());
    first.filter(|_| count == 1).ok_or_else(|| {
        let trials = counted(count, "trial");
        Exit::BadInput(format!(
            "{taker} takes one trial, and these settings give {trials}; give each key one value"
        ))
    })
}

fn print_alignment(record: &Record) -> Result {
    let share = |value: f64| if value.is_nan() { "-".into() } else { format!("{value:.4}") };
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
