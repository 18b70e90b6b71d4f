//! Samples or accuracy against one axis: a line for each colour, with its intervals and single seeds.

use std::collections::HashMap;

use latentsweep_plot::{Axis, Colour, Figure, Mark};
use latentsweep_statistics::CellFindings;
use serde_json::json;

use super::axes::{Direction, Stop, axis_of, describe, spread};
use super::caption::{Caption, seed_count};
use super::choices::Scale;
use super::reading::{Reading, Statistic, real};
use super::view::{Panel, View, grouped};
use super::{Chart, trend_marks};
use crate::spreadsheet::as_text;

const MAX_STOPS: usize = 500;
/// Beyond this many in a figure, single seeds hide the lines.
const MAX_SEEDS: usize = 1500;

pub(super) struct Line {
    pub(super) label: String,
    pub(super) points: Vec<(Stop, Reading)>,
}

pub(super) struct Trend {
    pub(super) lines: Vec<Line>,
    pub(super) statistic: Statistic,
    /// `None` for names.
    pub(super) x_scale: Option<Scale>,
    pub(super) x_range: [f64; 2],
    pub(super) seeds_shown: usize,
}

/// With no `x`, the sweep has one cell.
pub(super) fn charts(view: &View, x: Option<&Direction>) -> Vec<Chart> {
    let coloured = view.coloured(x);
    let shown: Vec<_> = coloured.iter().copied().chain(x).collect();
    view.panels(&shown).iter().map(|panel| chart(view, panel, x, &coloured)).collect()
}

fn chart(view: &View, panel: &Panel, x: Option<&Direction>, coloured: &[&Direction]) -> Chart {
    let name = view.found.sweep.name();
    let only = Stop { index: 0, at: 0.0, label: name.to_owned(), plain: name.to_owned() };
    let stops =
        x.map_or(vec![only], |x| spread(x.stops.iter().collect(), MAX_STOPS).into_iter().cloned().collect());
    let (statistic, why) = view.statistic(&panel.cells);
    let groups = grouped(panel.cells.iter().copied(), x.as_slice());
    let line_count = groups.len();
    let line = |cells: Vec<&CellFindings>| {
        let first = view.cell(cells[0]);
        // A trainer that does not read the axis has one cell, which stands for all its values.
        let along = x.filter(|x| x.matters_to(&first));
        let by_index: HashMap<_, _> =
            cells.iter().map(|&cell| (along.map(|x| x.axis.index_at(cell.position)), cell)).collect();
        let point = |stop: &Stop| {
            let cell = by_index.get(&along.map(|_| stop.index))?;
            Some((stop.clone(), Reading::of(&view.found.sweep, cell, statistic)))
        };
        Line {
            label: describe(&first, coloured.iter().copied()),
            points: stops.iter().filter_map(point).collect(),
        }
    };
    let lines: Vec<_> = spread(groups, Colour::COUNT).into_iter().map(line).collect();
    let seeds_shown = MAX_SEEDS / lines.iter().map(|line| line.points.len()).sum::<usize>().max(1);
    let x_scale = x.and_then(|x| x.scale(view.choices.x_scale));
    let x_range = [stops[0].at, stops[stops.len() - 1].at];
    let trend = Trend { lines, statistic, x_scale, x_range, seeds_shown };

    let x_title = x.map(|x| x.title(view.is_real_data)).unwrap_or_default();
    let y_scale = view.choices.y_scale.unwrap_or_else(|| trend.y_scale());
    let target = view.target_accuracy.filter(|_| view.is_real_data);
    let mut figure = Figure::new(axis_of(x_title.clone(), trend.x_scale, &stops), trend.y_axis(y_scale));
    figure.title.clone_from(&panel.title);
    trend_marks::add(&trend, &mut figure);
    if let Some(y) = target {
        figure.add_series("target", [Mark::Horizontal { y, colour: Colour::GREY }]);
    }

    let mut caption = Caption::new(statistic, x.map(Direction::symbol), &panel.settings);
    trend.explain(&mut caption, why);
    caption.thinned(trend.lines.len(), line_count, "lines");
    caption.thinned(stops.len(), x.map_or(1, |x| x.stops.len()), "values");
    caption.add(panel.note.as_deref());
    let x_name = x.map_or("sweep", |x| x.parameter.name());
    Chart {
        name: statistic.quantity().to_owned() + &x.map(|_| format!("-by-{x_name}")).unwrap_or_default(),
        caption: caption.into(),
        csv: trend.csv(x_name),
        recipe: json!({
            "kind": "trend", "title": panel.title, "target": target,
            "x": { "column": x_name, "label": x_title, "scale": trend.x_scale.map(Scale::name) },
            "y": { "column": statistic.quantity(), "label": statistic.title(), "scale": y_scale.name() },
        }),
        figure,
    }
}

impl Trend {
    pub(super) fn readings(&self) -> impl Iterator<Item = &Reading> + Clone {
        self.lines.iter().flat_map(|line| &line.points).map(|(_, reading)| reading)
    }

    /// The seeds that are drawn, each with its height and whether it got there. A diverged accuracy has none.
    pub(super) fn seeds<'a>(&self, reading: &'a Reading) -> impl Iterator<Item = (u64, f64, bool)> + use<'a> {
        let ceiling = (self.statistic != Statistic::Accuracy).then_some(reading.budget);
        let placed =
            move |&(seed, value): &(u64, Option<f64>)| Some((seed, value.or(ceiling)?, value.is_some()));
        reading.seeds.iter().take(self.seeds_shown).filter_map(placed)
    }

    /// The lowest and highest of the seeds and estimates.
    fn range(&self) -> [f64; 2] {
        let heights = self.readings().flat_map(|reading| {
            let estimate = if reading.is_beyond_budget() { reading.budget } else { reading.value() };
            self.seeds(reading).map(|(_, height, _)| height).chain([estimate])
        });
        heights.fold([f64::INFINITY, 0.0], |[low, high], height| [low.min(height), high.max(height)])
    }

    fn y_scale(&self) -> Scale {
        let [low, high] = self.range();
        if self.statistic != Statistic::Accuracy && high > 8.0 * low { Scale::Log } else { Scale::Linear }
    }

    /// The wide interval of two seeds may run off the figure, and must not flatten the rest.
    fn y_axis(&self, scale: Scale) -> Axis {
        let axis = scale.axis(self.statistic.title().to_owned());
        let [low, high] = self.range();
        let ends = self.readings().flat_map(Reading::interval).filter(|end| end.is_finite());
        let [bottom, top] = ends.fold([low, high], |[bottom, top], end| [bottom.min(end), top.max(end)]);
        match scale {
            _ if self.statistic == Statistic::Accuracy || low > high => axis,
            // From zero, so that a flat line looks flat.
            Scale::Linear => axis.between(0.0, 1.08 * top.min(1.5 * high)),
            Scale::Log => {
                let margin = libm::pow(high / low, 0.05).max(1.1);
                axis.between(bottom.max(low / 2.0) / margin, top.min(2.0 * high) * margin)
            }
        }
    }

    fn explain(&self, caption: &mut Caption, why: Option<&str>) {
        let shape = if self.x_scale.is_some() { "Bands" } else { "Bars" };
        caption.intervals(shape, self.statistic, self.readings());
        let most = self.readings().map(|reading| reading.seeds.len()).max().unwrap_or(0);
        caption.add(match self.seeds_shown {
            _ if most == 0 => None,
            0 => Some("There are too many cells to draw their single seeds.".to_owned()),
            shown if shown < most => Some(format!("Dots are the first {} of each cell.", seed_count(shown))),
            _ => Some("Dots are single seeds.".to_owned()),
        });
        caption.add(why);
        let has_misses = self.readings().any(|reading| self.seeds(reading).any(|(_, _, reached)| !reached));
        if has_misses || self.readings().any(Reading::is_beyond_budget) {
            caption.add(Some(
                "Open triangles stand at the budget: small ones for seeds that ran out of it or diverged, \
                 and large ones for medians that lie beyond it.",
            ));
        }
        caption.progress(self.readings());
    }

    fn csv(&self, x_name: &str) -> String {
        let mut header = vec!["series".to_owned(), x_name.to_owned(), "seed".to_owned()];
        header.extend(Reading::header(self.statistic));
        let mut rows = Vec::new();
        for Line { label, points } in &self.lines {
            for (stop, reading) in points {
                let x = if self.x_scale.is_some() { stop.plain.clone() } else { as_text(&stop.plain) };
                let start = |seed: String| vec![as_text(label), x.clone(), seed];
                rows.push([start(String::new()), reading.columns(self.statistic)].concat());
                for (seed, height, reached) in self.seeds(reading) {
                    let kind = if reached { "seed" } else { "seed_not_reached" };
                    let mut row = [start(seed.to_string()), vec![kind.to_owned(), real(height)]].concat();
                    row.resize(header.len(), String::new());
                    rows.push(row);
                }
            }
        }
        super::csv(header, rows)
    }
}
