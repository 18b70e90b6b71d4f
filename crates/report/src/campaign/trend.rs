//! Samples or a metric against one axis: a line for each colour, with its intervals and single seeds.

use std::collections::HashMap;

use itertools::Itertools;
use latentsweep_common::{Formula, counted};
use latentsweep_plot::Colour;
use latentsweep_statistics::{CellFindings, Crossing};

use super::axes::{CellAxis, Direction, Stop, describe};
use super::caption::Caption;
use super::chart::{Chart, columns};
use super::reading::{Reading, Statistic};
use super::shortfalls::sign;
use super::thinning::spread;
use super::trend_marks::{Line, Trend};
use super::view::{Panel, View, grouped};
use super::{size_needed, value_axis};

/// The most figures of one statistic.
const MAX_CHARTS: usize = 24;
const MAX_STOPS: usize = 500;
/// Beyond this many in a figure, single seeds hide the lines.
const MAX_SEEDS: usize = 1500;

pub(super) fn charts(view: &View, statistic: Statistic) -> Vec<Chart> {
    let drafts = view.horizontals().into_iter().flat_map(|x| {
        let shown = view.coloured(x).into_iter().chain(x).collect_vec();
        view.panels(&shown).into_iter().map(move |panel| (trend(view, &panel, x, statistic), panel, x))
    });
    // The figures share their vertical axis, so all their points are read before any is drawn.
    let drafts = drafts.take(MAX_CHARTS).collect_vec();
    let trends = || drafts.iter().map(|((trend, _), ..)| trend);
    let ends = trends().flat_map(Trend::readings).flat_map(Reading::interval);
    let y = value_axis::of_heights(view, statistic, trends().flat_map(Trend::heights), ends);
    let chart = |((trend, caption), panel, x): ((Trend, _), Panel, Option<&Direction>)| {
        let x_name = view.formula.as_ref().map_or(x.map_or("sweep", |x| x.parameter.name()), Formula::text);
        let companions = x.filter(|_| view.formula.is_none()).into_iter().flat_map(Direction::companions);
        let columns =
            columns([x_name, statistic.quantity()].into_iter().chain(companions.map(|key| key.name())));
        let by = x.map(|_| format!("by {x_name}")).unwrap_or_default();
        trend.chart(
            format!("{} {by} {}", statistic.quantity(), panel.name),
            caption,
            panel.title,
            y.clone(),
            &columns,
        )
    };
    drafts.into_iter().map(chart).collect()
}

/// `x` is `None` if the sweep has one cell.
fn trend(view: &View, panel: &Panel, x: Option<&Direction>, statistic: Statistic) -> (Trend, Caption) {
    let (sweep, formula) = (&view.found.sweep, view.formula.as_ref());
    let along = match x {
        Some(x) => CellAxis::along(x, view.nouns, MAX_STOPS),
        None => CellAxis::of_names("", [sweep.name().to_owned()]),
    };
    let is_accuracy = statistic == size_needed::STATISTIC;
    let marks_sizes = is_accuracy
        && formula.is_none()
        && x.is_some_and(|x| x.is_numeric && x.parameter.name() == "train_size");
    let line = |(cells, seed): (Vec<&CellFindings>, Option<u64>)| {
        let first = view.written(cells[0]);
        // A trainer that does not read the axis has one cell, which stands for all its values.
        let read = x.filter(|x| x.matters_to(&first.cell));
        let by_index: HashMap<_, _> =
            cells.iter().map(|&cell| (read.map(|x| x.axis.index_at(cell.position)), cell)).collect();
        let point = |stop: &Stop| {
            let cell = by_index.get(&read.map(|_| stop.index))?;
            let stop = match formula {
                Some(formula) => Stop::at_number(view.found.value_of(formula, cell)?),
                None => stop.clone(),
            };
            let reading = view.read(cell, statistic);
            Some((stop, if let Some(seed) = seed { reading.of_one_seed(seed)? } else { reading }))
        };
        let size_needed = match marks_sizes.then(|| Some(size_needed::of_line(view, &cells)?.crossing)) {
            Some(Some(Crossing::Interpolated(size))) => Some(size),
            _ => None,
        };
        let label = seed.map_or_else(|| describe(&first, view.coloured(x)), |seed| format!("seed {seed}"));
        Line { size_needed, ..Line::new(label, along.stops.iter().filter_map(point)) }
    };
    let groups: Vec<_> = if view.choices.is_by_seed() {
        let seeds = panel.cells.iter().map(|cell| cell.trials.len() as u64).max().unwrap_or(0);
        (0..seeds).map(|index| (panel.cells.clone(), Some(sweep.seed(index)))).collect()
    } else {
        grouped(panel.cells.iter().copied(), x.as_slice()).into_iter().map(|cells| (cells, None)).collect()
    };
    let line_count = groups.len();
    let lines = spread(groups, Colour::COUNT).into_iter().map(line).collect_vec();
    let stops = lines.iter().flat_map(|line| &line.points).map(|(stop, _)| stop.clone());
    let seeds_shown = MAX_SEEDS / stops.clone().count().max(1);
    let numeric = match formula {
        Some(formula) => CellAxis::of_numbers(formula.text(), stops, view.choices.x_scale),
        None if x.is_some_and(|x| x.is_numeric) => {
            CellAxis::of_numbers(&along.axis.label, along.stops.iter().cloned(), view.choices.x_scale)
        }
        None => None,
    };
    let trend = Trend {
        seeds_shown,
        target: view.target_accuracy.filter(|_| is_accuracy),
        baseline: size_needed::shared_baseline(view, &panel.cells).filter(|_| is_accuracy),
        ..Trend::new(lines, numeric.unwrap_or(along))
    };

    let against = formula.map(Formula::to_string).or(x.map(Direction::symbol));
    let mut caption = Caption::new(view, statistic, against, &panel.settings);
    explain_marks(view, &trend, statistic, &mut caption);
    caption.thinned(trend.lines.len(), line_count, "lines");
    caption.thinned(
        trend.x.stops.len(),
        x.filter(|_| formula.is_none()).map_or(1, |x| x.stops.len()),
        "values",
    );
    caption.add(&panel.note);
    (trend, caption)
}

fn explain_marks(view: &View, trend: &Trend, statistic: Statistic, caption: &mut Caption) {
    let readings = trend.readings().collect_vec();
    caption.seeds("Points", Some(if trend.x.axis.scale.is_some() { "Bands" } else { "Bars" }), &readings);
    let most = readings.iter().map(|reading| reading.seeds.len()).max().filter(|&most| most > 0);
    caption.add(most.map(|most| match trend.seeds_shown {
        0 => "There are too many cells to draw their single seeds.".to_owned(),
        shown if shown < most => format!("Dots are the first {} of each cell.", counted(shown, "seed")),
        _ => "Dots are single seeds.".to_owned(),
    }));
    let has_sizes = trend.lines.iter().any(|line| line.size_needed.is_some());
    caption.add(has_sizes.then_some("An upright line marks the training size that reaches the target."));
    caption.add(view.why_medians());
    let marked = trend.shortfalls();
    caption.add(marked.iter().map(|&shortfall| sign(shortfall).meaning));
    caption.add((!marked.is_empty()).then_some(match statistic {
        Statistic::Metric(_) => "Such a cell has no mean, and is marked on the bottom edge.",
        _ => "Small marks are single seeds, and large ones are medians. Only a triangle's height, the samples used, is a number.",
    }));
    caption.progress(&readings);
}
