//! A checked grid of cells, and its seeds.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::grid::Grid;
use super::precision::Precision;
use crate::cell::Cell;
use crate::command::Command;
use crate::parameter::Parameter;
use crate::trainers::Trainer;
use crate::trial::Trial;
use crate::value::{Field, Value};

/// A named grid with at least one cell. Cells are made on demand.
#[derive(Clone, Debug)]
pub struct Sweep {
    name: String,
    grid: Arc<Grid>,
    excluded: Arc<FixedBitSet>,
    cell_count: u64,
    /// All that a cell can come to have.
    seeds: Axis,
    precision: Option<Precision>,
}

/// A direction in which a sweep's cells differ.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepAxis {
    /// One, or several that are zipped.
    pub parameters: Vec<&'static Parameter>,
    pub value_count: u64,
    stride: u64,
}

impl SweepAxis {
    /// Which of the axis' values the cell at `position` has.
    pub fn index_at(&self, position: u64) -> u64 {
        position / self.stride % self.value_count
    }

    /// The position that has the axis' first value, and is otherwise the same.
    pub fn start_of_line(&self, position: u64) -> u64 {
        position - self.index_at(position) * self.stride
    }
}

impl Sweep {
    pub(super) fn new(
        name: String,
        grid: Grid,
        excluded: FixedBitSet,
        seeds: Axis,
        precision: Option<Precision>,
    ) -> Self {
        let cell_count = grid.size - excluded.count_ones(..) as u64;
        Self { name, grid: Arc::new(grid), excluded: Arc::new(excluded), cell_count, seeds, precision }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The different cells left after `exclude`.
    pub fn cell_count(&self) -> u64 {
        self.cell_count
    }

    /// The seeds that every cell has. Under a precision these are the fewest, those of the first look.
    pub fn seed_count(&self) -> u64 {
        self.precision.map_or(self.seeds.len(), |precision| precision.seeds)
    }

    /// The seeds that a cell can come to have: `max_seeds` under a precision.
    pub fn most_seeds(&self) -> u64 {
        self.seeds.len()
    }

    pub fn precision(&self) -> Option<Precision> {
        self.precision
    }

    /// Those with more than one value, in column order.
    pub fn axes(&self) -> Vec<SweepAxis> {
        let varying = self.grid.dimensions.iter().filter(|dimension| dimension.len > 1);
        varying
            .map(|dimension| SweepAxis {
                parameters: dimension.axes.iter().map(|&(parameter, _)| parameter).collect(),
                value_count: dimension.len,
                stride: dimension.stride,
            })
            .collect()
    }

    /// A cell of each trainer, to ask what all the cells of that trainer have in common.
    pub fn cell_of_each_trainer(&self) -> Vec<Cell> {
        self.grid.cell_of_each_trainer()
    }

    pub(super) fn has(&self, trainer: Trainer) -> bool {
        self.grid.trainers().contains(&trainer)
    }

    /// Each command that its cells run.
    pub fn commands(&self) -> impl Iterator<Item = Arc<Command>> {
        let values = self.grid.coordinate("command").into_iter().flat_map(|at| at.axis.values());
        values.filter_map(|value| Field::from_value(&value).flatten())
    }

    /// The fewest trials.
    pub fn trial_count(&self) -> u64 {
        self.cell_count.saturating_mul(self.seed_count())
    }

    pub fn most_trials(&self) -> u64 {
        self.cell_count.saturating_mul(self.most_seeds())
    }

    /// The seed at `index`, which must be below [`Self::most_seeds`].
    pub fn seed(&self, index: u64) -> u64 {
        u64::from_value(&self.seeds.get(index)).unwrap_or_default()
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
        (0..self.grid.size).filter(|&position| !self.excluded.contains(position as usize))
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
