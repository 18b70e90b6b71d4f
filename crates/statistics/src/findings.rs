//! Where every trial of a campaign stands, in memory, for what needs several cells at once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use latentsweep_common::{
    Campaign, Cell, CurvePoint, Formula, Key, Metrics, Source, Sweep, SweepAxis, TrialStatus,
};

use crate::mean::mean_and_sd;
use crate::search::{Boundary, Group, Tuned};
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
    /// Under `tune`, the tuning seeds of each candidate, by its tuning position.
    pub candidates: BTreeMap<u64, CellFindings>,
    /// Under `boundary`, one for each line of cells.
    pub boundaries: Vec<Boundary>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellFindings {
    /// For [`Sweep::cell`], which makes the cell when it is needed: a million of them would fill the memory.
    pub position: u64,
    /// Finished or not, in the order of the sweep's seeds.
    pub trials: Vec<TrialStatus>,
    /// Those of each trial, up to the last that has any.
    pub metrics: Vec<Metrics>,
    pub tuned: Option<Tuned>,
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
        let empty = |sweep: &Sweep| SweepFindings {
            sweep: sweep.clone(),
            cells: Vec::new(),
            candidates: BTreeMap::new(),
            boundaries: Vec::new(),
        };
        Self {
            source,
            sweeps: campaign.sweeps().iter().map(empty).collect(),
            campaign,
            numerics: BTreeSet::new(),
            selection: Selection::default(),
        }
    }

    /// How many cells have chosen the first or the last of their candidates.
    pub fn tuned_at_edge(&self) -> u64 {
        let cells = self.sweeps.iter().flat_map(|found| &found.cells);
        cells.filter(|cell| cell.tuned == Some(Tuned::AtEdge)).count() as u64
    }

    /// Works out what `tune` and `boundary` found. Call it once every trial has been pushed.
    pub fn conclude(&mut self) {
        self.sweeps.iter_mut().filter(|found| found.sweep.trains_a_part()).for_each(SweepFindings::conclude);
    }
}

impl SweepFindings {
    /// Adds the next trial in row order.
    pub fn push(&mut self, position: u64, status: TrialStatus, metrics: Metrics) {
        if self.sweep.is_tuning_position(position) {
            let empty = CellFindings { position, ..CellFindings::default() };
            return self.candidates.entry(position).or_insert(empty).push(status, metrics);
        }
        let cell = self.cells.pop_if(|cell| cell.position == position);
        let mut cell = cell.unwrap_or(CellFindings { position, ..CellFindings::default() });
        cell.push(status, metrics);
        self.cells.push(cell);
    }

    /// The cells, in groups within which only `axes` change. Both levels keep row order.
    pub fn lines(&self, axes: &[SweepAxis]) -> Vec<Vec<&CellFindings>> {
        let mut lines: BTreeMap<u64, Vec<&CellFindings>> = BTreeMap::new();
        for cell in &self.cells {
            let start = axes.iter().fold(cell.position, |position, axis| axis.start_of_line(position));
            lines.entry(start).or_default().push(cell);
        }
        lines.into_values().collect()
    }

    /// `None` where the formula has no finite value.
    pub fn value_of(&self, formula: &Formula, found: &CellFindings) -> Option<f64> {
        let cell = self.sweep.cell(found.position);
        formula.value(|name| cell.number(name)).ok().filter(|value| value.is_finite())
    }

    /// The axes along which the formula's value changes.
    pub fn axes_moving(&self, formula: &Formula) -> Vec<SweepAxis> {
        let changes = |line: &Vec<&CellFindings>| {
            let mut values = line.iter().filter_map(|found| self.value_of(formula, found));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let mut axes = self.sweep.axes();
        axes.retain(|axis| self.lines(std::slice::from_ref(axis)).iter().any(changes));
        axes
    }

    fn conclude(&mut self) {
        let (mut seen, mut tuned) = (HashSet::new(), HashMap::new());
        for position in self.sweep.positions() {
            if seen.contains(&position) {
                continue;
            }
            let group = Group::of(&self.sweep, position);
            let cells: Vec<_> = group.positions().map(|position| self.at(position)).collect();
            let decision =
                group.decide(&self.sweep, &|cell, seed| cells[cell]?.trials.get(seed as usize)?.fact());
            seen.extend(group.positions());
            tuned.extend(decision.tuned);
            self.boundaries.extend(decision.boundary);
        }
        let unfinished = self.sweep.tuning().map(|_| Tuned::Open);
        self.cells.iter_mut().for_each(|cell| cell.tuned = tuned.get(&cell.position).copied().or(unfinished));
    }

    fn at(&self, position: u64) -> Option<&CellFindings> {
        let index = self.cells.binary_search_by_key(&position, |cell| cell.position).ok();
        index.map(|index| &self.cells[index]).or_else(|| self.candidates.get(&position))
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
        Summary::of(&self.trials, sweep.precision().filter(|_| !sweep.is_tuning_position(self.position)))
    }
}
