//! The candidates of `tune`: a line for each cell, through the medians on which its race was decided.

use std::collections::BTreeSet;

use latentsweep_common::{Parameter, Tuning, Value, counted};
use latentsweep_plot::{Colour, Figure};
use latentsweep_statistics::{CellFindings, Shortfall, Tuned};

use super::axes::{CellAxis, Stop, describe, symbol, title};
use super::caption::{Caption, seed_count};
use super::chart::{Chart, columns};
use super::reading::Statistic;
use super::shortfalls::meaning;
use super::thinning::spread;
use super::trend_marks::{self, Line, Trend};
use super::value_axis::ValueAxis;
use super::view::{Panel, View};

const STATISTIC: Statistic = Statistic::MedianSamples;
const MAX_NAMED: usize = 3;

pub(super) fn charts(view: &View) -> Vec<Chart> {
    let Some(tuning) = view.found.sweep.tuning() else { return Vec::new() };
    let coloured = view.horizontals()[0];
    view.panels(coloured.as_slice()).iter().filter_map(|panel| chart(view, tuning, panel)).collect()
}

/// A warning for each way in which some races ended badly.
pub(super) fn warnings(view: &View) -> impl Iterator<Item = String> {
    let causes = [
        (Tuned::AtEdge, "the winner is at the edge of the candidates, so a better value may lie beyond them"),
        (
            Tuned::NoneReached,
            "no candidate reached the threshold on most tuning seeds, so the first one is used",
        ),
    ];
    causes.into_iter().filter_map(|(tuned, cause)| {
        let cells: Vec<_> = view.found.cells.iter().filter(|cell| cell.tuned == Some(tuned)).collect();
        let named = cells.iter().take(MAX_NAMED).map(|cell| describe(&view.written(cell), &view.directions));
        let named = named.collect::<Vec<_>>().join("; ");
        let examples = if named.is_empty() {
            named
        } else {
            format!(" ({named}{})", if cells.len() > MAX_NAMED { "; and more" } else { "" })
        };
        (!cells.is_empty())
            .then(|| format!("Warning: in {}{examples}, {cause}.", counted(cells.len(), "cell")))
    })
}

fn chart(view: &View, tuning: &Tuning, panel: &Panel) -> Option<Chart> {
    let sweep = &view.found.sweep;
    let cells = spread(panel.cells.clone(), Colour::COUNT);
    let candidates = |cell: &CellFindings| {
        let tuning_positions =
            sweep.candidates(cell.position).filter_map(|position| sweep.tuning_position(position));
        tuning_positions.filter_map(|position| view.found.candidates.get(&position))
    };
    let all = || cells.iter().flat_map(|cell| candidates(cell));
    let number = |found: &CellFindings| match tuning.keys[..] {
        [key] => key.shown(&view.cell(found))?.number(),
        _ => None,
    };
    let name = |found: &CellFindings| {
        let written = view.written(found);
        let values = tuning.keys.iter().filter_map(|key| written.candidate(key));
        values.map(|value| Value::readable(&value)).collect::<Vec<_>>().join(", ")
    };
    let keys =
        |spell: fn(&Parameter) -> &'static str| tuning.keys.iter().map(|key| spell(key)).collect::<Vec<_>>();
    let x = if all().all(|found| number(found).is_some()) {
        CellAxis::of_numbers(keys(title).concat(), all().filter_map(number), None)?
    } else {
        let mut seen = BTreeSet::new();
        CellAxis::of_names(keys(symbol).join(", "), all().map(name).filter(|name| seen.insert(name.clone())))
    };
    let point = |found: &CellFindings| {
        let named = || x.stops.iter().find(|stop| stop.label == name(found)).cloned();
        let stop = if x.scale.is_some() { number(found).map(Stop::at_number) } else { named() };
        Some((stop?, view.read(found, STATISTIC).without_interval()))
    };
    let line = |cell: &&CellFindings| {
        let mut points: Vec<_> = candidates(cell).filter_map(point).collect();
        points.sort_by(|one, other| one.0.at.total_cmp(&other.0.at));
        Line { label: describe(&view.written(cell), view.horizontals()[0]), points, size_needed: None }
    };
    let lines = cells.iter().map(line).collect();
    let trend = Trend { lines, x, seeds_shown: 0, target: None };
    let y = ValueAxis::of_heights(view, STATISTIC, trend.heights(), [].into_iter());
    let mut figure = Figure::new(trend.x.axis(), y.axis());
    figure.title.clone_from(&panel.title);
    trend_marks::add(&trend, &mut figure);

    let mut caption =
        Caption::about(&format!("The candidates for {}", keys(symbol).join(" and ")), &panel.settings);
    let seeds = seed_count(tuning.seeds as usize);
    caption.add(Some(format!(
        "Points are medians of {seeds} that serve for tuning alone, and the lowest of a line wins."
    )));
    for shortfall in trend.shortfalls() {
        let is_stopped = shortfall == Shortfall::Budget;
        caption.add(Some(if is_stopped {
            "An open triangle is a candidate that was stopped at that height."
        } else {
            meaning(shortfall)
        }));
    }
    caption.thinned(cells.len(), panel.cells.len(), "cells");
    caption.add(panel.note.as_deref());
    let columns = columns([keys(Parameter::name).join("_").as_str(), STATISTIC.quantity()]);
    let mut recipe = trend.recipe(&figure, &y, &columns);
    recipe["kind"] = "candidates".into();
    Some(Chart {
        name: format!("candidates {}", panel.name),
        caption: caption.into(),
        csv: trend.csv(&columns),
        recipe,
        figure,
    })
}
