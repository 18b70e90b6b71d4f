//! The candidates of `tune`: a colour for each cell, and the values by which its candidates were ranked.

use std::collections::BTreeSet;

use latentsweep_common::{Parameter, Tuning, Value, counted};
use latentsweep_plot::{Colour, Figure};
use latentsweep_statistics::{CellFindings, Shortfall, Tuned, ended_at};

use super::axes::{CellAxis, Stop, describe, symbol, title};
use super::caption::{Caption, seed_count};
use super::chart::{Chart, columns};
use super::reading::Statistic;
use super::shortfalls::meaning;
use super::thinning::spread;
use super::trend_marks::{self, Line, Trend};
use super::value_axis::ValueAxis;
use super::view::{Panel, View};
use crate::rows::interned;

const MAX_NAMED: usize = 3;
const MAX_WINNERS: usize = 6;

pub(super) fn charts(view: &View) -> Vec<Chart> {
    let Some(tuning) = view.found.sweep.tuning() else { return Vec::new() };
    let coloured = view.horizontals()[0];
    // Random candidates share no values, so each key gets a scatter plot of its own.
    let sides: Vec<_> = tuning.keys.chunks(if tuning.is_drawn { 1 } else { tuning.keys.len() }).collect();
    let panels = view.panels(coloured.as_slice());
    panels
        .iter()
        .flat_map(|panel| sides.iter().filter_map(move |keys| chart(view, tuning, keys, panel)))
        .collect()
}

/// The candidates that won, for the first few cells.
pub(super) fn winners(view: &View) -> Option<String> {
    let tuning = view.found.sweep.tuning()?;
    let decided =
        view.found.cells.iter().filter(|cell| matches!(cell.tuned, Some(Tuned::Inside | Tuned::AtEdge)));
    let winner = |found: &CellFindings| {
        let written = view.written(found);
        let setting =
            |key: &&Parameter| Some(format!("{} = {}", symbol(key), key.shown(&written.cell)?.readable()));
        let place = Some(describe(&written, &view.directions)).filter(|place| !place.is_empty());
        let settings = tuning.keys.iter().filter_map(setting).collect::<Vec<_>>().join(", ");
        place.map_or(settings.clone(), |place| format!("{settings} at {place}"))
    };
    let named: Vec<_> = decided.clone().take(MAX_WINNERS).map(winner).collect();
    let more = if decided.count() > MAX_WINNERS { "; and more in the table" } else { "" };
    (!named.is_empty()).then(|| format!("Tuning chose {}{more}.", named.join("; ")))
}

/// A warning for each way in which some races ended badly.
pub(super) fn warnings(view: &View) -> impl Iterator<Item = String> {
    let causes = [
        (Tuned::AtEdge, "the winner is at the edge of the candidates, so a better value may lie beyond them"),
        (
            Tuned::NoneReached,
            "no candidate reached the threshold on most tuning seeds, so the first one is used",
        ),
        (Tuned::NoValue, "no candidate gave the metric that it is tuned by, so the first one is used"),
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

fn chart(view: &View, tuning: &Tuning, tuned: &[&'static Parameter], panel: &Panel) -> Option<Chart> {
    let objective = tuning.objective.as_ref();
    let statistic = objective
        .map_or(Statistic::MedianSamples, |objective| Statistic::Metric(interned(&objective.metric)));
    let sweep = &view.found.sweep;
    let cells = spread(panel.cells.clone(), Colour::COUNT);
    let candidates = |cell: &CellFindings| {
        let tuning_positions =
            sweep.candidates(cell.position).filter_map(|position| sweep.tuning_position(position));
        tuning_positions.filter_map(|position| view.found.candidates.get(&position))
    };
    let all = || cells.iter().flat_map(|cell| candidates(cell));
    let number = |found: &CellFindings| match tuned[..] {
        [key] => key.shown(&view.cell(found))?.number(),
        _ => None,
    };
    let name = |found: &CellFindings| {
        let written = view.written(found);
        let values = tuned.iter().filter_map(|key| written.candidate(key));
        values.map(|value| Value::readable(&value)).collect::<Vec<_>>().join(", ")
    };
    let keys = |spell: fn(&Parameter) -> &'static str| tuned.iter().map(|key| spell(key)).collect::<Vec<_>>();
    let x = if all().all(|found| number(found).is_some()) {
        CellAxis::of_numbers(keys(title).concat(), all().filter_map(number), None)?
    } else {
        let mut seen = BTreeSet::new();
        CellAxis::of_names(keys(symbol).join(", "), all().map(name).filter(|name| seen.insert(name.clone())))
    };
    let point = |found: &CellFindings| {
        let named = || x.stops.iter().find(|stop| stop.label == name(found)).cloned();
        let stop = if x.scale.is_some() { number(found).map(Stop::at_number) } else { named() };
        let mut reading = view.read(found, statistic).without_interval();
        if objective.is_some() {
            // One that dropped out lacks its later seeds or, with one tuning seed, the end of its run.
            let is_cut_short = ended_at(found.trials[0], view.cell(found).max_samples).is_some();
            reading.planned = (tuning.seeds as usize).max(1 + usize::from(is_cut_short));
        }
        Some((stop?, reading))
    };
    let line = |cell: &&CellFindings| {
        let mut points: Vec<_> = candidates(cell).filter_map(point).collect();
        points.sort_by(|one, other| one.0.at.total_cmp(&other.0.at));
        Line { label: describe(&view.written(cell), view.horizontals()[0]), points, size_needed: None }
    };
    let lines = cells.iter().map(line).collect();
    let (is_scatter, ring) =
        (tuning.is_drawn || objective.is_some(), if objective.is_some() { "dropped out" } else { "partial" });
    let trend = Trend { lines, x, seeds_shown: 0, is_scatter, ring, target: None, baseline: None };
    let y = ValueAxis::of_heights(view, statistic, trend.heights(), [].into_iter());
    let mut figure = Figure::new(trend.x.axis(), y.axis());
    figure.title.clone_from(&panel.title);
    trend_marks::add(&trend, &mut figure);

    let mut caption =
        Caption::about(&format!("The candidates for {}", keys(symbol).join(" and ")), &panel.settings);
    let seeds = seed_count(tuning.seeds as usize);
    let best = if objective.is_some_and(|objective| objective.is_maximized) { "highest" } else { "lowest" };
    let kind = statistic.name();
    caption.add(Some(format!(
        "Points are {kind}s of {seeds} that serve for tuning alone, and the {best} of a colour wins."
    )));
    caption.add(objective.map(|_| "A ring is a candidate that dropped out, at the value that it had then."));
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
    let columns = columns([keys(Parameter::name).join("_").as_str(), statistic.quantity()]);
    let mut recipe = trend.recipe(&figure, &y, &columns);
    recipe["kind"] = "candidates".into();
    Some(Chart {
        name: format!("candidates {} {}", if tuning.is_drawn { tuned[0].name() } else { "" }, panel.name),
        caption: caption.into(),
        csv: trend.csv(&columns),
        recipe,
        figure,
    })
}
