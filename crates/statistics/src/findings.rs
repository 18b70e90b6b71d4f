//! Where every trial of a campaign stands, in memory, for what needs several cells at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use latentsweep_common::{Campaign, CurvePoint, Key, Metrics, Source, Sweep, SweepAxis, TrialStatus};

use crate::summary::Summary;

pub type Curves = HashMap<Key, Vec<CurvePoint>>;

#[derive(Clone, Debug)]
pub struct Findings {
    pub source: Source,
    pub campaign: Arc<Campaign>,
    pub sweeps: Vec<SweepFindings>,
    /// Each version of the arithmetic that they draw on.
    pub numerics: BTreeSet<u32>,
}

#[derive(Clone, Debug)]
pub struct SweepFindings {
    pub sweep: Sweep,
    /// In row order.
    pub cells: Vec<CellFindings>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CellFindings {
    /// For [`Sweep::cell`], which makes the cell when it is needed: a million of them would fill the memory.
    pub position: u64,
    /// Finished or not, in the order of the sweep's seeds.
    pub trials: Vec<TrialStatus>,
    /// Those of each trial, up to the last that has any.
    pub metrics: Vec<Metrics>,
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
        }
    }
}

impl SweepFindings {
    /// Adds the next trial in row order.
    pub fn push(&mut self, position: u64, status: TrialStatus, metrics: Metrics) {
        let cell = self.cells.pop_if(|cell| cell.position == position);
        let mut cell = cell.unwrap_or(CellFindings { position, trials: Vec::new(), metrics: Vec::new() });
        if !metrics.is_empty() {
            cell.metrics.resize(cell.trials.len(), Metrics::default());
            cell.metrics.push(metrics);
        }
        cell.trials.push(status);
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
    /// The metric of the trial at `index`, if it has it.
    pub fn metric(&self, index: usize, name: &str) -> Option<f64> {
        self.metrics.get(index)?.get(name)
    }

    /// What the cell's row says.
    pub fn summary(&self, sweep: &Sweep) -> Summary {
        Summary::of(&self.trials, sweep.precision())
    }
}
