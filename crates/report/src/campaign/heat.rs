//! Samples or accuracy over two axes, as colours.

use std::collections::HashMap;

use latentsweep_plot::{Colour, Figure, HeatMap, Mark, Marker, Ramp};
use latentsweep_statistics::four_digits;
use serde_json::json;

use super::Chart;
use super::axes::{Direction, Stop, axis_of, spread};
use super::caption::Caption;
use super::choices::Scale;
use super::reading::{Reading, Statistic};
use super::trend_marks::points;
use super::view::{Panel, View};
use crate::spreadsheet::as_text;

const MAX_STOPS: usize = 100;
/// The most columns and rows that leave room for a number in each tile.
const MAX_NUMBERED: [usize; 2] = [7, 10];

pub(super) fn charts(view: &View) -> Vec<Chart> {
    let Some(plane) = view.plane() else { return Vec::new() };
    view.panels(&plane).iter().map(|panel| chart(view, panel, plane)).collect()
}

fn chart(view: &View, panel: &Panel, plane: [&Direction; 2]) -> Chart {
    let [columns, rows]: [Vec<Stop>; 2] =
        plane.map(|along| spread(along.stops.iter().collect(), MAX_STOPS).into_iter().cloned().collect());
    let (statistic, why) = view.statistic(&panel.cells);
    let by_place: HashMap<_, _> = panel
        .cells
        .iter()
        .map(|&cell| (plane.map(|along| along.axis.index_at(cell.position)), cell))
        .collect();
    let places = || rows.iter().flat_map(|row| columns.iter().map(move |column| [column, row]));
    let read = |place: [&Stop; 2]| {
        Some(Reading::of(&view.found.sweep, by_place.get(&place.map(|stop| stop.index))?, statistic))
    };
    let tiles: Vec<Option<Reading>> = places().map(read).collect();

    let values: Vec<f64> = tiles.iter().map(|tile| tile.as_ref().map_or(f64::NAN, Reading::value)).collect();
    let usual = if statistic == Statistic::Accuracy { Scale::Linear } else { Scale::Log };
    let scale = view.choices.y_scale.unwrap_or(usual);
    let bar = scale.axis(statistic.title().to_owned());
    let map = HeatMap { columns: columns.len(), values, ramp: Ramp::Sequential, bar };
    let [x_title, y_title] = plane.map(|along| along.title(view.is_real_data));
    let mut figure =
        Figure::new(axis_of(x_title.clone(), None, &columns), axis_of(y_title.clone(), None, &rows));
    figure.title.clone_from(&panel.title);
    annotate(&mut figure, &map, &tiles, statistic);
    figure.heat_map = Some(map);

    let mut caption =
        Caption::new(statistic, Some(plane.map(Direction::symbol).join(" and ")), &panel.settings);
    caption.seeds("Colours", statistic, tiles.iter().flatten());
    caption.add(why);
    let has_misses = tiles.iter().flatten().any(Reading::is_beyond_budget);
    caption.add(has_misses.then_some("An open triangle marks a median that lies beyond the budget."));
    caption.progress(tiles.iter().flatten());
    caption.add(tiles.iter().any(Option::is_none).then_some("Tiles that the sweep leaves out are grey."));
    caption.thinned(columns.len(), plane[0].stops.len(), "columns");
    caption.thinned(rows.len(), plane[1].stops.len(), "rows");
    caption.add(panel.note.as_deref());

    let [x_name, y_name] = plane.map(|along| along.parameter.name());
    let header = [vec![x_name.to_owned(), y_name.to_owned()], Reading::header(statistic)].concat();
    let entry = |stop: &Stop, along: &Direction| {
        if along.is_numeric { stop.plain.clone() } else { as_text(&stop.plain) }
    };
    let row = |([x, y], tile): ([&Stop; 2], &Option<Reading>)| {
        let left_out = || vec!["excluded".to_owned()];
        let reading = tile.as_ref().map_or_else(left_out, |reading| reading.columns(statistic));
        let mut row = [vec![entry(x, plane[0]), entry(y, plane[1])], reading].concat();
        row.resize(header.len(), String::new());
        row
    };
    Chart {
        name: format!("{}-by-{x_name}-and-{y_name}", statistic.quantity()),
        caption: caption.into(),
        csv: super::csv(header.clone(), places().zip(&tiles).map(row)),
        recipe: json!({
            "kind": "heat_map", "title": panel.title,
            "x": { "column": x_name, "label": x_title },
            "y": { "column": y_name, "label": y_title },
            "colour": { "column": statistic.quantity(), "label": statistic.title(), "scale": scale.name() },
        }),
        figure,
    }
}

/// Writes each tile's number if there is room, and marks those that are beyond the budget or partial.
fn annotate(figure: &mut Figure, map: &HeatMap, tiles: &[Option<Reading>], statistic: Statistic) {
    let size = [map.columns, tiles.len() / map.columns];
    let has_numbers = size[0] <= MAX_NUMBERED[0] && size[1] <= MAX_NUMBERED[1];
    let marker_size = (20.0 / size[0].max(size[1]) as f64).min(1.3);
    let (mut beyond, mut partial) = (Vec::new(), Vec::new());
    for (index, (tile, colour)) in tiles.iter().zip(map.colours()).enumerate() {
        let Some(reading) = tile else { continue };
        let at = [(index % map.columns) as f64, (index / map.columns) as f64];
        if reading.is_beyond_budget() {
            beyond.push(at);
        } else if has_numbers && reading.value().is_finite() {
            figure.add(Mark::Text {
                at,
                text: short(reading.value(), statistic),
                colour: colour.contrasting(),
            });
        }
        if reading.is_partial() && reading.estimate.is_some() {
            partial.push(points(
                vec![at.map(|middle| middle + 0.33)],
                colour.contrasting(),
                Marker::Ring,
                marker_size / 2.0,
            ));
        }
    }
    if !beyond.is_empty() {
        figure.add_series("not reached", [points(beyond, Colour::INK, Marker::Above, marker_size)]);
    }
    if !partial.is_empty() {
        figure.add_series("partial", [points(Vec::new(), Colour::INK, Marker::Ring, 1.0)]);
        partial.into_iter().for_each(|mark| figure.add(mark));
    }
}

/// To three digits, such as 959k.
fn short(value: f64, statistic: Statistic) -> String {
    if statistic == Statistic::Accuracy {
        return format!("{value:.3}");
    }
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, letter) = units.into_iter().find(|&(unit, _)| rounded >= unit).unwrap_or((1.0, ""));
    format!("{}{letter}", four_digits(rounded / unit))
}
