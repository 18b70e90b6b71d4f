//! A fitted law against each of its variables: the cells, the law, and its band to ten times beyond them.

use itertools::Itertools;
use latentsweep_plot::{Axis, Colour, Figure, LineStyle, Mark, Marker, Scale};
use latentsweep_statistics::{Law, four_digits, range};
use serde_json::json;

use super::caption::Caption;
use super::chart::{Chart, columns};
use super::choices::Choices;
use super::reading::if_finite;
use crate::rows::{Field, csv};

const STEPS: u32 = 60;
const REACH: f64 = 10.0;

pub(super) fn charts(law: &Law, choices: &Choices) -> Vec<Chart> {
    (0..law.model.variables.len()).filter_map(|variable| chart(law, variable, choices)).collect()
}

/// `None` if the variable has one value, or the law has no fit.
fn chart(law: &Law, variable: usize, choices: &Choices) -> Option<Chart> {
    let (variables, formula) = (&law.model.variables, law.model.formula.text());
    let [least, most] = Some(law.data.range(variable)).filter(|[least, most]| least < most)?;
    let sorted = |index: usize| law.cells().map(|(place, _)| place[index]).sorted_by(f64::total_cmp);
    let middle =
        (0..variables.len()).filter_map(|index| sorted(index).nth(law.cells().len() / 2)).collect_vec();
    let place = |x: f64| [&middle[..variable], &[x], &middle[variable + 1..]].concat();
    // Each cell moves along the law to the middle of the other variables, and keeps its residual.
    let moved = |(own, value): (&[f64], f64)| {
        Some([own[variable], value * law.at(&place(own[variable]))? / law.at(own)?])
    };
    let cells: Vec<[f64; 2]> = law.cells().map(moved).collect::<Option<_>>()?;

    let x_scale = if least > 0.0 { choices.x_scale.unwrap_or(Scale::Log) } else { Scale::Linear };
    let step = |share: f64| {
        let x = match x_scale {
            Scale::Log => least * libm::pow(REACH * most / least, share),
            Scale::Linear => least + 2.0 * share * (most - least),
        };
        let [low, high] = law.interval_at(&place(x)).unwrap_or([f64::NAN; 2]);
        Some([x, law.at(&place(x))?, low, high])
    };
    let line = (0..=STEPS).filter_map(|index| step(f64::from(index) / f64::from(STEPS))).collect_vec();
    let curve = line.iter().map(|at| [at[0], at[1]]).collect_vec();
    let [low, high] = range(cells.iter().chain(&curve).map(|point| point[1]).filter(|&value| value > 0.0))?;
    // A wide band may run off the figure, and must not flatten the cells.
    let margin = libm::pow(high / low, 0.12);
    let y = Axis::new(choices.y_scale.unwrap_or(Scale::log_if(high > 4.0 * low)), &law.metric);

    let (name, colour, bottom) = (&variables[variable], Colour::series(1), low / margin);
    let has_band = line.iter().any(|at| !at[2].is_nan());
    let mut figure = Figure::new(Axis::new(x_scale, name), y.between(bottom, high * margin.sqrt()));
    figure.title = Some(law.place.clone()).filter(|place| !place.is_empty());
    let intervals = line.iter().map(|&[x, _, low, high]| [x, low.max(bottom), high]).collect();
    figure.add("", [Mark::Band { intervals, colour }]);
    let size = if cells.len() > 60 { 0.5 } else { 1.0 };
    figure.add("cells", [Mark::points(cells.clone(), Colour::series(0), Marker::Circle, size)]);
    let style = if has_band { LineStyle::Solid } else { LineStyle::Dashed };
    figure.add(formula, [Mark::Line { points: curve, colour, style }]);

    let others = variables.iter().zip(&middle).filter(|(other, _)| *other != name);
    let others = others.map(|(other, &value)| format!("{other} = {}", four_digits(value))).join(", ");
    let (mut caption, seeds) =
        (Caption::about(&format!("The law of {} against {name}", law.metric), &others), law.data.seeds());
    caption.add((seeds > 1).then(|| format!("Points are geometric means of {seeds} seeds.")));
    let moved = "Each cell is moved along the law to those values, and keeps its distance from it.";
    caption.add((!others.is_empty()).then_some(moved));
    caption.add([match has_band {
        true => "The band is the law's 95% interval, which holds beyond the cells only if the form does.",
        false => "The line is the best fit. It has no band, since its form is rejected or not determined.",
    }]);

    let columns = columns([name.as_str(), law.metric.as_str()]);
    let row = |kind: &str, numbers: [f64; 4]| {
        [&[Field::Text(kind.to_owned())][..], &numbers.map(if_finite)].concat()
    };
    let rows = cells.iter().map(|&[x, y]| row("cell", [x, y, f64::NAN, f64::NAN]));
    let csv = csv(
        ["kind", &columns[0], &columns[1], "lo", "hi"],
        rows.chain(line.iter().map(|&at| row("law", at))),
    );
    let (name, recipe) =
        (format!("{} by {name} {}", law.metric, law.place), json!({ "kind": "law", "formula": formula }));
    Some(Chart::new(name, caption, figure, (csv, &columns), recipe))
}
