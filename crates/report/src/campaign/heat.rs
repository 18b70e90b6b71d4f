//! Samples or a metric over two axes, as colours.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use latentsweep_plot::{Colour, Figure, HeatMap, Mark, Marker, Ramp};
use latentsweep_statistics::three_digits;
use serde_json::json;

use super::axes::{CellAxis, Direction, Stop};
use super::caption::Caption;
use super::chart::{Chart, columns};
use super::reading::{Reading, Statistic};
use super::shortfalls::{NOTHING_YET, legend, marker, meaning, points};
use super::value_axis::ValueAxis;
use super::view::{Panel, View};
use crate::rows::{Field, csv};

const MAX_STOPS: usize = 100;
/// The most columns and rows that leave room for a number in each tile.
const MAX_NUMBERED: [usize; 2] = [7, 10];

/// Row after row, with `None` where the sweep has no cell.
type Tiles = Vec<Option<Reading>>;

/// What sibling heat maps share.
struct Plane<'a> {
    view: &'a View<'a>,
    statistic: Statistic,
    /// That of the columns, and that of the rows.
    directions: [&'a Direction; 2],
    axes: [CellAxis; 2],
}

pub(super) fn charts(view: &View, statistic: Statistic) -> Vec<Chart> {
    let Some(directions) = view.plane() else { return Vec::new() };
    let axes = directions.map(|along| CellAxis::along(along, view.nouns, None, MAX_STOPS));
    let (plane, panels) = (Plane { view, statistic, directions, axes }, view.panels(&directions));
    let tiles: Vec<Tiles> = panels.iter().map(|panel| plane.tiles(panel)).collect();
    let colours =
        ValueAxis::of_colours(view, statistic, tiles.iter().flatten().flatten().map(Reading::value));
    panels.iter().zip(&tiles).map(|(panel, tiles)| plane.chart(panel, tiles, &colours)).collect()
}

impl Plane<'_> {
    fn places(&self) -> impl Iterator<Item = [&Stop; 2]> {
        let [columns, rows] = &self.axes;
        rows.stops.iter().flat_map(|row| columns.stops.iter().map(move |column| [column, row]))
    }

    fn tiles(&self, panel: &Panel) -> Tiles {
        let place = |position| self.directions.map(|along| along.axis.index_at(position));
        let cells: HashMap<_, _> = panel.cells.iter().map(|&cell| (place(cell.position), cell)).collect();
        let read = |place: [&Stop; 2]| {
            Some(self.view.read(cells.get(&place.map(|stop| stop.index))?, self.statistic))
        };
        self.places().map(read).collect()
    }

    fn chart(&self, panel: &Panel, tiles: &Tiles, colours: &ValueAxis) -> Chart {
        let [x, y] = &self.axes;
        let values = tiles.iter().map(|tile| tile.as_ref().map_or(f64::NAN, Reading::value)).collect();
        let map = HeatMap { columns: x.stops.len(), values, ramp: Ramp::Sequential, bar: colours.axis() };
        let mut figure = Figure::new(x.axis(), y.axis());
        figure.title.clone_from(&panel.title);
        annotate(&mut figure, &map, tiles);
        figure.heat_map = Some(map);

        let [x_name, y_name] = self.directions.map(|along| along.parameter.name());
        let companions = self.directions.iter().flat_map(|along| along.companions()).map(|key| key.name());
        let quantity = self.statistic.quantity();
        let columns = columns([x_name, y_name, quantity].into_iter().chain(companions));
        Chart {
            name: format!("{quantity} by {x_name} and {y_name} {}", panel.name),
            caption: self.caption(panel, tiles).into(),
            csv: self.csv(tiles, &columns),
            recipe: json!({
                "kind": "heat_map", "title": panel.title,
                "x": x.recipe(&columns[0]), "y": y.recipe(&columns[1]), "colour": colours.recipe(&columns[2]),
            }),
            figure,
        }
    }

    fn caption(&self, panel: &Panel, tiles: &Tiles) -> Caption {
        let (readings, against) =
            (tiles.iter().flatten(), self.directions.map(Direction::symbol).join(" and "));
        let mut caption = Caption::new(self.view, self.statistic, Some(against), &panel.settings);
        caption.seeds("Colours", self.statistic, readings.clone());
        caption.add(self.view.why_medians());
        let shortfalls: BTreeSet<_> = readings.clone().filter_map(Reading::shortfall).collect();
        shortfalls.into_iter().for_each(|shortfall| caption.add(Some(meaning(shortfall))));
        caption.progress(readings);
        caption.add(tiles.iter().any(Option::is_none).then_some("Tiles that the sweep leaves out are grey."));
        for (side, what) in ["columns", "rows"].into_iter().enumerate() {
            caption.thinned(self.axes[side].stops.len(), self.directions[side].stops.len(), what);
        }
        caption.add(panel.note.as_deref());
        caption
    }

    /// `columns` names the two axes, the quantity, and then the keys that are zipped with the axes.
    fn csv(&self, tiles: &Tiles, columns: &[String]) -> String {
        let mut excluded = [const { Field::Withheld }; 6];
        excluded[0] = Field::Text("excluded".to_owned());
        let row = |([x, y], tile): ([&Stop; 2], &Option<Reading>)| {
            let fields = tile.as_ref().map_or_else(|| excluded.clone(), Reading::fields);
            [&[x.field.clone(), y.field.clone()][..], &fields, &x.companions, &y.companions].concat()
        };
        let header = [&*columns[0], &columns[1]].into_iter().chain(Reading::header(&columns[2]));
        csv(header.chain(columns[3..].iter().map(String::as_str)), self.places().zip(tiles).map(row))
    }
}

/// Writes each tile's number if there is room, and marks those that have none or are partial.
fn annotate(figure: &mut Figure, map: &HeatMap, tiles: &Tiles) {
    let size = [map.columns, tiles.len() / map.columns];
    let has_numbers = size[0] <= MAX_NUMBERED[0] && size[1] <= MAX_NUMBERED[1];
    let marker_size = (20.0 / size[0].max(size[1]) as f64).min(1.3);
    let (mut shortfalls, mut partial) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (index, (tile, colour)) in tiles.iter().zip(map.colours()).enumerate() {
        let Some(reading) = tile.as_ref().filter(|reading| !reading.seeds.is_empty()) else { continue };
        let (at, colour) =
            ([(index % map.columns) as f64, (index / map.columns) as f64], colour.contrasting());
        if let Some(shortfall) = reading.shortfall() {
            shortfalls.entry(shortfall).or_default().push(at);
        } else if has_numbers {
            figure.add(Mark::Text { at, text: three_digits(reading.value()), colour });
        }
        if reading.is_partial() {
            partial.push(points(
                vec![at.map(|middle| middle + 0.33)],
                colour,
                Marker::Ring,
                marker_size / 2.0,
            ));
        }
    }
    for (shortfall, places) in shortfalls {
        figure.add_series(legend(shortfall), [points(places, Colour::INK, marker(shortfall), marker_size)]);
    }
    if !partial.is_empty() {
        figure.add_series("partial", [points(Vec::new(), Colour::INK, Marker::Ring, 1.0)]);
        partial.into_iter().for_each(|mark| figure.add(mark));
    }
    figure.note =
        tiles.iter().flatten().all(|reading| reading.seeds.is_empty()).then(|| NOTHING_YET.to_owned());
}
