//! What each file of a replay holds. `docs/guide/replay.md` lists them.

use latentsweep_common::{Cell, CurvePoint, NUMERICS, Trial, TrialStatus};
use latentsweep_engine::{Samples, Weights};
use serde_json::{Value, json};

use super::watch::Record;
use crate::exit::Result;
use crate::new_folder::Folder;

pub(super) fn write_data(folder: &Folder, cell: &Cell, samples: &Samples) -> Result {
    let runs = cell.feature_runs();
    let of_each_feature = || runs.iter().flat_map(|run| run.features.clone().map(move |_| run));
    if !cell.is_reduced() {
        let clusters: Vec<_> = of_each_feature().map(|run| run.cluster as i64).collect();
        folder.array("clusters", &[cell.d], &clusters)?;
        folder.array("means", &[cell.d], &of_each_feature().map(|run| run.mean).collect::<Vec<_>>())?;
    }

    let size = samples.labels.len();
    folder.array("batch/features", &[size, cell.inputs()], &samples.features)?;
    folder.array("batch/latents", &[size, cell.latents], &samples.latents)?;
    folder.array("batch/labels", &[size], &samples.labels)
}

pub(super) fn write_weights(folder: &Folder, cell: &Cell, step: u64, weights: &Weights) -> Result {
    let array = |name: &str, shape: &[usize], values: &[f32]| {
        folder.array(&format!("step-{step}/{name}"), shape, values)
    };
    array("input_weights", &[cell.width, cell.inputs()], &weights.input_weights)?;
    array("hidden_biases", &[cell.width], &weights.hidden_biases)?;
    for (layer, (weights, biases)) in (2..).zip(&weights.later_layers) {
        array(&format!("layer_{layer}_weights"), &[cell.width, cell.width], weights)?;
        array(&format!("layer_{layer}_biases"), &[cell.width], biases)?;
    }
    array("output_weights", &[cell.width], &weights.output_weights)?;
    array("output_bias", &[], &[weights.output_bias])
}

pub(super) fn write_curve(folder: &Folder, curve: &[CurvePoint]) -> Result {
    let points: Vec<_> = curve.iter().map(|point| [point.samples as f64, point.loss.into()]).collect();
    folder.array("curve", &[points.len(), 2], points.as_flattened())
}

pub(super) fn write_ending(folder: &Folder, trial: &Trial, curve: &[CurvePoint], record: &Record) -> Result {
    write_curve(folder, curve)?;
    let rows = record.measurements.iter();
    let rows: Vec<_> =
        rows.map(|row| [row.step as f64, row.samples as f64, row.weights, row.change]).collect();
    folder.array("alignment", &[rows.len(), 4], rows.as_flattened())?;

    let mut summary = summary(trial, record.finding);
    summary["steps"] = json!(record.saved_steps);
    summary["chance_alignment"] = json!(record.chance_alignment);
    summary["reduced"] = json!(trial.cell.is_reduced());
    summary["polynomial"] = json!(trial.polynomial());
    write_summary(folder, &summary)
}

pub(super) fn summary(trial: &Trial, finding: Option<TrialStatus>) -> Value {
    let loss = match finding {
        Some(TrialStatus::Reached { loss, .. }) => Some(loss),
        _ => None,
    };
    json!({
        "trial": trial.to_string(),
        "numerics": NUMERICS,
        "status": finding.map_or("interrupted", TrialStatus::name),
        "samples": finding.and_then(TrialStatus::samples),
        "loss": loss,
    })
}

/// This comes last, so a folder that has `replay.json` is complete.
pub(super) fn write_summary(folder: &Folder, summary: &Value) -> Result {
    folder.write("replay.json", format!("{summary:#}\n").as_bytes())
}
