//! The columns that follow the parameters, each with its name and content in one place.

use latentsweep_common::{Cell, CurvePoint, Provenance, TrialStatus};
use latentsweep_statistics::{Crossing, Estimate, Shortfall, SizeNeeded, Summary};

use super::field::{Column, Field};

/// The columns that say nothing of trials with no threshold.
pub(super) const THRESHOLD_COLUMNS: [&str; 12] = [
    "samples_before",
    "last_loss",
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

pub(super) fn trial_columns(seed: u64, status: TrialStatus, final_loss: Option<f64>) -> [Column; 4] {
    let loss = match status {
        TrialStatus::Reached { loss, .. } => Field::Exact(loss),
        _ => or_withheld(final_loss, Field::Exact),
    };
    [
        ("seed", Field::Seed(seed)),
        ("status", Field::Text(status.name().to_owned())),
        ("samples", or_withheld(status.samples(), Field::Count)),
        ("loss", loss),
    ]
}

pub(super) fn point_columns(seed: u64, status: TrialStatus, point: CurvePoint) -> [Column; 4] {
    let [seed, status, ..] = trial_columns(seed, status, None);
    [seed, status, ("samples", Field::Count(point.samples)), ("loss", point.loss.into())]
}

pub(super) fn last_loss_column(status: TrialStatus, loss: Option<f32>) -> Column {
    ("last_loss", or_withheld(loss.filter(|_| matches!(status, TrialStatus::Exhausted { .. })), Field::from))
}

pub(super) fn provenance_columns(provenance: Option<&Provenance>) -> [Column; 4] {
    let device = provenance.map(|provenance| provenance.device.clone()).filter(|device| !device.is_empty());
    [
        seconds_column(provenance.map(|provenance| provenance.seconds)),
        ("host", or_withheld(provenance, |provenance| Field::Name(provenance.host.clone()))),
        ("version", or_withheld(provenance, |provenance| Field::Text(provenance.version.clone()))),
        ("device", or_withheld(device, Field::Name)),
    ]
}

pub(super) fn seconds_column(seconds: Option<f64>) -> Column {
    ("seconds", or_withheld(seconds.filter(|seconds| seconds.is_finite()), Field::Measure))
}

/// `shortfalls` says why the median and its two limits are infinite, if they are.
pub(super) fn cell_columns(
    summary: &Summary,
    shortfalls: [Shortfall; 3],
    bayes_loss: Option<f64>,
) -> [Column; 12] {
    let findings = if summary.findings < summary.planned { Field::PartialCount } else { Field::Count };
    let [mean, mean_lo, mean_hi] = estimate_fields(summary.mean, Field::Samples);
    let explained = |field, part: usize| match field {
        Field::Samples(f64::INFINITY) => Field::Never(shortfalls[part]),
        finite => finite,
    };
    let [median, median_lo, median_hi] = estimate_fields(summary.median, Field::Samples);
    [
        ("planned", Field::Count(summary.planned)),
        ("n", findings(summary.findings)),
        ("reached", Field::Count(summary.reached)),
        ("mean", mean),
        ("mean_lo", mean_lo),
        ("mean_hi", mean_hi),
        ("median", explained(median, 0)),
        ("median_lo", explained(median_lo, 1)),
        ("median_hi", explained(median_hi, 2)),
        ("median_coverage", or_withheld(summary.median_coverage, Field::Measure)),
        ("ert", explained(or_withheld(summary.ert, Field::Samples), 0)),
        ("bayes_loss", or_withheld(bayes_loss, Field::Measure)),
    ]
}

pub(super) fn before_column(status: TrialStatus) -> Column {
    let before = if let TrialStatus::Reached { before, .. } = status { before } else { None };
    ("samples_before", or_withheld(before, Field::Count))
}

pub(super) fn commonest_column(cell: &Cell) -> Column {
    ("commonest_accuracy", or_withheld(cell.commonest_accuracy(), Field::Measure))
}

pub(super) fn word_column(name: &'static str, word: Option<&str>) -> Column {
    (name, or_withheld(word, |word| Field::Text(word.to_owned())))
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

pub(super) fn estimate_fields(estimate: Option<Estimate>, field: fn(f64) -> Field) -> [Field; 3] {
    let bound = |side: usize| Some(estimate?.interval?[side]);
    [estimate.map(|estimate| estimate.value), bound(0), bound(1)].map(|real| or_withheld(real, field))
}

fn or_withheld<T>(value: Option<T>, field: impl FnOnce(T) -> Field) -> Field {
    value.map_or(Field::Withheld, field)
}
