//! Learning curves of a few cells along one axis, with the threshold and the least possible loss.

use latentsweep_common::{Key, Trial, Written};
use latentsweep_plot::{Colour, Figure, Mark};
use latentsweep_statistics::{BayesLosses, CellFindings, Curves, four_digits};
use serde_json::json;

use super::axes::{Direction, describe};
use super::caption::Caption;
use super::chart::Chart;
use super::choices::Scale;
use super::reading::if_finite;
use super::thinning::spread;
use super::value_axis::range;
use super::view::{Panel, View};
use crate::rows::{self, Field};

const MAX_CURVES: usize = 6;
const OTHER_COLUMNS: [&str; 4] = ["series", "samples", "threshold", "bayes_loss"];
/// A Bayes loss further below the threshold would squeeze the curves into a corner.
const DEPTH: f64 = 20.0;
/// A loss that blows up leaves the figure at this many times its start.
const HEIGHT: f64 = 100.0;

struct Curve {
    label: String,
    points: Vec<[f64; 2]>,
    threshold: Option<f64>,
    bayes_loss: Option<f64>,
}

pub(super) fn wanted(view: &View, x: Option<&Direction>) -> Vec<Key> {
    choose(view, x).into_iter().flat_map(|(_, trials)| trials).map(|(_, trial)| trial.key()).collect()
}

/// The first line along `x` that has curves, and the first seed of some of its cells.
fn choose<'a>(view: &View<'a>, x: Option<&Direction>) -> Option<(Panel<'a>, Vec<(Written<'a>, Trial)>)> {
    view.panels(x.as_slice()).into_iter().find_map(|panel| {
        let place = |cell: &&CellFindings| {
            let x = x?;
            x.stops.iter().position(|stop| stop.index == x.axis.index_at(cell.position))
        };
        let finished = panel.cells.iter().copied().filter(|cell| cell.trials[0].samples().is_some());
        let mut cells = spread(finished.collect(), MAX_CURVES);
        cells.sort_by_cached_key(place);
        let trial =
            |cell| (view.written(cell), Trial { cell: view.cell(cell), seed: view.found.sweep.seed(0) });
        let trials: Vec<_> = cells.into_iter().map(trial).collect();
        (!trials.is_empty()).then_some((panel, trials))
    })
}

pub(super) fn chart(view: &View, x: Option<&Direction>, stored: &Curves) -> Option<Chart> {
    let (panel, trials) = choose(view, x)?;
    let metric = view.choices.curve_metric();
    let mut bayes_losses = BayesLosses::default();
    let (cells, trials): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
    let curve = |(written, trial): (&Written, &Trial)| {
        // The store may hold a longer run, from a campaign with a larger budget.
        let has_budget = trial.cell.trainer.takes("max_samples");
        let is_within = |samples: u64| !has_budget || samples <= trial.cell.max_samples;
        let points = stored.get(&trial.key())?.iter().filter(|point| is_within(point.samples));
        Some(Curve {
            label: describe(written, x),
            points: points.map(|point| [point.samples as f64, f64::from(point.loss)]).collect(),
            threshold: (metric.is_none() && trial.cell.has_threshold()).then_some(trial.cell.threshold),
            bayes_loss: bayes_losses.of(&trial.cell),
        })
    };
    let curves: Vec<_> =
        cells.iter().zip(&trials).filter_map(curve).filter(|curve| !curve.points.is_empty()).collect();
    let ends = || curves.iter().filter_map(|curve| Some(curve.points.last()?[0]));
    let (shortest, longest) = (ends().reduce(f64::min)?, ends().reduce(f64::max)?);
    let scale = if longest > 8.0 * shortest { Scale::Log } else { Scale::Linear };
    let x_limits = [if scale == Scale::Log { shortest / 30.0 } else { 0.0 }, 1.03 * longest];
    let (y_scale, y_limits) = loss_axis(&curves, metric.is_some());
    let x_title =
        view.nouns.map_or("Samples used".to_owned(), |nouns| format!("Training {}s seen", nouns.example));
    let first = trials[0].cell.curve_title();
    let y_title = if trials.iter().all(|trial| trial.cell.curve_title() == first) {
        first
    } else {
        "Each trainer's loss"
    };
    let y_title = metric.unwrap_or(y_title);
    let column = rows::unused_name(metric.unwrap_or("loss"), |name| OTHER_COLUMNS.contains(&name));

    let x_axis = scale.axis(x_title.clone()).between(x_limits[0], x_limits[1]);
    let mut figure = Figure::new(x_axis, y_scale.axis(y_title.to_owned()).between(y_limits[0], y_limits[1]));
    figure.title.clone_from(&panel.title);
    draw(&curves, y_limits[0], &mut figure);
    let mut caption = Caption::about(&format!("Learning curves of seed {}", trials[0].seed), &panel.settings);
    caption.add(trials.iter().all(|trial| trial.cell.trainer.takes("test_size") && trial.cell.fixed_samples.is_none()).then_some(
        "Each batch is new, so its loss estimates the test loss; a trial ends by the loss on its test set.",
    ));
    caption.add(bayes_sentence(&curves, y_limits[0]));
    Some(Chart {
        name: x.map_or("curves".to_owned(), |x| format!("curves by {} {}", x.parameter.name(), panel.name)),
        caption: caption.into(),
        csv: csv(&curves, &column),
        recipe: json!({
            "kind": "curves", "title": panel.title,
            "x": { "column": "samples", "label": x_title, "scale": scale.name(), "lim": x_limits },
            "y": { "column": column, "label": y_title, "scale": y_scale.name(), "lim": y_limits },
        }),
        figure,
    })
}

/// It is logarithmic for losses, unless they go below zero or never above it, as those of a user's program can.
fn loss_axis(curves: &[Curve], is_metric: bool) -> (Scale, [f64; 2]) {
    let losses = || curves.iter().flat_map(|curve| &curve.points).map(|point| point[1]);
    match range(losses().chain(curves.iter().filter_map(|curve| curve.threshold))) {
        Some([low, high]) if is_metric || low < 0.0 || high == 0.0 => {
            let margin = if low < high { 0.05 * (high - low) } else { 1.0 };
            (Scale::Linear, [low - margin, high + margin])
        }
        _ => (Scale::Log, log_limits(curves)),
    }
}

fn log_limits(curves: &[Curve]) -> [f64; 2] {
    let losses =
        || curves.iter().flat_map(|curve| &curve.points).map(|point| point[1]).filter(|&loss| loss > 0.0);
    let thresholds = || curves.iter().filter_map(|curve| curve.threshold);
    let low = losses().chain(thresholds()).fold(f64::INFINITY, f64::min);
    let floors = curves.iter().filter_map(|curve| curve.bayes_loss).filter(|&loss| loss >= low / DEPTH);
    let start = curves.iter().map(|curve| curve.points[0][1]).fold(0.0, f64::max);
    let high = losses().fold(0.0, f64::max).min(HEIGHT * start);
    [floors.fold(low, f64::min) / 1.5, thresholds().fold(high, f64::max) * 1.3]
}

fn draw(curves: &[Curve], bottom: f64, figure: &mut Figure) {
    for (index, curve) in curves.iter().enumerate() {
        let line = Mark::Line { points: curve.points.clone(), colour: Colour::series(index), dashed: false };
        if curve.label.is_empty() { figure.add(line) } else { figure.add_series(&curve.label, [line]) }
    }
    let mut thresholds: Vec<_> = curves.iter().filter_map(|curve| curve.threshold).collect();
    thresholds.dedup();
    if !thresholds.is_empty() {
        let line = |y| Mark::Line {
            points: vec![[-f64::INFINITY, y], [f64::INFINITY, y]],
            colour: Colour::INK,
            dashed: true,
        };
        figure.add_series("threshold", thresholds.into_iter().map(line));
    }
    let floor = |(index, curve): (usize, &Curve)| {
        Some(Mark::Horizontal {
            y: curve.bayes_loss.filter(|&loss| loss > bottom)?,
            colour: Colour::series(index),
        })
    };
    let floors: Vec<_> = curves.iter().enumerate().filter_map(floor).collect();
    if !floors.is_empty() {
        figure.add_series("Bayes loss", [Mark::Horizontal { y: f64::NAN, colour: Colour::GREY }]);
        floors.into_iter().for_each(|mark| figure.add(mark));
    }
}

fn bayes_sentence(curves: &[Curve], bottom: f64) -> Option<String> {
    let losses = || curves.iter().filter_map(|curve| curve.bayes_loss);
    let hidden = losses().filter(|&loss| loss <= bottom).reduce(f64::max);
    let start = "The Bayes loss, which no learner can beat,";
    Some(match (losses().reduce(f64::max)? > bottom, hidden.map(four_digits)) {
        (true, None) => format!("{start} is drawn in each curve's colour."),
        (true, Some(_)) => {
            format!("{start} is drawn in each curve's colour unless it lies below the figure.")
        }
        (false, most) => format!("{start} lies below the figure, at {} or less.", most?),
    })
}

fn csv(curves: &[Curve], column: &str) -> String {
    let rows = curves.iter().flat_map(|curve| {
        let floors = [curve.threshold, curve.bayes_loss].map(|loss| if_finite(loss.unwrap_or(f64::NAN)));
        curve.points.iter().map(move |&[samples, loss]| {
            let point =
                [Field::Text(curve.label.clone()), Field::Count(samples as u64), Field::from(loss as f32)];
            [&point[..], &floors].concat()
        })
    });
    let [series, samples, threshold, bayes_loss] = OTHER_COLUMNS;
    rows::csv([series, samples, column, threshold, bayes_loss], rows)
}
