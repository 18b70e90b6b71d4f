//! The candidates of `tune`: a colour for each cell, and the values by which its candidates were ranked.

use itertools::Itertools;
use latentsweep_common::{Parameter, Tuning, counted};
use latentsweep_plot::Colour;
use latentsweep_statistics::{CellFindings, Estimate, Shortfall, Tuned, ended_at};

use super::axes::{CellAxis, Stop, describe, symbol, title};
use super::caption::Caption;
use super::chart::{Chart, columns};
use super::reading::Statistic;
use super::shortfalls::sign;
use super::thinning::spread;
use super::trend_marks::{Line, Trend};
use super::value_axis;
use super::view::{Panel, View};
use crate::rows::interned;

const MAX_NAMED: usize = 3;
const MAX_WINNERS: usize = 6;

pub(super) fn charts(view: &View) -> Vec<Chart> {
    let Some(tuning) = view.found.sweep.tuning() else { return Vec::new() };
    // Random candidates share no values, so each key gets a scatter plot of its own.
    let sides = tuning.keys.chunks(if tuning.is_drawn { 1 } else { tuning.keys.len() });
    let panels = view.panels(view.horizontals()[0].as_slice());
    panels
        .iter()
        .cartesian_product(sides)
        .filter_map(|(panel, keys)| chart(view, tuning, keys, panel))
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
        let (settings, place) =
            (tuning.keys.iter().filter_map(setting).join(", "), describe(&written, &view.directions));
        if place.is_empty() { settings } else { format!("{settings} at {place}") }
    };
    let named = decided.clone().take(MAX_WINNERS).map(winner).join("; ");
    let more = if decided.count() > MAX_WINNERS { "; and more in the table" } else { "" };
    (!named.is_empty()).then(|| format!("Tuning chose {named}{more}."))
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
        let place = |cell: &&CellFindings| describe(&view.written(cell), &view.directions);
        let named = cells.iter().take(MAX_NAMED).map(place).join("; ");
        let more = if cells.len() > MAX_NAMED { "; and more" } else { "" };
        let examples = if named.is_empty() { named } else { format!(" ({named}{more})") };
        (!cells.is_empty())
            .then(|| format!("Warning: in {}{examples}, {cause}.", counted(cells.len(), "cell")))
    })
}

fn chart(view: &View, tuning: &Tuning, tuned: &[&'static Parameter], panel: &Panel) -> Option<Chart> {
    let (sweep, objective) = (&view.found.sweep, tuning.objective.as_ref());
    let statistic = objective.map_or(Statistic::MedianSamples, |it| Statistic::Metric(interned(&it.metric)));
    let cells = spread(panel.cells.iter().copied(), Colour::COUNT);
    let candidates = |cell: &CellFindings| {
        sweep
            .candidates(cell.position)
            .filter_map(|own| view.found.candidates.get(&sweep.tuning_position(own)?))
    };
    let all = || cells.iter().flat_map(|cell| candidates(cell));
    let number = |found: &CellFindings| match tuned[..] {
        [key] => key.shown(&view.cell(found))?.number().map(Stop::at_number),
        _ => None,
    };
    let name = |found: &CellFindings| {
        let written = view.written(found);
        tuned.iter().filter_map(|key| Some(written.candidate(key)?.readable())).join(", ")
    };
    let keys =
        |spell: fn(&Parameter) -> &'static str, between| tuned.iter().map(|key| spell(key)).join(between);
    let x = if all().all(|found| number(found).is_some()) {
        CellAxis::of_numbers(&keys(title, ""), all().filter_map(number), None)?
    } else {
        CellAxis::of_names(&keys(symbol, ", "), all().map(name).unique())
    };
    let point = |found: &CellFindings| {
        let named = || x.stops.iter().find(|stop| stop.label == name(found)).cloned();
        let stop = if x.axis.scale.is_some() { number(found) } else { named() };
        let mut reading = view.read(found, statistic);
        reading.estimate = reading.estimate.map(Estimate::without_interval);
        if objective.is_some() {
            // One that dropped out lacks its later seeds or, with one tuning seed, the end of its run.
            let is_cut_short = ended_at(found.trials[0], view.cell(found).max_samples).is_some();
            reading.planned = (tuning.seeds as usize).max(1 + usize::from(is_cut_short));
        }
        Some((stop?, reading))
    };
    let label = |cell| describe(&view.written(cell), view.horizontals()[0]);
    let lines = cells.iter().map(|cell| Line::new(label(cell), candidates(cell).filter_map(point))).collect();
    let trend = Trend {
        is_scatter: tuning.is_drawn || objective.is_some(),
        kind: "candidates",
        ring: if objective.is_some() { "dropped out" } else { "partial" },
        ..Trend::new(lines, x)
    };

    let mut caption =
        Caption::about(&format!("The candidates for {}", keys(symbol, " and ")), &panel.settings);
    let (kind, seeds) = (statistic.name(), counted(tuning.seeds, "seed"));
    let best = if objective.is_some_and(|objective| objective.is_maximized) { "highest" } else { "lowest" };
    caption.add([format!(
        "Points are {kind}s of {seeds} that serve for tuning alone, and the {best} of a colour wins."
    )]);
    caption.add(objective.map(|_| "A ring is a candidate that dropped out, at the value that it had then."));
    caption.add(trend.shortfalls().into_iter().map(|shortfall| match shortfall {
        Shortfall::Budget => "An open triangle is a candidate that was stopped at that height.",
        _ => sign(shortfall).meaning,
    }));
    caption.thinned(cells.len(), panel.cells.len(), "cells");
    caption.add(&panel.note);
    let name = format!("candidates {} {}", if tuning.is_drawn { tuned[0].name() } else { "" }, panel.name);
    let columns = columns([&keys(Parameter::name, "_"), statistic.quantity()]);
    let y = value_axis::of_heights(view, statistic, trend.heights(), [].into_iter());
    Some(trend.chart(name, caption, panel.title.clone(), y, &columns))
}
