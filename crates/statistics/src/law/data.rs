//! The cells to which one law is fitted.

use std::collections::{BTreeMap, HashSet};

use latentsweep_common::{Cell, Parameter, Trial, Value};

use crate::findings::{CellFindings, SweepFindings};

/// The name under which a formula reads the samples that a trial used.
const SAMPLES: &str = "samples";

/// Cells that differ only in the variables, and in what moves with those. They may come from several sweeps.
#[derive(Clone, Debug, Default)]
pub(super) struct Data {
    pub(super) sweeps: Vec<String>,
    /// What the cells share, for each of the campaign's columns.
    pub(super) settings: Vec<Option<Value>>,
    /// For each cell, its value of each variable.
    pub(super) places: Vec<Vec<f64>>,
    /// For each cell, the logarithm of the metric for each seed that all the cells have.
    pub(super) logs: Vec<Vec<f64>>,
    /// The cells without a number for each variable, or without a metric above 0 for each finished seed.
    pub(super) left_out: usize,
    pub(super) is_partial: bool,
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
        let values: Vec<f64> = (0..found.trials.len()).map_while(of_seed).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    })
}

pub(super) fn gather(
    sweeps: &[&SweepFindings],
    columns: &[&'static Parameter],
    variables: &[String],
    metric: &str,
) -> Vec<Data> {
    let (mut all, mut indices, mut seen) = (Vec::<Data>::new(), BTreeMap::new(), HashSet::new());
    for found in sweeps {
        let place = |each: &CellFindings| -> Option<Vec<f64>> {
            let cell = found.sweep.cell(each.position);
            variables.iter().map(|name| number(&cell, each, name)).collect()
        };
        let moving = found.axes_changing(place);
        let is_free = |column: &Parameter| {
            moving.iter().flat_map(|axis| &axis.parameters).any(|key| key.name() == column.name())
                || variables.iter().any(|name| {
                    name == column.name() || column.is_built_in() && name.eq_ignore_ascii_case(column.name())
                })
        };
        for each in &found.cells {
            let written = found.sweep.written(each.position);
            let settings: Vec<_> =
                columns.iter().map(|column| written.value(column).filter(|_| !is_free(column))).collect();
            let index = *indices.entry(settings.clone()).or_insert(all.len());
            if index == all.len() {
                all.push(Data { settings, ..Data::default() });
            }
            // Two sweeps may share a cell, which is still one measurement.
            if seen.insert((index, written.cell.max_samples, Trial { cell: written.cell, seed: 0 }.key())) {
                all[index].add(found.sweep.name(), place(each), each, metric);
            }
        }
    }
    all.iter_mut().for_each(Data::keep_common_seeds);
    all
}

impl Data {
    fn add(&mut self, sweep: &str, place: Option<Vec<f64>>, found: &CellFindings, metric: &str) {
        if self.sweeps.last().is_none_or(|last| last != sweep) {
            self.sweeps.push(sweep.to_owned());
        }
        let finished = found.trials.iter().take_while(|status| status.samples().is_some()).count();
        let log = |index| found.metric(index, metric).filter(|&value| value > 0.0).map(libm::log);
        self.is_partial |= finished < found.trials.len();
        match place.zip((0..finished).map(log).collect()).filter(|_| finished > 0) {
            Some((place, logs)) => {
                self.places.push(place);
                self.logs.push(logs);
            }
            None => self.left_out += 1,
        }
    }

    fn keep_common_seeds(&mut self) {
        let seeds = self.logs.iter().map(Vec::len).min().unwrap_or(0);
        self.is_one_run =
            seeds > 1 && self.logs.iter().all(|logs| logs[..seeds].iter().all(|&log| log == logs[0]));
        self.logs.iter_mut().for_each(|logs| logs.truncate(if self.is_one_run { 1 } else { seeds }));
    }

    pub(super) fn seeds(&self) -> usize {
        self.logs.first().map_or(0, Vec::len)
    }

    /// The mean logarithm of each cell.
    pub(super) fn means(&self) -> Vec<f64> {
        self.logs.iter().map(|logs| logs.iter().sum::<f64>() / logs.len() as f64).collect()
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
    pub(super) fn range(&self, variable: usize) -> [f64; 2] {
        let values = || self.places.iter().map(|place| place[variable]);
        [values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max)]
    }
}
