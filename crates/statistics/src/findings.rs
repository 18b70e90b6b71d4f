//! Where every trial of a campaign stands, in memory, for what needs several cells at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use latentsweep_common::{Campaign, Cell, CurvePoint, Key, Metrics, Source, Sweep, SweepAxis, TrialStatus};

use crate::mean::mean_and_sd;
use crate::selection::Selection;
use crate::summary::{Estimate, Summary};

pub type Curves = HashMap<Key, Vec<CurvePoint>>;

#[derive(Clone, Debug)]
pub struct Findings {
    pub source: Source,
    pub campaign: Arc<Campaign>,
    pub sweeps: Vec<SweepFindings>,
    /// Each version of the arithmetic that they draw on.
    pub numerics: BTreeSet<u32>,
    /// The part of the campaign that `sweeps` holds.
    pub selection: Selection,
}

#[derive(Clone, Debug)]
pub struct SweepFindings {
    pub sweep: Sweep,
    /// In row order.
    pub cells: Vec<CellFindings>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellFindings {
    /// For [`Sweep::cell`], which makes the cell when it is needed: a million of them would fill the memory.
    pub position: u64,
    /// Finished or not, in the order of the sweep's seeds.
    pub trials: Vec<TrialStatus>,
    /// Those of each trial, up to the last that has any.
    pub metrics: Vec<Metrics>,
}

/// One metric of a cell, over its seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MetricSummary {
    pub mean: Estimate,
    pub sd: Option<f64>,
}

impl Findings {
    /// Starts with no trials. `campaign` is what `source` says.
    pub fn new(source: Source, campaign: Arc<Campaign>) -> Self {
        let empty = |sweep: &Sweep| SweepFindings { sweep: sweep.clone(), cells: Vec::new() };
        Self {
            source,
            sweeps: campaign.sweeps().iter().map(empty).collect(),
            campaign,
            numerics: BTreeSet::new(),
            selection: Selection::default(),
        }
    }
}

impl SweepFindings {
    /// Adds the next trial in row order.
    pub fn push(&mut self, position: u64, status: TrialStatus, metrics: Metrics) {
        let cell = self.cells.pop_if(|cell| cell.position == position);
        let mut cell = cell.unwrap_or(CellFindings { position, ..CellFindings::default() });
        cell.push(status, metrics);
        self.cells.push(cell);
    }

    /// The cells, in groups within which only `axis` changes. Both levels keep row order.
    pub fn lines(&self, axis: &SweepAxis) -> Vec<Vec<&CellFindings>> {
        let mut lines: BTreeMap<u64, Vec<&CellFindings>> = BTreeMap::new();
        for cell in &self.cells {
            lines.entry(axis.start_of_line(cell.position)).or_default().push(cell);
        }
        lines.into_values().collect()
    }
}

impl CellFindings {
    /// Adds the trial of the next seed.
    pub fn push(&mut self, status: TrialStatus, metrics: Metrics) {
        if !metrics.is_empty() {
            self.metrics.resize(self.trials.len(), Metrics::default());
            self.metrics.push(metrics);
        }
        self.trials.push(status);
    }

    /// Of the trials before the first without a finding. `None` if there are none, or if any finished trial lacks the
    /// metric, since the mean of the others would flatter the cell.
    pub fn metric_summary(&self, cell: &Cell, name: &str) -> Option<MetricSummary> {
        let values = (0..self.trials.len()).map(|index| self.metric(index, name));
        if values
            .clone()
            .zip(&self.trials)
            .any(|(value, status)| value.is_none() && status.samples().is_some())
        {
            return None;
        }
        let (mean, sd) = mean_and_sd(&values.map_while(|value| value).collect::<Vec<_>>())?;
        // The metrics of real data are shares of the test examples.
        let possible = |end: f64| if cell.uses_dataset() { end.clamp(0.0, 1.0) } else { end };
        Some(MetricSummary {
            mean: Estimate { interval: mean.interval.map(|ends| ends.map(possible)), ..mean },
            sd,
        })
    }

    /// The metric of the trial at `index`, if it has it.
    pub fn metric(&self, index: usize, name: &str) -> Option<f64> {
        self.metrics.get(index)?.get(name)
    }

    /// What the cell's row says.
    pub fn summary(&self, sweep: &Sweep) -> Summary {
        Summary::of(&self.trials, sweep.precision())
    }
}
