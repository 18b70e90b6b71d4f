//! The rows of cells that differ only in training size, held back until the size that they need is known.

use latentsweep_common::{Cell, Sweep};
use latentsweep_statistics::{Accuracy, Estimate, SizeNeeded};

use super::columns::{Column, size_columns};

pub(super) struct Curve {
    sweep: String,
    /// Without its training size.
    cell: Cell,
    /// `None` once a cell has no mean accuracy.
    points: Option<Vec<(usize, Estimate)>>,
    /// The columns before those of the size needed, and those after.
    rows: Vec<(Vec<Column>, Option<Column>)>,
}

impl Curve {
    pub(super) fn through(sweep: &Sweep, cell: &Cell) -> Self {
        Self {
            sweep: sweep.name().to_owned(),
            cell: without_size(cell),
            points: Some(Vec::new()),
            rows: Vec::new(),
        }
    }

    pub(super) fn passes_through(&self, sweep: &Sweep, cell: &Cell) -> bool {
        self.sweep == sweep.name() && self.cell == without_size(cell)
    }

    pub(super) fn add(
        &mut self,
        cell: &Cell,
        accuracy: Option<Accuracy>,
        row: Vec<Column>,
        last: Option<Column>,
    ) {
        match (&mut self.points, accuracy) {
            (Some(points), Some(accuracy)) => points.push((cell.train_cells(), accuracy.mean)),
            _ => self.points = None,
        }
        self.rows.push((row, last));
    }

    pub(super) fn into_rows(self, target: f64) -> impl Iterator<Item = Vec<Column>> {
        let size = size_columns(self.points.map(|points| SizeNeeded::of(points, target)));
        self.rows
            .into_iter()
            .map(move |(row, last)| row.into_iter().chain(size.clone()).chain(last).collect())
    }
}

fn without_size(cell: &Cell) -> Cell {
    Cell { train_size: None, ..cell.clone() }
}
