//! Samples or a metric over two axes, as colours.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use latentsweep_plot::{Axis, Colour, Figure, HeatMap, Mark, Marker, Ramp};
use latentsweep_statistics::three_digits;
use serde_json::json;

use super::axes::{CellAxis, Direction};
use super::caption::Caption;
use super::chart::{Chart, columns};
use super::reading::{Reading, Statistic, note_if_empty};
use super::shortfalls::sign;
use super::value_axis;
use super::view::{Panel, View};
use crate::rows::{Field, csv};

const MAX_STOPS: usize = 100;
/// The most columns and rows that leave room for a number in each tile.
const MAX_NUMBERED: [usize; 2] = [7, 10];

/// Row after row, with `None` where the sweep has no cell.
type Tiles = [Option<Reading>];

pub(super) fn charts(view: &View, statistic: Statistic) -> Vec<Chart> {
    let Some(directions) = view.plane() else { return Vec::new() };
    let [x, y] = &directions.map(|along| CellAxis::along(along, view.nouns, MAX_STOPS));
    let places = || y.stops.iter().cartesian_product(&x.stops);
    let read = |panel: &Panel| {
        let place = |position| directions.map(|along| along.axis.index_at(position));
        let cells: HashMap<_, _> = panel.cells.iter().map(|&cell| (place(cell.position), cell)).collect();
        places().map(|(y, x)| Some(view.read(cells.get(&[x.index, y.index])?, statistic))).collect_vec()
    };
    let panels = view.panels(&directions);
    let tiles = panels.iter().map(read).collect_vec();
    let bar = value_axis::of_colours(view, statistic, tiles.iter().flatten().flatten().map(Reading::value));

    let ([x_name, y_name], quantity) = (directions.map(|along| along.parameter.name()), statistic.quantity());
    let companions = directions.iter().flat_map(|along| along.companions()).map(|key| key.name());
    let columns = columns([x_name, y_name, quantity].into_iter().chain(companions));
    let chart = |(panel, tiles): (&Panel, &Vec<Option<Reading>>)| {
        let mut figure = Figure::new(x.axis.clone(), y.axis.clone());
        (figure.title, figure.note) = (panel.title.clone(), note_if_empty(tiles.iter().flatten()));
        draw(&mut figure, tiles, x.stops.len(), bar.clone());

        let (readings, against) = (tiles.iter().flatten().collect_vec(), directions.map(Direction::symbol));
        let mut caption = Caption::new(view, statistic, Some(against.join(" and ")), &panel.settings);
        caption.seeds("Colours", None, &readings);
        caption.add(view.why_medians());
        let shortfalls = readings.iter().filter_map(|reading| reading.shortfall()).sorted().dedup();
        caption.add(shortfalls.map(|shortfall| sign(shortfall).meaning));
        caption.progress(&readings);
        caption.add((readings.len() < tiles.len()).then_some("Tiles that the sweep leaves out are grey."));
        caption.thinned(x.stops.len(), directions[0].stops.len(), "columns");
        caption.thinned(y.stops.len(), directions[1].stops.len(), "rows");
        caption.add(&panel.note);

        let mut excluded = [const { Field::Withheld }; 6];
        excluded[0] = Field::Text("excluded".to_owned());
        let rows = places().zip(tiles).map(|((y, x), tile)| {
            let fields = tile.as_ref().map_or_else(|| excluded.clone(), Reading::fields);
            [&[x.field.clone(), y.field.clone()][..], &fields, &x.companions, &y.companions].concat()
        });
        let header = [&*columns[0], &columns[1]].into_iter().chain(Reading::header(&columns[2]));
        let csv = csv(header.chain(columns[3..].iter().map(String::as_str)), rows);
        let name = format!("{quantity} by {x_name} and {y_name} {}", panel.name);
        Chart::new(name, caption, figure, (csv, &columns), json!({ "kind": "heat_map" }))
    };
    panels.iter().zip(&tiles).map(chart).collect()
}

/// Colours each tile, writes its number if there is room, and marks those that have none or are partial.
fn draw(figure: &mut Figure, tiles: &Tiles, columns: usize, bar: Axis) {
    let values = tiles.iter().map(|tile| tile.as_ref().map_or(f64::NAN, Reading::value)).collect();
    let (map, rows) = (HeatMap { columns, values, ramp: Ramp::Sequential, bar }, tiles.len() / columns);
    let has_numbers = columns <= MAX_NUMBERED[0] && rows <= MAX_NUMBERED[1];
    let size = (20.0 / columns.max(rows) as f64).min(1.3);
    let (mut shortfalls, mut partial) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, (tile, colour)) in tiles.iter().zip(map.colours()).enumerate() {
        let Some(reading) = tile.as_ref().filter(|reading| !reading.seeds.is_empty()) else { continue };
        let (at, colour) = ([(index % columns) as f64, (index / columns) as f64], colour.contrasting());
        if let Some(shortfall) = reading.shortfall() {
            shortfalls.entry(shortfall).or_default().push(at);
        } else if has_numbers {
            figure.add("", [Mark::Text { at, text: three_digits(reading.value()), colour }]);
        }
        if reading.is_partial() {
            partial.push(Mark::points(
                vec![at.map(|middle| middle + 0.33)],
                colour,
                Marker::Ring,
                size / 2.0,
            ));
        }
    }
    for (sign, places) in shortfalls.into_iter().map(|(shortfall, places)| (sign(shortfall), places)) {
        figure.add(sign.legend, [Mark::points(places, Colour::INK, sign.marker, size)]);
    }
    if !partial.is_empty() {
        figure.add("partial", [Mark::points(Vec::new(), Colour::INK, Marker::Ring, 1.0)]);
        figure.add("", partial);
    }
    figure.heat_map = Some(map);
}
