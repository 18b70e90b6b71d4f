//! Samples or a metric against one axis: a line for each colour, with its intervals and single seeds.

use std::collections::{BTreeSet, HashMap};

use latentsweep_common::Formula;
use latentsweep_plot::{Colour, Figure};
use latentsweep_statistics::{CellFindings, Crossing, Shortfall};

use super::axes::{CellAxis, Direction, Stop, describe};
use super::caption::{Caption, seed_count};
use super::chart::{Chart, columns};
use super::reading::{Reading, Statistic};
use super::thinning::spread;
use super::trend_marks::{self, Line, Trend};
use super::value_axis::ValueAxis;
use super::view::{Panel, View, grouped};
use super::{shortfalls, size_needed};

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
            None => CellAxis::of_names(String::new(), [view.found.sweep.name().to_owned()]),
        };
        let target = view.target_accuracy.filter(|_| statistic == size_needed::STATISTIC);
        let marks_sizes = target.is_some()
            && view.formula().is_none()
            && x.is_some_and(|x| x.is_numeric && x.parameter.name() == "train_size");
        let line = |(cells, seed): (Vec<&CellFindings>, Option<usize>)| {
            let first = view.written(cells[0]);
            // A trainer that does not read the axis has one cell, which stands for all its values.
            let along = x.filter(|x| x.matters_to(&first.cell));
            let by_index: HashMap<_, _> =
                cells.iter().map(|&cell| (along.map(|x| x.axis.index_at(cell.position)), cell)).collect();
            let point = |stop: &Stop| {
                let cell = by_index.get(&along.map(|_| stop.index))?;
                let stop = match view.formula() {
                    Some(formula) => Stop::at_number(view.found.value_of(formula, cell)?),
                    None => stop.clone(),
                };
                let reading = view.read(cell, statistic);
                Some((stop, if let Some(seed) = seed { reading.of_one_seed(seed)? } else { reading }))
            };
            let mut points: Vec<_> = axis.stops.iter().filter_map(point).collect();
            points.sort_by(|one, other| one.0.at.total_cmp(&other.0.at));
            let crossing = marks_sizes
                .then(|| size_needed::of_line(view, &cells))
                .flatten()
                .map(|needed| needed.crossing);
            Line {
                label: match seed {
                    Some(index) => format!("seed {}", view.found.sweep.seed(index as u64)),
                    None => describe(&first, coloured.iter().copied()),
                },
                points,
                size_needed: if let Some(Crossing::Interpolated(size)) = crossing {
                    Some(size)
                } else {
                    None
                },
            }
        };
        let groups: Vec<_> = if view.choices.is_by_seed() {
            let seeds = panel.cells.iter().map(|cell| cell.trials.len()).max().unwrap_or(0);
            (0..seeds).map(|seed| (panel.cells.clone(), Some(seed))).collect()
        } else {
            grouped(panel.cells.iter().copied(), x.as_slice())
                .into_iter()
                .map(|cells| (cells, None))
                .collect()
        };
        let line_count = groups.len();
        let lines: Vec<_> = spread(groups, Colour::COUNT).into_iter().map(line).collect();
        let seeds_shown = MAX_SEEDS / lines.iter().map(|line| line.points.len()).sum::<usize>().max(1);
        let computed = view.formula().and_then(|formula| {
            let numbers = lines.iter().flat_map(|line| &line.points).map(|(stop, _)| stop.at);
            CellAxis::of_numbers(formula.text().to_owned(), numbers, view.choices.x_scale)
        });
        let axis = computed.unwrap_or(axis);
        let baseline =
            size_needed::shared_baseline(view, &panel.cells).filter(|_| statistic == size_needed::STATISTIC);
        let trend =
            Trend { lines, x: axis, seeds_shown, is_scatter: false, ring: "partial", target, baseline };
        Self { panel, x, statistic, line_count, trend }
    }

    fn chart(&self, view: &View, y: &ValueAxis) -> Chart {
        let Self { panel, x, statistic, trend, .. } = self;
        let mut figure = Figure::new(trend.x.axis(), y.axis());
        figure.title.clone_from(&panel.title);
        trend_marks::add(trend, &mut figure);

        let x_name = view.formula().map_or(x.map_or("sweep", |x| x.parameter.name()), Formula::text);
        let companions =
            x.iter().filter(|_| view.formula().is_none()).flat_map(|x| x.companions()).map(|key| key.name());
        let columns = columns([x_name, statistic.quantity()].into_iter().chain(companions));
        let by = x.map(|_| format!("by {x_name}")).unwrap_or_default();
        Chart {
            name: format!("{} {by} {}", statistic.quantity(), panel.name),
            caption: self.caption(view).into(),
            csv: trend.csv(&columns),
            recipe: trend.recipe(&figure, y, &columns),
            figure,
        }
    }

    fn caption(&self, view: &View) -> Caption {
        let Self { panel, x, statistic, trend, line_count } = self;
        let against = view.formula().map(Formula::to_string).or(x.map(Direction::symbol));
        let mut caption = Caption::new(view, *statistic, against, &panel.settings);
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
            _ => "Small marks are single seeds, and large ones are medians. Only a triangle's height, the samples used, is a number.",
        }));
        caption.progress(trend.readings());
        caption.thinned(trend.lines.len(), *line_count, "lines");
        caption.thinned(
            trend.x.stops.len(),
            x.filter(|_| view.formula().is_none()).map_or(1, |x| x.stops.len()),
            "values",
        );
        caption.add(panel.note.as_deref());
        caption
    }
}
