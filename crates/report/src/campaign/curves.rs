//! Learning curves of a few cells along one axis: of the loss, with its threshold and floor, and of each metric.

use std::collections::BTreeMap;

use itertools::Itertools;
use latentsweep_common::{Key, LOSS, Trial, TrialStatus};
use latentsweep_plot::{Axis, Colour, Figure, LineStyle, Mark, Scale};
use latentsweep_statistics::{BayesLosses, CellFindings, Curves, four_digits, range};
use serde_json::json;

use super::axes::{Direction, describe};
use super::caption::Caption;
use super::chart::Chart;
use super::reading::if_finite;
use super::thinning::spread;
use super::view::{Panel, View};
use crate::rows::{self, Field};

/// The curves of each reported metric, and under `None` those of the loss.
pub type MetricCurves = BTreeMap<Option<&'static str>, Curves>;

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

pub(super) fn wanted(view: &View) -> Vec<(Option<&'static str>, Key)> {
    let keys = choose(view).into_iter().flat_map(|(_, trials)| trials).map(|(_, trial)| trial.key());
    keys.cartesian_product(metrics(view)).map(|(key, metric)| (metric, key)).collect()
}

pub(super) fn charts(view: &View, stored: &MetricCurves) -> Vec<Chart> {
    let Some((panel, trials)) = choose(view) else { return Vec::new() };
    metrics(view)
        .into_iter()
        .filter_map(|metric| chart(view, &panel, &trials, metric, stored.get(&metric)?))
        .collect()
}

/// Only a user's program reports metrics as it goes.
fn metrics(view: &View) -> Vec<Option<&'static str>> {
    let has_loss = view.choices.metric.as_deref().is_none_or(|metric| metric == LOSS);
    let has_reports = view.found.sweep.commands().next().is_some();
    let reported = view.metrics.iter().filter(|&&metric| has_reports && metric != LOSS);
    has_loss.then_some(None).into_iter().chain(reported.copied().map(Some)).collect()
}

/// The first line of cells that has curves, and the label and trial of some of its cells.
/// They share the first seed that failed in none of them.
fn choose<'a>(view: &View<'a>) -> Option<(Panel<'a>, Vec<(String, Trial)>)> {
    let x = view.horizontals()[0];
    view.panels(x.as_slice()).into_iter().find_map(|panel| {
        let mut cells =
            spread(panel.cells.iter().copied().filter(|cell| cell.usable().next().is_some()), MAX_CURVES);
        if let Some(Direction { stops, axis, .. }) = x {
            cells
                .sort_by_key(|cell| stops.iter().position(|stop| stop.index == axis.index_at(cell.position)));
        }
        let is_sound =
            |&index: &usize| cells.iter().all(|cell| cell.trials.get(index) != Some(&TrialStatus::Failed));
        let seed = view.found.sweep.seed(cells.first()?.usable().find_or_first(is_sound)? as u64);
        let trial =
            |cell: &CellFindings| (describe(&view.written(cell), x), Trial { cell: view.cell(cell), seed });
        Some((panel, cells.into_iter().map(trial).collect()))
    })
}

fn chart(
    view: &View,
    panel: &Panel,
    trials: &[(String, Trial)],
    metric: Option<&str>,
    stored: &Curves,
) -> Option<Chart> {
    let mut bayes_losses = BayesLosses::default();
    let curve = |(label, trial @ Trial { cell, .. }): &(String, Trial)| {
        // The store may hold a longer run, from a campaign with a larger budget.
        let is_within = |samples: u64| !cell.trainer.takes("max_samples") || samples <= cell.max_samples;
        let points = stored.get(&trial.key())?.iter().filter(|point| is_within(point.samples));
        Some(Curve {
            label: label.clone(),
            points: points.map(|point| [point.samples as f64, f64::from(point.loss)]).collect(),
            threshold: (metric.is_none() && cell.has_threshold()).then_some(cell.threshold),
            bayes_loss: bayes_losses.of(cell),
        })
    };
    // A metric that was given only once, at the end, has no curve to see.
    let fewest = if metric.is_some() { 2 } else { 1 };
    let curves = trials.iter().filter_map(curve).filter(|curve| curve.points.len() >= fewest).collect_vec();
    let [shortest, longest] = range(curves.iter().filter_map(|curve| Some(curve.points.last()?[0])))?;
    let is_log = longest > 8.0 * shortest;
    let x_title =
        view.nouns.map_or("Samples used".to_owned(), |nouns| format!("Training {}s seen", nouns.example));
    let x = Axis::new(Scale::log_if(is_log), x_title)
        .between(if is_log { shortest / 30.0 } else { 0.0 }, 1.03 * longest);
    let cells = || trials.iter().map(|(_, trial)| &trial.cell);
    let loss_title =
        cells().map(|cell| cell.curve_title()).all_equal_value().unwrap_or("Each trainer's loss");
    let (scale, [bottom, top]) = loss_axis(&curves, metric.is_some());
    let mut figure = Figure::new(x, Axis::new(scale, metric.unwrap_or(loss_title)).between(bottom, top));
    figure.title.clone_from(&panel.title);
    draw(&curves, bottom, &mut figure);

    let of_metric = metric.map(|metric| format!(" of {metric}")).unwrap_or_default();
    let subject = format!("Learning curves{of_metric} for seed {}", trials[0].1.seed);
    let mut caption = Caption::about(&subject, &panel.settings);
    caption.add(cells().all(|cell| cell.trainer.takes("test_size") && cell.fixed_samples.is_none()).then_some(
        "Each batch is new, so its loss estimates the test loss; a threshold applies to the loss on a test set.",
    ));
    caption.add(bayes_sentence(&curves, bottom));
    let by = view.horizontals()[0].map(|x| format!(" by {} {}", x.parameter.name(), panel.name));
    let name = format!("curves{of_metric}{}", by.unwrap_or_default());
    let column = rows::unused_name(metric.unwrap_or(LOSS), |name| OTHER_COLUMNS.contains(&name));
    let (csv, columns) = (csv(&curves, &column), ["samples".to_owned(), column]);
    Some(Chart::new(name, caption, figure, (csv, &columns), json!({ "kind": "curves" })))
}

/// It is logarithmic for losses, unless they go below zero or never above it, as those of a user's program can.
fn loss_axis(curves: &[Curve], is_metric: bool) -> (Scale, [f64; 2]) {
    let losses = || curves.iter().flat_map(|curve| &curve.points).map(|point| point[1]);
    let thresholds = || curves.iter().filter_map(|curve| curve.threshold);
    if let Some([low, high]) = range(losses().chain(thresholds()))
        && (is_metric || low < 0.0 || high == 0.0)
    {
        let margin = if low < high { 0.05 * (high - low) } else { 1.0 };
        return (Scale::Linear, [low - margin, high + margin]);
    }
    let low = losses().filter(|&loss| loss > 0.0).chain(thresholds()).fold(f64::INFINITY, f64::min);
    let floors = curves.iter().filter_map(|curve| curve.bayes_loss).filter(|&loss| loss >= low / DEPTH);
    let start = curves.iter().map(|curve| curve.points[0][1]).fold(0.0, f64::max);
    let high = losses().fold(0.0, f64::max).min(HEIGHT * start);
    (Scale::Log, [floors.fold(low, f64::min) / 1.5, thresholds().fold(high, f64::max) * 1.3])
}

fn draw(curves: &[Curve], bottom: f64, figure: &mut Figure) {
    let mut floors = Vec::new();
    for (colour, curve) in (0..).map(Colour::series).zip(curves) {
        figure.add(
            &curve.label,
            [Mark::Line { points: curve.points.clone(), colour, style: LineStyle::Solid }],
        );
        floors.extend(
            curve
                .bayes_loss
                .filter(|&loss| loss > bottom)
                .map(|y| Mark::level(y, colour, LineStyle::Reference)),
        );
    }
    let thresholds = curves.iter().filter_map(|curve| curve.threshold).dedup().collect_vec();
    if !thresholds.is_empty() {
        figure
            .add("threshold", thresholds.into_iter().map(|y| Mark::level(y, Colour::INK, LineStyle::Dashed)));
    }
    if !floors.is_empty() {
        figure.add("Bayes loss", [Mark::level(f64::NAN, Colour::GREY, LineStyle::Reference)]);
        figure.add("", floors);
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
