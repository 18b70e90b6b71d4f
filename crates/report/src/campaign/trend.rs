//! Samples or a metric against one axis: a line for each colour, with its intervals and single seeds.

use std::collections::{BTreeSet, HashMap};

use latentsweep_plot::{Colour, Figure};
use latentsweep_statistics::{CellFindings, Crossing, Shortfall};
use serde_json::json;

use super::axes::{CellAxis, Direction, Stop, describe};
use super::caption::{Caption, seed_count};
use super::chart::{Chart, columns};
use super::reading::{Reading, Statistic, if_finite};
use super::thinning::spread;
use super::trend_marks::{self, Line, Trend};
use super::value_axis::ValueAxis;
use super::view::{Panel, View, grouped};
use super::{shortfalls, size_needed};
use crate::rows::{Field, csv};

/// The most figures of one statistic.
const MAX_CHARTS: usize = 24;
const MAX_STOPS: usize = 500;
/// Beyond this many in a figure, single seeds hide the lines.
const MAX_SEEDS: usize = 1500;

/// A figure that waits for the axis which it shares with its siblings.
struct Draft<'a> {
    panel: Panel<'a>,
    /// `None` if the sweep has one cell.
    x: Option<&'a Direction>,
    statistic: Statistic,
    /// How many lines the panel has, drawn or not.
    line_count: usize,
    trend: Trend,
}

pub(super) fn charts(view: &View, statistic: Statistic) -> Vec<Chart> {
    let drafts = view.horizontals().into_iter().flat_map(|x| {
        let coloured = view.coloured(x);
        let shown: Vec<_> = coloured.iter().copied().chain(x).collect();
        view.panels(&shown).into_iter().map(move |panel| Draft::new(view, panel, x, &coloured, statistic))
    });
    let drafts: Vec<_> = drafts.take(MAX_CHARTS).collect();
    let trends = || drafts.iter().map(|draft| &draft.trend);
    let ends = trends().flat_map(Trend::readings).flat_map(Reading::interval);
    let y = ValueAxis::of_heights(view, statistic, trends().flat_map(Trend::heights), ends);
    drafts.iter().map(|draft| draft.chart(view, &y)).collect()
}

impl<'a> Draft<'a> {
    fn new(
        view: &View,
        panel: Panel<'a>,
        x: Option<&'a Direction>,
        coloured: &[&Direction],
        statistic: Statistic,
    ) -> Self {
        let axis = match x {
            Some(x) => CellAxis::along(x, view.nouns, x.scale(view.choices.x_scale), MAX_STOPS),
            None => CellAxis::named(view.found.sweep.name()),
        };
        let target = view.target_accuracy.filter(|_| statistic == size_needed::STATISTIC);
        let marks_sizes =
            target.is_some() && x.is_some_and(|x| x.is_numeric && x.parameter.name() == "train_size");
        let line = |cells: Vec<&CellFindings>| {
            let first = view.cell(cells[0]);
            // A trainer that does not read the axis has one cell, which stands for all its values.
            let along = x.filter(|x| x.matters_to(&first));
            let by_index: HashMap<_, _> =
                cells.iter().map(|&cell| (along.map(|x| x.axis.index_at(cell.position)), cell)).collect();
            let point = |stop: &Stop| {
                Some((stop.clone(), view.read(by_index.get(&along.map(|_| stop.index))?, statistic)))
            };
            let crossing = marks_sizes
                .then(|| size_needed::of_line(view, &cells))
                .flatten()
                .map(|needed| needed.crossing);
            Line {
                label: describe(&first, coloured.iter().copied()),
                points: axis.stops.iter().filter_map(point).collect(),
                size_needed: if let Some(Crossing::Interpolated(size)) = crossing {
                    Some(size)
                } else {
                    None
                },
            }
        };
        let groups = grouped(panel.cells.iter().copied(), x.as_slice());
        let line_count = groups.len();
        let lines: Vec<_> = spread(groups, Colour::COUNT).into_iter().map(line).collect();
        let seeds_shown = MAX_SEEDS / lines.iter().map(|line| line.points.len()).sum::<usize>().max(1);
        Self { panel, x, statistic, line_count, trend: Trend { lines, x: axis, seeds_shown, target } }
    }

    fn chart(&self, view: &View, y: &ValueAxis) -> Chart {
        let Self { panel, x, statistic, trend, .. } = self;
        let mut figure = Figure::new(trend.x.axis(), y.axis());
        figure.title.clone_from(&panel.title);
        trend_marks::add(trend, &mut figure);

        let x_name = x.map_or("sweep", |x| x.parameter.name());
        let companions = x.iter().flat_map(|x| x.companions()).map(|key| key.name());
        let columns = columns([x_name, statistic.quantity()].into_iter().chain(companions));
        let sizes: Vec<_> = trend.lines.iter().map(|line| line.size_needed).collect();
        let by = x.map(|_| format!("by {x_name}")).unwrap_or_default();
        Chart {
            name: format!("{} {by} {}", statistic.quantity(), panel.name),
            caption: self.caption(view).into(),
            csv: self.csv(&columns),
            recipe: json!({
                "kind": "trend", "title": panel.title, "target": trend.target, "sizes_needed": sizes,
                "x": trend.x.recipe(&columns[0]), "y": y.recipe(&columns[1]),
            }),
            figure,
        }
    }

    fn caption(&self, view: &View) -> Caption {
        let Self { panel, x, statistic, trend, line_count } = self;
        let mut caption = Caption::new(view, *statistic, x.map(Direction::symbol), &panel.settings);
        caption.intervals(
            if trend.x.scale.is_some() { "Bands" } else { "Bars" },
            *statistic,
            trend.readings(),
        );
        let most = trend.readings().map(|reading| reading.seeds.len()).max().unwrap_or(0);
        caption.add(match trend.seeds_shown {
            _ if most == 0 => None,
            0 => Some("There are too many cells to draw their single seeds.".to_owned()),
            shown if shown < most => Some(format!("Dots are the first {} of each cell.", seed_count(shown))),
            _ => Some("Dots are single seeds.".to_owned()),
        });
        let has_sizes = trend.lines.iter().any(|line| line.size_needed.is_some());
        caption.add(has_sizes.then_some("An upright line marks the training size that reaches the target."));
        caption.add(view.why_medians());
        let marked: BTreeSet<Shortfall> = trend.shortfalls();
        marked.iter().for_each(|&shortfall| caption.add(Some(shortfalls::meaning(shortfall))));
        caption.add((!marked.is_empty()).then_some(match statistic {
            Statistic::Metric(_) => "Such a cell has no mean, and is marked on the bottom edge.",
            _ => "Small marks are single seeds, and large ones are medians. Only a triangle's height, the budget, is a number.",
        }));
        caption.progress(trend.readings());
        caption.thinned(trend.lines.len(), *line_count, "lines");
        caption.thinned(trend.x.stops.len(), x.map_or(1, |x| x.stops.len()), "values");
        caption.add(panel.note.as_deref());
        caption
    }

    /// `columns` names the axis, the quantity, and then the keys that are zipped with the axis.
    fn csv(&self, columns: &[String]) -> String {
        let header = ["series", &columns[0], "seed"].into_iter().chain(Reading::header(&columns[1]));
        let mut rows = Vec::new();
        for Line { label, points, .. } in &self.trend.lines {
            for (stop, reading) in points {
                let mut add = |seed: Field, fields: [Field; 6]| {
                    rows.push(
                        [
                            &[Field::Text(label.clone()), stop.field.clone(), seed][..],
                            &fields,
                            &stop.companions,
                        ]
                        .concat(),
                    );
                };
                add(Field::Withheld, reading.fields());
                for &(seed, value) in self.trend.seeds(reading) {
                    let mut fields = [const { Field::Withheld }; 6];
                    fields[0] = Field::Text(match value {
                        Ok(_) => "seed".to_owned(),
                        Err(Shortfall::Budget) => "seed_not_reached".to_owned(),
                        Err(shortfall) => format!("seed_{}", shortfall.name()),
                    });
                    fields[1] = if_finite(value.unwrap_or_else(|shortfall| reading.height_of(shortfall)));
                    add(Field::Seed(seed), fields);
                }
            }
        }
        csv(header.chain(columns[2..].iter().map(String::as_str)), rows)
    }
}
