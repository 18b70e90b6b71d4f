//! The share of seeds that reached in each cell that `boundary` trained, with each line's crossing drawn over it.

use latentsweep_common::Value;
use latentsweep_plot::{Axis, Colour, Figure, HeatMap, Mark, Marker, Ramp};
use latentsweep_statistics::{Boundary, Probe, Shortfall};
use serde_json::json;

use super::axes::{CellAxis, Direction, describe, symbol, title};
use super::caption::{Caption, seed_count};
use super::chart::{Chart, columns};
use super::shortfalls::{marker, points};
use super::thinning::spread;
use super::view::View;
use crate::rows::{Field, csv};

const MAX_LINES: usize = 24;
const SHARE: &str = "Share of seeds that reached";

pub(super) fn chart(view: &View) -> Option<Chart> {
    let (sweep, (key, axis)) = (&view.found.sweep, view.found.sweep.boundary()?);
    let lines = spread(view.found.boundaries.iter().collect(), MAX_LINES);
    let first = sweep.written(lines.first()?.line[0].0);
    let mut values: Vec<f64> =
        lines.iter().flat_map(|found| &found.line).map(|&(_, value, _)| value).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    let others: Vec<&Direction> = view.directions.iter().filter(|direction| direction.axis != axis).collect();
    let label = |found: &&Boundary| describe(&sweep.written(found.line[0].0), others.iter().copied());
    let x =
        CellAxis::of_names(title(key).to_owned(), values.iter().map(|&value| Value::Real(value).readable()));
    let y = CellAxis::of_names(String::new(), lines.iter().map(label));

    let probe = |found: &Boundary, value: f64| {
        let index = found.line.binary_search_by(|(_, own, _)| own.total_cmp(&value));
        index.map_or(Probe::NotNeeded, |index| found.line[index].2)
    };
    let tiles: Vec<Probe> =
        lines.iter().flat_map(|found| values.iter().map(|&value| probe(found, value))).collect();
    let share = |probe: &Probe| match probe {
        Probe::Reached(seeds) => *seeds as f64 / lines[0].seeds as f64,
        _ => f64::NAN,
    };
    let crossings: Vec<_> = lines.iter().map(|found| crossing(found, &values)).collect();
    let mut figure = Figure::new(x.axis(), y.axis());
    let bar = Axis::linear(SHARE.to_owned()).between(0.0, 1.0);
    figure.heat_map = Some(HeatMap {
        columns: values.len(),
        values: tiles.iter().map(share).collect(),
        ramp: Ramp::Sequential,
        bar,
    });
    annotate(&mut figure, &tiles, &crossings);

    let shown: Vec<_> = view.directions.iter().collect();
    let mut caption = Caption::about(
        &format!("The boundary along {}", symbol(key)),
        &view.settings_apart_from(&first, &shown),
    );
    caption.add(Some(format!(
        "Colours are the share of {} that reached the threshold, and grey cells were not trained. \
         A diamond is where half of them reach, and its line is the 95% interval.",
        seed_count(lines[0].seeds as usize)
    )));
    caption.add(
        tiles
            .contains(&Probe::Assumed)
            .then_some("An open square is assumed to fail, since its threshold is below the Bayes loss."),
    );
    caption.thinned(lines.len(), view.found.boundaries.len(), "lines");

    let columns = columns([key.name(), "line", "share"]);
    let rows = tiles.iter().enumerate().map(|(index, tile)| {
        let (kind, share) = match tile {
            Probe::Reached(_) => ("mean", Field::Measure(share(tile))),
            Probe::Assumed => (Shortfall::BelowBayes.name(), Field::Withheld),
            Probe::Unfinished => ("pending", Field::Withheld),
            Probe::NotNeeded => ("not_needed", Field::Withheld),
        };
        vec![
            Field::Exact(values[index % values.len()]),
            y.stops[index / values.len()].field.clone(),
            Field::Text(kind.to_owned()),
            share,
        ]
    });
    Some(Chart {
        name: format!("boundary along {}", key.name()),
        caption: caption.into(),
        csv: csv([&*columns[0], &columns[1], "kind", &columns[2]], rows),
        recipe: json!({
            "kind": "boundary", "title": null, "x": x.recipe(&columns[0]), "y": y.recipe(&columns[1]),
            "colour": { "column": columns[2], "label": SHARE, "scale": "linear", "lim": [0, 1] },
            "crossings": crossings,
        }),
        figure,
    })
}

/// The boundary and its limits, in columns of the map.
fn crossing(found: &Boundary, values: &[f64]) -> Option<[f64; 3]> {
    let column = |value: f64| match values.partition_point(|&own| own <= value) {
        0 => -0.5,
        above if above == values.len() => above as f64 - if value.is_finite() { 1.0 } else { 0.5 },
        above => above as f64 - (values[above] - value) / (values[above] - values[above - 1]),
    };
    let value = found.value?;
    let [low, high] = found.interval.unwrap_or([value; 2]);
    Some([value, low, high].map(column))
}

fn annotate(figure: &mut Figure, tiles: &[Probe], crossings: &[Option<[f64; 3]>]) {
    let (width, colour) = (tiles.len() / crossings.len(), Colour::series(1));
    let mut middles = Vec::new();
    for (row, crossing) in crossings.iter().enumerate() {
        let Some([middle, low, high]) = crossing.map(|columns| columns.map(|column| [column, row as f64]))
        else {
            continue;
        };
        figure.add(Mark::Line { points: vec![low, high], colour, dashed: false });
        middles.push(middle);
    }
    figure.add_series("boundary", [points(middles, colour, Marker::Diamond, 1.0)]);
    let assumed = (0..tiles.len()).filter(|&index| tiles[index] == Probe::Assumed);
    let assumed: Vec<_> = assumed.map(|index| [(index % width) as f64, (index / width) as f64]).collect();
    if !assumed.is_empty() {
        figure.add_series(
            "assumed to fail",
            [points(assumed, Colour::INK, marker(Shortfall::BelowBayes), 0.8)],
        );
    }
}
