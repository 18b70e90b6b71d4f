//! The training size that `target_accuracy` needs, in words and for figures.

use std::collections::BTreeSet;

use itertools::Itertools;
use latentsweep_common::{Value, with_separators};
use latentsweep_statistics::{CellFindings, Crossing, SizeNeeded};

use super::axes::{Direction, describe};
use super::reading::Statistic;
use super::view::{View, grouped};
use crate::rows::ACCURACY;

pub(super) const STATISTIC: Statistic = Statistic::Metric(ACCURACY);

fn is_size(direction: &Direction) -> bool {
    direction.has(Some("train_size"))
}

/// For cells that differ only in their training size. `None` with no target, or while a cell has no mean.
pub(super) fn of_line(view: &View, cells: &[&CellFindings]) -> Option<SizeNeeded> {
    let target = view.target_accuracy?;
    let point =
        |found: &&CellFindings| Some((view.cell(found).train_cells(), view.read(found, STATISTIC).estimate?));
    Some(SizeNeeded::of(cells.iter().map(point).collect::<Option<_>>()?, target))
}

/// For each dataset, the accuracy that needs no training.
pub(super) fn baselines(view: &View) -> BTreeSet<String> {
    let sentence = |found| {
        let cell = view.cell(found);
        let (accuracy, dataset) = (cell.commonest_accuracy()?, Value::Dataset(cell.dataset?).label());
        Some(format!("Always guessing the commonest class of {dataset} gives an accuracy of {accuracy:.3}."))
    };
    view.found.cells.iter().filter_map(sentence).collect()
}

/// That accuracy, if all the `cells` share it.
pub(super) fn shared_baseline(view: &View, cells: &[&CellFindings]) -> Option<f64> {
    cells.iter().map(|found| view.cell(found).commonest_accuracy()).all_equal_value().ok()?
}

/// One for each line of cells along the training size.
pub(super) fn sentences(view: &View) -> Vec<String> {
    let along = view.directions.iter().find(|direction| is_size(direction));
    let Some((along, target)) = along.zip(view.target_accuracy) else { return Vec::new() };
    let sentence = |cells: Vec<&CellFindings>| {
        let needed = of_line(view, &cells)?;
        let others = view.directions.iter().filter(|direction| !is_size(direction));
        let start = match describe(&view.written(cells[0]), others) {
            place if place.is_empty() => "The".to_owned(),
            place => format!("At {place}, the"),
        };
        let sizes = || cells.iter().map(|found| view.cell(found).train_cells());
        let spell = |size: f64| with_separators(size.round() as u64);
        let size = match needed.crossing {
            Crossing::Interpolated(size) => format!("about {}", spell(size)),
            Crossing::AtSmallest => {
                format!("no more than the smallest tried, {}", spell(sizes().min()? as f64))
            }
            Crossing::NotReached => format!("more than the largest tried, {}", spell(sizes().max()? as f64)),
        };
        let interval = match needed.interval {
            None => "one seed gives no interval".to_owned(),
            Some([0.0, f64::INFINITY]) => "the seeds vary too much for a 95% interval".to_owned(),
            Some([low, f64::INFINITY]) => format!("95% interval: more than {}", spell(low)),
            Some([0.0, high]) => format!("95% interval: up to {}", spell(high)),
            Some([low, high]) => format!("95% interval: {} to {}", spell(low), spell(high)),
        };
        let is_partial =
            cells.iter().flat_map(|found| &found.trials).any(|status| status.samples().is_none());
        let partial = if is_partial { "; partial" } else { "" };
        Some(format!(
            "{start} training size that a mean accuracy of {target} needs is {size} ({interval}{partial})."
        ))
    };
    grouped(&view.found.cells, &[along]).into_iter().filter_map(sentence).collect()
}
