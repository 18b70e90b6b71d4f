//! The columns that follow the parameters, each with its name and content in one place.

use latentsweep_common::{Provenance, TrialStatus};

use super::field::Field;
use crate::summary::{Estimate, Summary};

pub(super) type Column = (&'static str, Field);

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

pub(super) fn provenance_columns(provenance: Option<&Provenance>) -> [Column; 3] {
    [
        seconds_column(provenance.map(|provenance| provenance.seconds)),
        ("host", or_withheld(provenance, |provenance| Field::Text(provenance.host.clone()))),
        ("version", or_withheld(provenance, |provenance| Field::Text(provenance.version.clone()))),
    ]
}

pub(super) fn seconds_column(seconds: Option<f64>) -> Column {
    ("seconds", or_withheld(seconds.filter(|seconds| seconds.is_finite()), Field::Measure))
}

pub(super) fn cell_columns(summary: &Summary, bayes_loss: Option<f64>) -> [Column; 12] {
    let findings = if summary.findings < summary.planned { Field::PartialCount } else { Field::Count };
    let [mean, mean_lo, mean_hi] = estimate_fields(summary.mean);
    let [median, median_lo, median_hi] = estimate_fields(summary.median);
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

fn estimate_fields(estimate: Option<Estimate>) -> [Field; 3] {
    let bound = |side: usize| Some(estimate?.interval?[side]);
    [estimate.map(|estimate| estimate.value), bound(0), bound(1)]
        .map(|real| or_withheld(real, Field::Samples))
}

fn or_withheld<T>(value: Option<T>, field: impl FnOnce(T) -> Field) -> Field {
    value.map_or(Field::Withheld, field)
}
