//! A checked grid of cells, and its seeds.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::grid::Grid;
use super::precision::Precision;
use super::scope::Objective;
use super::searches::{Searches, Tuning};
use crate::cell::Cell;
use crate::cell::parameter::Parameter;
use crate::trial::Trial;
use crate::values::command::Command;
use crate::values::field::Field;
use crate::values::value::Value;

/// A named grid with at least one cell. Cells are made on demand.
///
/// Under `tune`, each candidate is a cell. It also has a second position, beyond the grid, for its tuning seeds.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub(super) name: String,
    pub(super) grid: Arc<Grid>,
    pub(super) excluded: Arc<FixedBitSet>,
    pub(super) cell_count: u64,
    /// All the seeds that a cell can come to have.
    pub(super) seeds: Axis,
    pub(super) searches: Searches,
}

/// A direction in which a sweep's cells differ.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepAxis {
    /// One, or several that are zipped.
    pub parameters: Vec<&'static Parameter>,
    pub value_count: u64,
    stride: u64,
    /// How many consecutive positions are candidates for one row.
    candidates: u64,
}

impl SweepAxis {
    /// Which of the axis' values the cell at `position` has.
    pub fn index_at(&self, position: u64) -> u64 {
        position / self.stride % self.value_count
    }

    /// The position that has the axis' first value and the first candidate, and is otherwise the same.
    pub fn start_of_line(&self, position: u64) -> u64 {
        position - self.index_at(position) * self.stride - position % self.candidates
    }

    /// The positions that differ from `position` only along this axis, each with its first candidate.
    pub fn line(&self, position: u64) -> impl Iterator<Item = u64> + use<> {
        let (start, stride) = (self.start_of_line(position), self.stride);
        (0..self.value_count).map(move |index| start + index * stride)
    }
}

impl Sweep {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The different cells left after `exclude`.
    pub fn cell_count(&self) -> u64 {
        self.cell_count
    }

    /// The seeds that every cell has. Under a precision these are the fewest, those of the first look.
    pub fn seed_count(&self) -> u64 {
        self.precision().map_or(self.seeds.len(), |precision| precision.seeds)
    }

    /// The seeds that a cell can come to have: `max_seeds` under a precision.
    pub fn most_seeds(&self) -> u64 {
        self.seeds.len()
    }

    pub fn precision(&self) -> Option<Precision> {
        self.searches.precision
    }

    pub fn tuning(&self) -> Option<&Tuning> {
        self.searches.tuning.as_ref()
    }

    pub fn objective(&self) -> Option<&Objective> {
        self.tuning()?.objective.as_ref()
    }

    /// The key along which it searches for a boundary, and the axis of that key.
    pub fn boundary(&self) -> Option<(&'static Parameter, SweepAxis)> {
        let key = self.searches.boundary?;
        Some((key, self.axes().into_iter().find(|axis| axis.parameters.contains(&key))?))
    }

    pub fn has_search(&self) -> bool {
        self.precision().is_some() || self.trains_a_part()
    }

    /// Whether a search leaves some of its cells untrained.
    pub fn trains_a_part(&self) -> bool {
        self.searches.tuning.is_some() || self.searches.boundary.is_some()
    }

    /// The keys whose values come from tuning or from a formula.
    pub fn derived_keys(&self) -> impl Iterator<Item = &'static Parameter> {
        self.grid.parameters().filter(|key| self.is_tuned(key) || self.grid.computed.contains(key))
    }

    pub(super) fn is_tuned(&self, key: &Parameter) -> bool {
        self.tuning().is_some_and(|tuning| tuning.keys.iter().any(|tuned| tuned.name() == key.name()))
    }

    /// The cells that compete with the one at `position`, itself included. Without `tune` that is one at most.
    pub fn candidates(&self, position: u64) -> impl Iterator<Item = u64> {
        let count = self.candidate_count();
        let first = position - position % count;
        (first..first + count).filter(|&position| !self.excluded.contains(position as usize))
    }

    fn candidate_count(&self) -> u64 {
        self.tuning().map_or(1, |tuning| tuning.candidates)
    }

    /// Where the tuning seeds of the cell at `position` are, under `tune`.
    pub fn tuning_position(&self, position: u64) -> Option<u64> {
        self.tuning().map(|_| self.grid.size + position)
    }

    pub fn is_tuning_position(&self, position: u64) -> bool {
        position >= self.grid.size
    }

    /// The axes with more than one value, in column order. Tuned keys are left out, since a row has only the winner.
    pub fn axes(&self) -> Vec<SweepAxis> {
        let candidates = self.candidate_count();
        let varying = self
            .grid
            .dimensions
            .iter()
            .filter(|dimension| dimension.len > 1 && dimension.stride >= candidates);
        varying
            .map(|dimension| SweepAxis {
                parameters: dimension.axes.iter().map(|&(parameter, _)| parameter).collect(),
                value_count: dimension.len,
                stride: dimension.stride,
                candidates,
            })
            .collect()
    }

    /// A cell of each trainer, to ask what all the cells of that trainer have in common.
    pub fn cell_of_each_trainer(&self) -> Vec<Cell> {
        self.grid.cell_of_each_trainer()
    }

    /// Each command that its cells run.
    pub fn commands(&self) -> impl Iterator<Item = Arc<Command>> {
        let values = self.grid.coordinate("command").into_iter().flat_map(|at| at.axis.values());
        values.filter_map(|value| Field::from_value(&value).flatten())
    }

    /// The trials of every cell, before a search adds or saves any.
    pub fn trial_count(&self) -> u64 {
        self.cell_count.saturating_mul(self.seed_count())
    }

    pub fn most_trials(&self) -> u64 {
        self.cell_count.saturating_mul(self.most_seeds() + self.tuning().map_or(0, |tuning| tuning.seeds))
    }

    /// The seed at `index`, which must be below [`Self::most_seeds`].
    pub fn seed(&self, index: u64) -> u64 {
        u64::from_value(&self.seeds.get(index)).unwrap_or_default()
    }

    /// As [`Self::seed`], for a position that may be one of tuning.
    pub fn seed_at(&self, position: u64, index: u64) -> u64 {
        if self.is_tuning_position(position) { Tuning::FIRST_SEED + index } else { self.seed(index) }
    }

    /// As [`Self::most_seeds`], for a position that may be one of tuning.
    pub fn most_seeds_at(&self, position: u64) -> u64 {
        self.tuning()
            .filter(|_| self.is_tuning_position(position))
            .map_or(self.most_seeds(), |tuning| tuning.seeds)
    }

    pub fn index_of_seed(&self, seed: u64) -> Option<u64> {
        self.seeds.indices_of(&Value::Integer(seed)).next()
    }

    /// The same cells with only the seeds at `indices`, of which there must be some.
    pub fn with_seeds_at(&self, indices: &[u64]) -> Self {
        let seeds = Axis::listed(indices.iter().map(|&index| self.seeds.get(index)).collect());
        Self { seeds, searches: Searches { precision: None, ..self.searches.clone() }, ..self.clone() }
    }

    /// The thresholds of up to `most` cells that lie in one line with the one at `position`, itself included.
    pub fn thresholds_beside(&self, position: u64, most: u64) -> Vec<f64> {
        let axis = self.grid.coordinate("threshold").map(|at| &self.grid.dimensions[at.dimension]);
        let Some(axis) = axis.filter(|axis| axis.len > 1) else { return Vec::new() };
        let own = axis.index_at(position);
        let (start, first) = (position - own * axis.stride, own - own % most);
        (first..axis.len.min(first + most))
            .map(|index| self.cell(start + index * axis.stride).threshold)
            .collect()
    }

    /// The cells in row order, each with its position. The iterator does not borrow the sweep.
    pub fn cells(&self) -> impl Iterator<Item = (u64, Cell)> + Send + use<> {
        let (grid, excluded) = (Arc::clone(&self.grid), Arc::clone(&self.excluded));
        (0..grid.size)
            .filter(move |&position| !excluded.contains(position as usize))
            .map(move |position| (position, grid.cell(position)))
    }

    /// The positions of the cells, without the work of making them.
    pub fn positions(&self) -> impl Iterator<Item = u64> {
        self.grid.kept(&self.excluded)
    }

    /// The trials in row order, without those that a precision adds.
    pub fn trials(&self) -> impl Iterator<Item = Trial> + Send + use<> {
        let sweep = self.clone();
        self.cells().flat_map(move |(_, cell)| {
            let sweep = sweep.clone();
            (0..sweep.seed_count()).map(move |index| Trial { cell: cell.clone(), seed: sweep.seed(index) })
        })
    }

    /// A few values, among which is one of each kind that the sweep's rows show for `parameter`.
    pub fn each_kind_shown(&self, parameter: &Parameter) -> Vec<Value> {
        if self.grid.computed.iter().any(|computed| computed.name() == parameter.name()) {
            return self.cells().filter_map(|(_, cell)| parameter.shown(&cell)).collect();
        }
        let mut shown = Vec::new();
        for trainer in self.grid.trainers() {
            let namesakes = self.grid.parameters().filter(|set| set.name() == parameter.name());
            let set = namesakes
                .filter(|set| set.applies_to(trainer))
                .find_map(|set| Some((set, self.grid.coordinate(set.path)?)));
            match set {
                Some((set, at)) => shown.extend(
                    at.axis
                        .each_kind()
                        .filter_map(|value| parameter.shown(&Cell::with_values(trainer, &[(set, value)]))),
                ),
                None => shown.extend(parameter.shown(&Cell::for_trainer(trainer))),
            }
        }
        shown
    }

    /// The cell at a position that [`Self::cells`] gave.
    pub fn cell(&self, position: u64) -> Cell {
        self.grid.cell(position)
    }
}
