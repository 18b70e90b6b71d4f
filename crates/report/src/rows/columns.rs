//! The columns that follow the parameters, each with its name and content in one place.

use latentsweep_common::{CurvePoint, Metrics, Provenance, TrialStatus};
use latentsweep_statistics::{Accuracy, Crossing, Estimate, SizeNeeded, Summary};

use super::field::Field;

pub(crate) type Column = (&'static str, Field);

/// The columns that say nothing of real data.
pub(super) const THRESHOLD_COLUMNS: [&str; 11] = [
    "loss",
    "reached",
    "mean",
    "mean_lo",
    "mean_hi",
    "median",
    "median_lo",
    "median_hi",
    "median_coverage",
    "ert",
    "bayes_loss",
];

pub(super) fn trial_columns(seed: u64, status: TrialStatus) -> [Column; 4] {
    let loss = match status {
        TrialStatus::Reached { loss, .. } => Field::Exact(loss),
        _ => Field::Withheld,
    };
    [
        ("seed", Field::Seed(seed)),
        ("status", Field::Text(status.name().to_owned())),
        ("samples", or_withheld(status.samples(), Field::Count)),
        ("loss", loss),
    ]
}

pub(super) fn point_columns(seed: u64, status: TrialStatus, point: CurvePoint) -> [Column; 4] {
    let [seed, status, ..] = trial_columns(seed, status);
    // By way of its shortest spelling, since widening it would add digits that mean nothing.
    let loss = point.loss.to_string().parse().ok();
    [seed, status, ("samples", Field::Count(point.samples)), ("loss", or_withheld(loss, Field::Exact))]
}

pub(super) fn trial_accuracy_columns(metrics: &Metrics) -> [Column; 2] {
    ["accuracy", "balanced_accuracy"].map(|name| (name, or_withheld(metrics.get(name), Field::Measure)))
}

pub(super) fn provenance_columns(provenance: Option<&Provenance>) -> [Column; 4] {
    let device = provenance.map(|provenance| provenance.device.clone()).filter(|device| !device.is_empty());
    [
        seconds_column(provenance.map(|provenance| provenance.seconds)),
        ("host", or_withheld(provenance, |provenance| Field::Text(provenance.host.clone()))),
        ("version", or_withheld(provenance, |provenance| Field::Text(provenance.version.clone()))),
        ("device", or_withheld(device, Field::Text)),
    ]
}

pub(super) fn seconds_column(seconds: Option<f64>) -> Column {
    ("seconds", or_withheld(seconds.filter(|seconds| seconds.is_finite()), Field::Measure))
}

pub(super) fn cell_columns(summary: &Summary, bayes_loss: Option<f64>) -> [Column; 12] {
    let findings = if summary.findings < summary.planned { Field::PartialCount } else { Field::Count };
    let [mean, mean_lo, mean_hi] = estimate_fields(summary.mean, Field::Samples);
    let [median, median_lo, median_hi] = estimate_fields(summary.median, Field::Samples);
    [
        ("planned", Field::Count(summary.planned)),
        ("n", findings(summary.findings)),
        ("reached", Field::Count(summary.reached)),
        ("mean", mean),
        ("mean_lo", mean_lo),
        ("mean_hi", mean_hi),
        ("median", median),
        ("median_lo", median_lo),
        ("median_hi", median_hi),
        ("median_coverage", or_withheld(summary.median_coverage, Field::Measure)),
        ("ert", or_withheld(summary.ert, Field::Samples)),
        ("bayes_loss", or_withheld(bayes_loss, Field::Measure)),
    ]
}

pub(super) fn stopped_column(stop: Option<&str>) -> Column {
    ("stopped", or_withheld(stop, |stop| Field::Text(stop.to_owned())))
}

pub(super) fn accuracy_columns(accuracy: Option<Accuracy>) -> [Column; 5] {
    let [mean, low, high] = estimate_fields(accuracy.map(|accuracy| accuracy.mean), Field::Measure);
    [
        ("accuracy_mean", mean),
        ("accuracy_sd", or_withheld(accuracy.and_then(|accuracy| accuracy.sd), Field::Measure)),
        ("accuracy_lo", low),
        ("accuracy_hi", high),
        ("balanced_accuracy_mean", or_withheld(accuracy, |accuracy| Field::Measure(accuracy.balanced_mean))),
    ]
}

pub(super) fn size_columns(needed: Option<SizeNeeded>) -> [Column; 4] {
    let (size, status) = match needed.map(|needed| needed.crossing) {
        Some(Crossing::Interpolated(size)) => (Some(size), Some("interpolated")),
        Some(Crossing::AtSmallest) => (None, Some("at_smallest")),
        Some(Crossing::NotReached) => (Some(f64::INFINITY), Some("not_reached")),
        None => (None, None),
    };
    let end = |side: usize| Some(needed?.interval?[side]);
    [
        ("size_needed", or_withheld(size, Field::Samples)),
        ("size_needed_lo", or_withheld(end(0), Field::Samples)),
        ("size_needed_hi", or_withheld(end(1), Field::Samples)),
        ("size_status", or_withheld(status, |status| Field::Text(status.to_owned()))),
    ]
}

fn estimate_fields(estimate: Option<Estimate>, field: fn(f64) -> Field) -> [Field; 3] {
    let bound = |side: usize| Some(estimate?.interval?[side]);
    [estimate.map(|estimate| estimate.value), bound(0), bound(1)].map(|real| or_withheld(real, field))
}

fn or_withheld<T>(value: Option<T>, field: impl FnOnce(T) -> Field) -> Field {
    value.map_or(Field::Withheld, field)
}
