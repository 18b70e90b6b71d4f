//! The cells to which one law is fitted.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use latentsweep_common::{Cell, Parameter, Trial, Value};

use crate::findings::{CellFindings, SweepFindings, common_seeds};
use crate::mean::mean;
use crate::median::range;

/// The name under which a formula reads the samples that a trial used.
const SAMPLES: &str = "samples";

/// Cells that differ only in the variables, and in what moves with those. They may come from several sweeps.
#[derive(Clone, Debug, Default)]
pub struct Data {
    pub sweeps: Vec<String>,
    /// What the cells share, for each of the campaign's columns.
    pub settings: Vec<Option<Value>>,
    /// For each cell, its value of each variable.
    pub(super) places: Vec<Vec<f64>>,
    /// For each cell, the logarithm of the metric for each seed that all the cells have.
    pub(super) logs: Vec<Vec<f64>>,
    /// The cells without a number for each variable, or without a metric above 0 for each finished seed.
    pub(super) left_out: usize,
    pub(super) has_stopped_early: bool,
    pub(super) is_partial: bool,
    /// The seeds that are left out, since their trial failed in some cell.
    pub(super) failed: usize,
    /// Whether there were several seeds, and they all gave the same numbers.
    pub(super) is_one_run: bool,
}

/// A key of the cell, or else the mean over its seeds of a metric or of the samples.
pub(super) fn number(cell: &Cell, found: &CellFindings, name: &str) -> Option<f64> {
    cell.number(name).or_else(|| {
        let of_seed = |index: usize| match name {
            SAMPLES => found.trials[index].samples().map(|samples| samples as f64),
            _ => found.metric(index, name),
        };
        let values = found.usable().map_while(of_seed).collect_vec();
        (!values.is_empty()).then(|| mean(&values))
    })
}

pub(super) fn gather(
    sweeps: &[&SweepFindings],
    columns: &[&'static Parameter],
    variables: &[String],
    metric: &str,
) -> Vec<Data> {
    let (mut all, mut indices, mut seen) = (Vec::new(), BTreeMap::new(), HashSet::new());
    for found in sweeps {
        let place = |each: &CellFindings| -> Option<Vec<f64>> {
            let cell = found.sweep.cell(each.position);
            variables.iter().map(|name| number(&cell, each, name)).collect()
        };
        let moving = found.axes_changing(place);
        let is_free = |column: &Parameter| {
            moving.iter().flat_map(|axis| &axis.parameters).any(|key| key.name() == column.name())
                || variables.iter().any(|name| {
                    column.is_called(name) || column.is_built_in() && name.eq_ignore_ascii_case(column.name())
                })
        };
        for each in &found.cells {
            let written = found.sweep.written(each.position);
            let settings: Vec<_> =
                columns.iter().map(|column| written.value(column).filter(|_| !is_free(column))).collect();
            let index = *indices.entry(settings.clone()).or_insert(all.len());
            if index == all.len() {
                all.push((Data { settings, ..Data::default() }, Vec::new()));
            }
            // Two sweeps may share a cell, which is still one measurement.
            if seen.insert((index, written.cell.max_samples, Trial { cell: written.cell, seed: 0 }.key())) {
                let (data, cells) = &mut all[index];
                cells.extend(data.add(found.sweep.name(), place(each), each, metric).then_some(each));
            }
        }
    }
    all.into_iter().map(|(data, cells)| data.with_logs(&cells, metric)).collect()
}

impl Data {
    /// Returns whether the cell can be used.
    fn add(&mut self, sweep: &str, place: Option<Vec<f64>>, found: &CellFindings, metric: &str) -> bool {
        if self.sweeps.last().is_none_or(|last| last != sweep) {
            self.sweeps.push(sweep.to_owned());
        }
        let is_positive = |index| found.metric(index, metric).is_some_and(|value| value > 0.0);
        let is_usable = place.is_some() && found.usable().next().is_some() && found.usable().all(is_positive);
        self.is_partial |= found.usable().count() + found.failed() < found.trials.len();
        self.has_stopped_early |= found.has_stopped_early(Some(metric));
        self.left_out += usize::from(!is_usable);
        self.places.extend(place.filter(|_| is_usable));
        is_usable
    }

    fn with_logs(mut self, cells: &[&CellFindings], metric: &str) -> Self {
        let (seeds, failed) = common_seeds(cells);
        let logs = |found: &&CellFindings| {
            seeds.iter().filter_map(|&seed| found.metric(seed, metric)).map(libm::log).collect()
        };
        self.logs = cells.iter().map(logs).collect();
        self.is_one_run = seeds.len() > 1 && self.logs.iter().all(|logs| logs.iter().all_equal());
        self.logs.iter_mut().filter(|_| self.is_one_run).for_each(|logs| logs.truncate(1));
        Self { failed, ..self }
    }

    pub fn seeds(&self) -> usize {
        self.logs.first().map_or(0, Vec::len)
    }

    /// The mean logarithm of each cell.
    pub(super) fn means(&self) -> Vec<f64> {
        self.logs.iter().map(|logs| mean(logs)).collect()
    }

    /// For each seed, how far each cell lies from its mean. Over all seeds, their squares sum to the mean's variance.
    pub(super) fn deviations(&self) -> Vec<Vec<f64>> {
        let (seeds, means) = (self.seeds(), self.means());
        let scale = libm::sqrt((seeds * (seeds - 1)).max(1) as f64);
        (0..seeds)
            .map(|seed| {
                self.logs.iter().zip(&means).map(|(logs, mean)| (logs[seed] - mean) / scale).collect()
            })
            .collect()
    }

    /// The least and the greatest value of a variable.
    pub fn range(&self, variable: usize) -> [f64; 2] {
        range(self.places.iter().map(|place| place[variable])).unwrap_or_default()
    }
}
