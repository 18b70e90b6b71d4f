//! A fitted law against each of its variables: the cells, the law, and its band to ten times beyond them.

use latentsweep_plot::{Colour, Figure, Mark, Marker};
use latentsweep_statistics::{Law, four_digits};
use serde_json::json;

use super::caption::Caption;
use super::chart::{Chart, columns};
use super::choices::{Choices, Scale};
use super::reading::if_finite;
use super::shortfalls::points;
use super::value_axis::range;
use crate::rows::{Field, csv};

const STEPS: u32 = 60;
const REACH: f64 = 10.0;

pub(super) fn charts(law: &Law, choices: &Choices) -> Vec<Chart> {
    (0..law.variables().len()).filter_map(|variable| chart(law, variable, choices)).collect()
}

/// `None` if the variable has one value, or the law has no fit.
fn chart(law: &Law, variable: usize, choices: &Choices) -> Option<Chart> {
    let values = |index: usize| law.cells().map(move |(place, _)| place[index]);
    let [least, most] = range(values(variable)).filter(|[least, most]| least < most)?;
    let middle: Vec<f64> = (0..law.variables().len()).map(|index| middle(values(index).collect())).collect();
    let place = |x: f64| [&middle[..variable], &[x], &middle[variable + 1..]].concat();
    // Each cell moves along the law to the middle of the other variables, and keeps its residual.
    let moved = |(own, value): (&[f64], f64)| {
        Some([own[variable], value * law.best_at(&place(own[variable]))? / law.best_at(own)?])
    };
    let cells: Vec<[f64; 2]> = law.cells().map(moved).collect::<Option<_>>()?;

    let x_scale = if least > 0.0 { choices.x_scale.unwrap_or(Scale::Log) } else { Scale::Linear };
    let step = |step: u32| {
        let share = f64::from(step) / f64::from(STEPS);
        let x = if x_scale == Scale::Log {
            least * libm::pow(REACH * most / least, share)
        } else {
            least + 2.0 * share * (most - least)
        };
        let estimate = law.at(&place(x))?;
        let [low, high] = estimate.interval.unwrap_or([f64::NAN; 2]);
        Some([x, estimate.value, low, high])
    };
    let line: Vec<[f64; 4]> = (0..=STEPS).filter_map(step).collect();
    let [low, high] = range(
        cells.iter().map(|cell| cell[1]).chain(line.iter().map(|at| at[1]).filter(|&value| value > 0.0)),
    )?;
    let y_scale = choices.y_scale.unwrap_or(if high > 4.0 * low { Scale::Log } else { Scale::Linear });
    // A wide band may run off the figure, and must not flatten the cells.
    let margin = libm::pow(high / low, 0.12);
    let limits = [low / margin, high * margin.sqrt()];

    let (name, colour) = (&law.variables()[variable], Colour::series(1));
    let has_band = line.iter().any(|at| !at[2].is_nan());
    let mut figure = Figure::new(
        x_scale.axis(name.clone()),
        y_scale.axis(law.metric.clone()).between(limits[0], limits[1]),
    );
    figure.title = Some(law.place.clone()).filter(|place| !place.is_empty());
    figure.add(Mark::Band {
        intervals: line
            .iter()
            .map(|&[x, _, low, high]| [x, low.max(limits[0]), high])
            .filter(|_| has_band)
            .collect(),
        colour,
    });
    figure.add_series(
        "cells",
        [points(cells.clone(), Colour::series(0), Marker::Circle, if cells.len() > 60 { 0.5 } else { 1.0 })],
    );
    let curve = line.iter().map(|at| [at[0], at[1]]).collect();
    figure.add_series(law.formula(), [Mark::Line { points: curve, colour, dashed: !has_band }]);

    let others = law.variables().iter().zip(&middle).filter(|(other, _)| *other != name);
    let others = others
        .map(|(other, &value)| format!("{other} = {}", four_digits(value)))
        .collect::<Vec<_>>()
        .join(", ");
    let mut caption = Caption::about(&format!("The law of {} against {name}", law.metric), &others);
    caption.add((law.seeds() > 1).then(|| format!("Points are geometric means of {} seeds.", law.seeds())));
    caption.add(
        (!others.is_empty())
            .then_some("Each cell is moved along the law to those values, and keeps its distance from it."),
    );
    caption.add(Some(match has_band {
        true => "The band is the law's 95% interval, which holds beyond the cells only if the form does.",
        false => "The line is the best fit. It has no band, since its form is rejected or not determined.",
    }));

    let columns = columns([name.as_str(), law.metric.as_str()]);
    let row = |kind: &str, numbers: [f64; 4]| {
        [vec![Field::Text(kind.to_owned())], numbers.map(if_finite).to_vec()].concat()
    };
    let rows = cells
        .iter()
        .map(|&[x, y]| row("cell", [x, y, f64::NAN, f64::NAN]))
        .chain(line.iter().map(|&at| row("law", at)));
    Some(Chart {
        name: format!("{} by {name} {}", law.metric, law.place),
        caption: caption.into(),
        csv: csv(["kind", &columns[0], &columns[1], "lo", "hi"], rows),
        recipe: json!({
            "kind": "law", "title": figure.title, "formula": law.formula(),
            "x": { "column": columns[0], "label": name, "scale": x_scale.name() },
            "y": { "column": columns[1], "label": law.metric, "scale": y_scale.name(), "lim": limits },
        }),
        figure,
    })
}

fn middle(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
