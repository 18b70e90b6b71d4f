//! The rows of cells that differ only in training size, held back until the size that they need is known.

use latentsweep_common::{Cell, Sweep};
use latentsweep_statistics::{Estimate, MetricSummary, SizeNeeded};

use super::columns::size_columns;
use super::field::Column;

pub(super) struct SizeCurve {
    sweep: String,
    /// Without its training size.
    cell: Cell,
    /// `None` once a cell has no mean accuracy.
    points: Option<Vec<(usize, Estimate)>>,
    /// Those of the cells that are selected, with the size needed still withheld.
    rows: Vec<Vec<Column>>,
}

impl SizeCurve {
    pub(super) fn through(sweep: &Sweep, cell: &Cell) -> Self {
        Self {
            sweep: sweep.name().to_owned(),
            cell: without_size(sweep, cell),
            points: Some(Vec::new()),
            rows: Vec::new(),
        }
    }

    pub(super) fn passes_through(&self, sweep: &Sweep, cell: &Cell) -> bool {
        self.sweep == sweep.name() && self.cell == without_size(sweep, cell)
    }

    pub(super) fn add(&mut self, cell: &Cell, accuracy: Option<MetricSummary>, row: Option<Vec<Column>>) {
        match (&mut self.points, accuracy) {
            (Some(points), Some(accuracy)) => points.push((cell.train_cells(), accuracy.mean)),
            _ => self.points = None,
        }
        self.rows.extend(row);
    }

    pub(super) fn into_rows(self, target: f64) -> impl Iterator<Item = Vec<Column>> {
        let size = size_columns(self.points.map(|points| SizeNeeded::of(points, target)));
        self.rows.into_iter().map(move |mut row| {
            let blanks = row.iter_mut().skip_while(|(name, _)| *name != size[0].0);
            blanks.zip(&size).for_each(|(blank, column)| blank.clone_from(column));
            row
        })
    }
}

/// A table's default epochs and decay follow its training size, so they tell curves apart only where they are axes.
fn without_size(sweep: &Sweep, cell: &Cell) -> Cell {
    let is_axis = |name| sweep.axes().iter().flat_map(|axis| &axis.parameters).any(|key| key.name() == name);
    Cell {
        train_size: None,
        epochs: if is_axis("epochs") { cell.epochs } else { 0 },
        weight_decay: if is_axis("weight_decay") { cell.weight_decay } else { 0.0 },
        ..cell.clone()
    }
}
