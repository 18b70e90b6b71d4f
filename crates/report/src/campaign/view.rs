//! Which figures a sweep gets, and which of its cells go into each.

use std::collections::BTreeMap;

use latentsweep_common::{Cell, Parameter};
use latentsweep_plot::Colour;
use latentsweep_statistics::{CellFindings, Findings, SweepFindings};

use super::axes::{Direction, describe, settings, spread};
use super::choices::Choices;
use super::reading::{Statistic, withholds_mean};

/// The most figures of one kind along one axis.
const MAX_PANELS: usize = 4;

/// Cells of one sweep that are all synthetic, or all on real data.
pub(super) struct View<'a> {
    pub(super) found: &'a SweepFindings,
    pub(super) choices: &'a Choices,
    pub(super) directions: Vec<Direction>,
    pub(super) is_real_data: bool,
    pub(super) target_accuracy: Option<f64>,
    columns: &'a [&'static Parameter],
}

/// The cells of one figure.
pub(super) struct Panel<'a> {
    pub(super) cells: Vec<&'a CellFindings>,
    /// What sets it apart from the other panels.
    pub(super) title: Option<String>,
    /// What all its cells share.
    pub(super) settings: String,
    /// Says so if panels were left out.
    pub(super) note: Option<String>,
}

impl<'a> View<'a> {
    /// `found` has at least one cell.
    pub(super) fn new(findings: &'a Findings, found: &'a SweepFindings, choices: &'a Choices) -> Self {
        Self {
            found,
            choices,
            directions: Direction::all(found, choices.x.as_deref()),
            is_real_data: found.sweep.cell(found.cells[0].position).uses_dataset(),
            target_accuracy: findings.campaign.target_accuracy(),
            columns: findings.campaign.columns(),
        }
    }

    pub(super) fn cell(&self, found: &CellFindings) -> Cell {
        self.found.sweep.cell(found.position)
    }

    /// What goes on a horizontal axis, the most telling first. Names are better told apart by colour.
    pub(super) fn horizontals(&self) -> Vec<&Direction> {
        if let Some(chosen) = self.chosen(&self.choices.x) {
            return vec![chosen];
        }
        let free = || self.directions.iter().filter(|direction| !direction.has(self.choices.by.as_deref()));
        let mut numeric: Vec<_> = free().filter(|direction| direction.is_numeric).collect();
        numeric.sort_by_key(|direction| !direction.has(Some("train_size")));
        if numeric.is_empty() {
            let longest = |direction: &&Direction| direction.stops.len();
            numeric.extend(free().max_by_key(longest).or(self.directions.first()));
        }
        numeric
    }

    /// What colours tell apart in a figure along `x`: everything else, if there are enough of them.
    pub(super) fn coloured(&self, x: Option<&Direction>) -> Vec<&Direction> {
        let others = self.apart_from(x.as_slice());
        let count = |direction: &&Direction| direction.stops.len();
        if let Some(&chosen) = others.iter().find(|direction| direction.has(self.choices.by.as_deref())) {
            return vec![chosen];
        }
        if others.iter().map(count).product::<usize>() <= Colour::COUNT {
            return others;
        }
        let fitting = others.iter().copied().filter(|direction| count(direction) <= Colour::COUNT);
        fitting.max_by_key(count).or(others.iter().copied().min_by_key(count)).into_iter().collect()
    }

    /// The columns and rows of a heat map, if two axes are worth one.
    pub(super) fn plane(&self) -> Option<[&Direction; 2]> {
        let [x, by] = [&self.choices.x, &self.choices.by].map(|key| self.chosen(key));
        let is_worth = |direction: &&Direction| direction.is_numeric || direction.stops.len() > 2;
        let longest = |taken: Option<&Direction>| {
            let free = self.apart_from(taken.as_slice()).into_iter().filter(is_worth);
            free.rev().max_by_key(|direction| direction.stops.len())
        };
        let columns = x.or_else(|| longest(by))?;
        let rows = by.filter(|by| by.axis != columns.axis).or_else(|| longest(Some(columns)))?;
        Some([columns, rows])
    }

    /// Splits the cells into figures, within which they differ only along `shown`.
    pub(super) fn panels(&self, shown: &[&Direction]) -> Vec<Panel<'a>> {
        let groups = grouped(self.found.cells.iter(), shown);
        let note = (groups.len() > MAX_PANELS).then(|| {
            format!("{MAX_PANELS} of {} such figures are drawn; --where picks others.", groups.len())
        });
        let others = self.apart_from(shown);
        let is_shared =
            |column: &&Parameter| !shown.iter().any(|direction| direction.has(Some(column.name())));
        let panel = |cells: Vec<&'a CellFindings>| {
            let first = self.cell(cells[0]);
            Panel {
                title: Some(describe(&first, others.iter().copied())).filter(|title| !title.is_empty()),
                settings: settings(&first, self.columns.iter().copied().filter(is_shared)),
                note: note.clone(),
                cells,
            }
        };
        spread(groups, MAX_PANELS).into_iter().map(panel).collect()
    }

    /// The statistic for a figure of `cells`, and why it is not the mean if that needs saying.
    pub(super) fn statistic(&self, cells: &[&CellFindings]) -> (Statistic, Option<&'static str>) {
        const WHY: &str = "Medians are drawn, as some trials never reached the threshold, \
            and a mean of the others would make their cells look easier.";
        if self.is_real_data {
            (Statistic::Accuracy, None)
        } else if cells.iter().any(|cell| withholds_mean(cell)) {
            (Statistic::Median, Some(WHY))
        } else if self.choices.prefers_median || self.found.sweep.precision().is_some() {
            (Statistic::Median, None)
        } else {
            (Statistic::Mean, None)
        }
    }

    fn chosen(&self, key: &Option<String>) -> Option<&Direction> {
        self.directions.iter().find(|direction| direction.has(key.as_deref()))
    }

    fn apart_from(&self, taken: &[&Direction]) -> Vec<&Direction> {
        self.directions
            .iter()
            .filter(|direction| taken.iter().all(|other| other.axis != direction.axis))
            .collect()
    }
}

/// Groups within which cells differ only along `directions`.
pub(super) fn grouped<'a>(
    cells: impl Iterator<Item = &'a CellFindings>,
    directions: &[&Direction],
) -> Vec<Vec<&'a CellFindings>> {
    let mut groups: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for cell in cells {
        let corner =
            directions.iter().fold(cell.position, |position, along| along.axis.start_of_line(position));
        groups.entry(corner).or_default().push(cell);
    }
    groups.into_values().collect()
}
