//! Reruns one trial, watches its first layer, and writes what it sees as files for NumPy.

mod alignment;
mod files;
mod folder;
mod npy;

use std::io;
use std::path::{Path, PathBuf};

use latentsweep_common::{Fact, Trainer, Trial, TrialStatus};
use latentsweep_engine::{Replica, Samples, SelfTestError, Simd, SimdError, Weights, self_test};

use crate::alignment::Directions;
use crate::folder::Folder;

/// The most steps whose weights may be asked for.
pub const MAX_STEPS: usize = 1000;

/// The alignment is measured whenever the steps have grown by one part in this many.
const GROWTH_DIVISOR: u64 = 4;

/// Why a replay did not start, or could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this trainer has no weights to write; `replay` takes `sgd` and `layerwise`")]
    NoNetwork,
    #[error("`replay` takes only synthetic data, and `adam` trains on a dataset")]
    RealData,
    #[error("at most {MAX_STEPS} steps may be chosen")]
    TooManySteps,
    #[error("LATENTSWEEP_SIMD: {0}")]
    Simd(#[from] SimdError),
    #[error("{} is not empty, and `replay` never replaces a file; --out names another folder", .0.display())]
    Occupied(PathBuf),
    #[error("cannot create the folder {}: {cause}", path.display())]
    Create { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    SelfTest(#[from] SelfTestError),
}

/// The first layer's alignment with the clusters, after some steps.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub step: u64,
    pub samples: u64,
    /// The alignment of the weights.
    pub weights: f64,
    /// That of their change since the start, or NaN while there is none.
    pub change: f64,
}

/// What a replay found.
#[derive(Clone, Debug)]
pub struct Report {
    /// `None` if it was interrupted.
    pub finding: Option<TrialStatus>,
    pub measurements: Vec<Measurement>,
    pub chance_alignment: f64,
    /// The steps whose weights were written, in ascending order.
    pub saved_steps: Vec<u64>,
}

/// Trains `trial`, and fills the folder `out`. Weights are written at the start, at the end, and after
/// those of `steps` that the trial gets to. `simd` names an instruction set to force.
///
/// If `keep_going` says no, the files describe the trial as far as it got.
pub fn replay(
    trial: &Trial,
    steps: &[u64],
    out: &Path,
    simd: Option<&str>,
    keep_going: impl Fn() -> bool,
) -> Result<Report, Error> {
    if steps.len() > MAX_STEPS {
        return Err(Error::TooManySteps);
    }
    if trial.cell.trainer == Trainer::Adam {
        return Err(Error::RealData);
    }
    let simd = Simd::choose(simd)?;
    self_test(simd)?;
    let mut replica = Replica::new(trial, simd, None);
    let weights_of = |replica: &Replica| replica.weights().ok_or(Error::NoNetwork);
    let start = weights_of(&replica)?.input_weights;
    let folder = Folder::create(out)?;
    files::write_data(&folder, &trial.cell, &Samples::first_batch(trial, simd)?)?;

    let directions = Directions::new(&trial.cell);
    let (mut measurements, mut saved_steps, mut fact) = (Vec::new(), Vec::new(), None);
    loop {
        let (step, weights) = (replica.step(), weights_of(&replica)?);
        measurements.push(measure(&directions, &replica, &weights, &start));
        // Whether this step is the last shows only once the trial has tried to take another.
        if fact.is_none() {
            fact = train(&mut replica, next_stop(step, steps), &keep_going);
        }
        let is_last = replica.step() == step;
        if step == 0 || is_last || steps.contains(&step) {
            files::write_weights(&folder, &trial.cell, step, &weights)?;
            saved_steps.push(step);
        }
        if is_last {
            break;
        }
    }
    let finding = fact.and_then(|fact| fact.finding(trial.cell.max_samples));
    let report = Report { finding, measurements, chance_alignment: directions.chance(), saved_steps };
    files::write_ending(&folder, trial, replica.curve(), &report)?;
    Ok(report)
}

fn next_stop(step: u64, chosen: &[u64]) -> u64 {
    let later = chosen.iter().copied().filter(|&chosen| chosen > step);
    later.fold(step + step / GROWTH_DIVISOR + 1, u64::min)
}

/// Trains until `stop` steps are done, unless there is a fact or an interruption first.
fn train(replica: &mut Replica, stop: u64, keep_going: impl Fn() -> bool) -> Option<Fact> {
    while replica.step() < stop && keep_going() {
        let mut allowed = true;
        if let Some(fact) = replica.run(&mut || std::mem::take(&mut allowed)) {
            return Some(fact);
        }
    }
    None
}

fn measure(directions: &Directions, replica: &Replica, weights: &Weights, start: &[f32]) -> Measurement {
    let change: Vec<_> = weights.input_weights.iter().zip(start).map(|(now, then)| now - then).collect();
    Measurement {
        step: replica.step(),
        samples: replica.samples(),
        weights: directions.alignment(&weights.input_weights),
        change: directions.alignment(&change),
    }
}
