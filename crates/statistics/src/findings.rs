//! Where every trial of a campaign stands, in memory, for what needs several cells at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use latentsweep_common::{
    Campaign, Cell, CurvePoint, Formula, Key, LOSS, Metrics, Source, Sweep, SweepAxis, Trial, TrialStatus,
};

use crate::mean::{Estimate, estimate_mean, variance};
use crate::search::{Boundary, Conclusion, Tuned, loss_within};
use crate::selection::Selection;
use crate::summary::{Summary, leading};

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

    /// The names of the metrics that its cells have.
    pub fn metric_names(&self) -> BTreeSet<&'static str> {
        self.sweeps.iter().flat_map(SweepFindings::metric_names).collect()
    }

    /// The built-in trials that spent their budget. Their final loss is only in their curves.
    pub fn losses_wanted(&self) -> Vec<Key> {
        self.cells().flat_map(|(sweep, cell)| cell.spent(sweep)).map(|(_, key, _)| key).collect()
    }

    /// Gives those trials the metric `loss`.
    pub fn add_losses(&mut self, curves: &Curves) {
        for SweepFindings { sweep, cells, .. } in &mut self.sweeps {
            for cell in cells {
                for (index, key, budget) in cell.spent(sweep) {
                    let loss = curves.get(&key).and_then(|curve| loss_within(curve, budget));
                    cell.metrics.resize(cell.metrics.len().max(index + 1), Metrics::default());
                    cell.metrics[index] = Metrics::new(loss.map(|loss| (LOSS, loss))).unwrap_or_default();
                }
            }
        }
    }

    /// How many cells have chosen the first or the last of their candidates.
    pub fn tuned_at_edge(&self) -> u64 {
        self.cells().filter(|(_, cell)| cell.tuned == Some(Tuned::AtEdge)).count() as u64
    }

    pub fn cells(&self) -> impl Iterator<Item = (&Sweep, &CellFindings)> + Clone {
        self.sweeps.iter().flat_map(|found| found.cells.iter().map(|cell| (&found.sweep, cell)))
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

    pub fn metric_names(&self) -> BTreeSet<&'static str> {
        self.cells
            .iter()
            .flat_map(|cell| &cell.metrics)
            .flat_map(Metrics::iter)
            .map(|(name, _)| name)
            .collect()
    }

    /// `None` where the formula has no finite value.
    pub fn value_of(&self, formula: &Formula, found: &CellFindings) -> Option<f64> {
        let cell = self.sweep.cell(found.position);
        formula.value(|name| cell.number(name)).ok().filter(|value| value.is_finite())
    }

    /// The axes along which the formula's value changes.
    pub fn axes_moving(&self, formula: &Formula) -> Vec<SweepAxis> {
        self.axes_changing(|found| self.value_of(formula, found))
    }

    pub(crate) fn axes_changing<T: PartialEq>(
        &self,
        value: impl Fn(&CellFindings) -> Option<T>,
    ) -> Vec<SweepAxis> {
        let changes = |line: Vec<_>| !line.into_iter().filter_map(&value).all_equal();
        let mut axes = self.sweep.axes();
        axes.retain(|axis| lines(&self.cells, &[axis]).into_iter().any(changes));
        axes
    }

    /// Whether the formula's value depends on which candidate wins.
    pub(crate) fn is_tuned(&self, formula: &Formula) -> bool {
        let value = |position| {
            let cell = self.sweep.cell(position);
            formula.value(|name| cell.number(name)).ok()
        };
        let first = self.cells.first().filter(|_| self.sweep.tuning().is_some());
        first.is_some_and(|first| !self.sweep.candidates(first.position).map(value).all_equal())
    }

    /// Takes in what a search concluded at `position`. Call it once every trial has been pushed.
    pub fn conclude(&mut self, position: u64, conclusion: Conclusion) {
        match (conclusion, self.cells.binary_search_by_key(&position, |cell| cell.position)) {
            (Conclusion::Boundary(boundary), _) => self.boundaries.push(boundary),
            (Conclusion::Tuned(tuned), Ok(index)) => self.cells[index].tuned = Some(tuned),
            (Conclusion::Tuned(_), Err(_)) => {}
        }
    }
}

/// Groups within which cells differ only along `axes`. Both levels keep row order.
pub fn lines<'a>(
    cells: impl IntoIterator<Item = &'a CellFindings>,
    axes: &[&SweepAxis],
) -> Vec<Vec<&'a CellFindings>> {
    let mut lines: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for cell in cells {
        let start = axes.iter().fold(cell.position, |position, axis| axis.start_of_line(position));
        lines.entry(start).or_default().push(cell);
    }
    lines.into_values().collect()
}

/// The indices of the seeds that all the `cells` can use, and how many others are lost to a failed trial.
pub(crate) fn common_seeds(cells: &[&CellFindings]) -> (Vec<usize>, usize) {
    let ended = cells.iter().map(|cell| leading(&cell.trials).len()).min().unwrap_or(0);
    let is_whole = |&index: &usize| cells.iter().all(|cell| cell.trials[index] != TrialStatus::Failed);
    let seeds = (0..ended).filter(is_whole).collect_vec();
    let failed = ended - seeds.len();
    (seeds, failed)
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

    /// The indices of the seeds that statistics use: those with a finding, before the first that is still to finish.
    pub fn usable(&self) -> impl Iterator<Item = usize> + Clone {
        leading(&self.trials).iter().positions(|status| status.samples().is_some())
    }

    pub fn failed(&self) -> usize {
        self.trials.iter().filter(|&&status| status == TrialStatus::Failed).count()
    }

    /// Whether `metric` is the final loss, which some trial lacks because it stopped at its threshold.
    pub(crate) fn has_stopped_early(&self, metric: Option<&str>) -> bool {
        let mut reached =
            self.trials.iter().positions(|status| matches!(status, TrialStatus::Reached { .. }));
        metric == Some(LOSS) && reached.any(|index| self.metric(index, LOSS).is_none())
    }

    /// Of the usable seeds. `None` if there are none, or if any finished trial lacks the metric, since the mean of
    /// the others would flatter the cell.
    pub fn metric_summary(&self, cell: &Cell, name: &str) -> Option<MetricSummary> {
        let mut finished = self.trials.iter().positions(|status| status.samples().is_some());
        if finished.any(|index| self.metric(index, name).is_none()) {
            return None;
        }
        let values = self.usable().filter_map(|index| self.metric(index, name)).collect_vec();
        let mut mean = estimate_mean(&values)?;
        if self.is_one_run(cell) {
            mean.interval = None;
        } else if cell.trainer.metrics.contains(&name) {
            // The metrics that a trainer declares are shares.
            mean.interval = mean.interval.map(|ends| ends.map(|end| end.clamp(0.0, 1.0)));
        }
        Some(MetricSummary { mean, sd: (values.len() > 1).then(|| libm::sqrt(variance(&values))) })
    }

    /// The index, key and budget of each built-in trial that is exhausted.
    fn spent(&self, sweep: &Sweep) -> Vec<(usize, Key, u64)> {
        let cell = sweep.cell(self.position);
        let spent = |(index, status): (usize, &TrialStatus)| match *status {
            TrialStatus::Exhausted { samples } if cell.trainer.is_built_in() => {
                Some((index, Trial { cell: cell.clone(), seed: sweep.seed(index as u64) }.key(), samples))
            }
            _ => None,
        };
        self.trials.iter().enumerate().filter_map(spent).collect()
    }

    /// The metric of the trial at `index`, if it has it.
    pub fn metric(&self, index: usize, name: &str) -> Option<f64> {
        self.metrics.get(index)?.get(name)
    }

    /// Whether a user's program gave the very same numbers for each seed, so that they are one run and not a sample.
    pub fn is_one_run(&self, cell: &Cell) -> bool {
        let runs = self.usable().map(|index| (self.trials[index], self.metrics.get(index)));
        let has_numbers =
            |(status, _)| matches!(status, TrialStatus::Reached { .. }) || !self.metrics.is_empty();
        !cell.trainer.is_built_in()
            && runs.clone().nth(1).is_some_and(has_numbers)
            && runs.clone().all_equal()
    }

    /// What the row of `cell` says.
    pub fn summary(&self, sweep: &Sweep, cell: &Cell) -> Summary {
        let is_racing = sweep.is_tuning_position(self.position);
        // Only a user's loop can end by itself, and a race gives budgets of its own.
        let budget = if is_racing || cell.trainer.is_built_in() { 0 } else { cell.max_samples };
        let summary = Summary::of(&self.trials, sweep.precision().filter(|_| !is_racing), budget);
        if self.is_one_run(cell) { summary.without_intervals() } else { summary }
    }
}
