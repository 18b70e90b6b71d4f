//! The share of seeds that reached in each cell that `boundary` trained, with each line's crossing drawn over it.

use itertools::Itertools;
use latentsweep_common::{Value, counted};
use latentsweep_plot::{Axis, Colour, Figure, HeatMap, LineStyle, Mark, Marker, Ramp};
use latentsweep_statistics::{Boundary, Probe, Shortfall};
use serde_json::json;

use super::axes::{describe, symbol, title};
use super::caption::Caption;
use super::chart::{Chart, columns};
use super::reading::if_finite;
use super::shortfalls::sign;
use super::thinning::spread;
use super::view::View;
use crate::rows::{Field, csv};

const MAX_LINES: usize = 24;

pub(super) fn chart(view: &View) -> Option<Chart> {
    let (sweep, (key, axis)) = (&view.found.sweep, view.found.sweep.boundary()?);
    let lines = spread(&view.found.boundaries, MAX_LINES);
    let (first, seeds) = (sweep.written(lines.first()?.line[0].0), lines[0].seeds);
    let values = lines.iter().flat_map(|found| &found.line).map(|&(_, value, _)| value);
    let values = values.sorted_by(f64::total_cmp).dedup().collect_vec();
    let others = || view.directions.iter().filter(|direction| direction.axis != axis);
    let labels = lines.iter().map(|found| describe(&sweep.written(found.line[0].0), others())).collect_vec();
    let x = Axis::categories(title(key), values.iter().map(|&value| Value::Real(value).readable()));
    let mut figure = Figure::new(x, Axis::categories("", labels.clone()));

    let (mut shares, mut assumed, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for ((row, found), (column, &value)) in
        lines.iter().enumerate().cartesian_product(values.iter().enumerate())
    {
        let index = found.line.binary_search_by(|(_, own, _)| own.total_cmp(&value));
        let (kind, share) = match index.map_or(Probe::NotNeeded, |index| found.line[index].2) {
            Probe::Reached(reached) => ("mean", reached as f64 / seeds as f64),
            Probe::Unfinished => ("pending", f64::NAN),
            Probe::NotNeeded => ("not_needed", f64::NAN),
            Probe::Assumed => {
                assumed.push([column as f64, row as f64]);
                (Shortfall::BelowBayes.name(), f64::NAN)
            }
        };
        shares.push(share);
        let [label, kind] = [labels[row].clone(), kind.to_owned()].map(Field::Text);
        rows.push(vec![Field::Exact(value), label, kind, if_finite(share)]);
    }
    let bar = Axis::linear("Share of seeds that reached").between(0.0, 1.0);
    figure.heat_map = Some(HeatMap { columns: values.len(), values: shares, ramp: Ramp::Sequential, bar });
    let crossings = lines.iter().map(|found| crossing(found, &values)).collect_vec();
    let placed = (0..).map(f64::from).zip(&crossings).filter_map(|(y, ends)| Some((*ends)?.map(|x| [x, y])));
    let colour = Colour::series(1);
    figure.add(
        "",
        placed.clone().map(|[_, low, high]| Mark::Line {
            points: vec![low, high],
            colour,
            style: LineStyle::Solid,
        }),
    );
    figure.add(
        "boundary",
        [Mark::points(placed.map(|[middle, ..]| middle).collect(), colour, Marker::Diamond, 1.0)],
    );

    let settings = view.settings_apart_from(&first, &view.directions.iter().collect_vec());
    let mut caption = Caption::about(&format!("The boundary along {}", symbol(key)), &settings);
    caption.add([format!(
        "Colours are the share of {} that reached the threshold, and grey cells were not trained. \
         A diamond is where half of them reach, and its line is the 95% interval.",
        counted(seeds, "seed")
    )]);
    if !assumed.is_empty() {
        figure.add(
            "assumed to fail",
            [Mark::points(assumed, Colour::INK, sign(Shortfall::BelowBayes).marker, 0.8)],
        );
        caption.add(["An open square is assumed to fail, since its threshold is below the Bayes loss."]);
    }
    caption.thinned(lines.len(), view.found.boundaries.len(), "lines");

    let columns = columns([key.name(), "line", "share"]);
    let csv = csv([&*columns[0], &columns[1], "kind", &columns[2]], rows);
    let recipe = json!({ "kind": "boundary", "crossings": crossings });
    Some(Chart::new(format!("boundary along {}", key.name()), caption, figure, (csv, &columns), recipe))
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
