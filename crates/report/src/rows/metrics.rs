//! The columns of named metrics.

use std::collections::BTreeSet;

use latentsweep_common::{Campaign, Cell, LOSS, Metrics, Sweep, is_column};
use latentsweep_statistics::MetricSummary;

use super::columns::estimate_fields;
use super::field::{Column, Field, interned};

/// The metric that `target_accuracy` applies to.
pub(crate) const ACCURACY: &str = "accuracy";
const STATISTICS: [&str; 4] = ["mean", "sd", "lo", "hi"];

/// One metric, and the names of its columns.
pub(super) struct MetricColumns {
    pub(super) metric: &'static str,
    in_trial_rows: &'static str,
    /// Those of the first few of [`STATISTICS`].
    in_cell_rows: Vec<&'static str>,
    is_built_in: bool,
    /// A built-in trainer's metrics are shares, and a user's can have any size.
    field: fn(f64) -> Field,
}

impl MetricColumns {
    /// The metrics of the campaign's own trainers, and then those that users' programs `reported`.
    pub(super) fn all(campaign: &Campaign, reported: &BTreeSet<&'static str>) -> Vec<Self> {
        let cells = || campaign.sweeps().iter().flat_map(Sweep::cell_of_each_trainer);
        let built_in: BTreeSet<_> = cells().flat_map(|cell| cell.trainer.metrics.iter().copied()).collect();
        let parameters = campaign.all_columns();
        let is_parameter = |name: &str| parameters.iter().any(|parameter| parameter.name() == name);
        let is_taken = |stem: &str| {
            // The loss has the column of that name in a trial's row.
            stem != LOSS && is_column(stem)
                || is_parameter(stem)
                || STATISTICS.iter().any(|end| is_parameter(&format!("{stem}_{end}")))
        };
        let columns = |&metric: &&'static str| {
            let (stem, is_built_in) = (unused_name(metric, is_taken), built_in.contains(metric));
            // The released rows have only the mean of a trainer's further metrics.
            let count = if is_built_in && metric != ACCURACY { 1 } else { STATISTICS.len() };
            Self {
                metric,
                in_trial_rows: interned(&stem),
                in_cell_rows: STATISTICS[..count]
                    .iter()
                    .map(|end| interned(&format!("{stem}_{end}")))
                    .collect(),
                is_built_in,
                field: if is_built_in { Field::Measure } else { Field::Metric },
            }
        };
        // Under a threshold, the loss of the trials that fell short says nothing of their cell.
        let is_ranked =
            campaign.sweeps().iter().filter_map(Sweep::objective).any(|objective| objective.metric == LOSS);
        let always_stops = cells().all(|cell| cell.has_threshold());
        let ends_with_loss =
            |cell: Cell| cell.trainer.is_built_in() && !cell.has_threshold() && !cell.has_epochs();
        let mut reported = reported.clone();
        reported.retain(|&name| name != LOSS || !always_stops);
        reported.extend((is_ranked || cells().any(ends_with_loss)).then_some(LOSS));
        built_in.iter().chain(reported.difference(&built_in)).map(columns).collect()
    }

    /// `None` for the loss, whose column comes earlier.
    pub(super) fn of_trial(&self, metrics: &Metrics) -> Option<Column> {
        (self.metric != LOSS)
            .then(|| (self.in_trial_rows, metrics.get(self.metric).map_or(Field::Withheld, self.field)))
    }

    /// `None` also for a built-in trainer's metric, which has only a final value.
    pub(super) fn of_point(&self, value: Option<f64>) -> Option<Column> {
        (self.metric != LOSS && !self.is_built_in)
            .then(|| (self.in_trial_rows, value.map_or(Field::Withheld, Field::Metric)))
    }

    pub(super) fn of_cell(&self, summary: Option<MetricSummary>) -> impl Iterator<Item = Column> {
        let [mean, low, high] = estimate_fields(summary.map(|summary| summary.mean), self.field);
        let sd = summary.and_then(|summary| summary.sd).map_or(Field::Withheld, self.field);
        self.in_cell_rows.iter().copied().zip([mean, sd, low, high])
    }
}

/// `name`, with underscores after it if need be. No reader copes well with two columns of one name.
pub(crate) fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.push('_');
    }
    name
}
