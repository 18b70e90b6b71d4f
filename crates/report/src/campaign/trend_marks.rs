//! The lines of a trend, and the marks that draw them.

use std::collections::BTreeSet;

use latentsweep_plot::{Colour, Figure, Mark, Marker};
use latentsweep_statistics::Shortfall;
use serde_json::json;

use super::axes::{CellAxis, Stop};
use super::choices::Scale;
use super::reading::{Reading, if_finite};
use super::shortfalls::{NOTHING_YET, legend, marker, points};
use super::value_axis::ValueAxis;
use crate::rows::{Field, csv};

/// Beyond this many on a line, markers would merge.
const MAX_MARKED: usize = 60;
/// The share of a name's room over which its colours are spread.
const DODGE: f64 = 0.5;
/// The share of a numeric axis between the shortfalls of two colours.
const STEP_ASIDE: f64 = 0.022;

pub(super) struct Trend {
    pub(super) lines: Vec<Line>,
    pub(super) x: CellAxis,
    /// How many single seeds of each cell are drawn.
    pub(super) seeds_shown: usize,
    /// Whether its points stand alone, with no line through them.
    pub(super) is_scatter: bool,
    /// What a ring stands for.
    pub(super) ring: &'static str,
    pub(super) target: Option<f64>,
    /// The accuracy of guessing the commonest class.
    pub(super) baseline: Option<f64>,
}

pub(super) struct Line {
    pub(super) label: String,
    pub(super) points: Vec<(Stop, Reading)>,
    /// Where along the axis it reaches the target.
    pub(super) size_needed: Option<f64>,
}

impl Trend {
    pub(super) fn readings(&self) -> impl Iterator<Item = &Reading> + Clone {
        self.lines.iter().flat_map(|line| &line.points).map(|(_, reading)| reading)
    }

    /// Those that are drawn.
    pub(super) fn seeds<'a>(&self, reading: &'a Reading) -> &'a [(u64, Result<f64, Shortfall>)] {
        &reading.seeds[..self.seeds_shown.min(reading.seeds.len())]
    }

    /// The kinds that are marked.
    pub(super) fn shortfalls(&self) -> BTreeSet<Shortfall> {
        self.readings().flat_map(|reading| self.marked(reading)).map(|(shortfall, _)| shortfall).collect()
    }

    /// Those of the estimates, the seeds and the target.
    pub(super) fn heights(&self) -> impl Iterator<Item = f64> {
        let heights = self.readings().flat_map(|reading| {
            let seeds = self.seeds(reading).iter().filter_map(|(_, value)| value.ok());
            let marks = self.marked(reading).map(|(shortfall, _)| reading.height_of(shortfall));
            seeds.chain(marks).chain([reading.value()])
        });
        heights.chain(self.target).chain(self.baseline)
    }

    /// Each kind of shortfall in a cell, and whether it is that of the whole cell or only of some seeds.
    fn marked(&self, reading: &Reading) -> impl Iterator<Item = (Shortfall, bool)> + use<> {
        let own = reading.shortfall();
        let kinds: BTreeSet<_> =
            self.seeds(reading).iter().filter_map(|(_, value)| value.err()).chain(own).collect();
        kinds.into_iter().map(move |shortfall| (shortfall, Some(shortfall) == own))
    }

    /// What `redraw.py` needs beside [`Self::csv`].
    pub(super) fn recipe(&self, figure: &Figure, y: &ValueAxis, columns: &[String]) -> serde_json::Value {
        let sizes: Vec<_> = self.lines.iter().map(|line| line.size_needed).collect();
        json!({
            "kind": "trend", "title": figure.title, "target": self.target, "baseline": self.baseline,
            "scatter": self.is_scatter, "sizes_needed": sizes,
            "x": self.x.recipe(&columns[0]), "y": y.recipe(&columns[1]),
        })
    }

    /// `columns` names the axis, the quantity, and then the keys that are zipped with the axis.
    pub(super) fn csv(&self, columns: &[String]) -> String {
        let header = ["series", &columns[0], "seed"].into_iter().chain(Reading::header(&columns[1]));
        let mut rows = Vec::new();
        for Line { label, points, .. } in &self.lines {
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
                for &(seed, value) in self.seeds(reading) {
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

pub(super) fn add(trend: &Trend, figure: &mut Figure) {
    let strokes: Vec<_> =
        trend.lines.iter().enumerate().map(|(index, line)| Stroke { trend, line, index }).collect();
    // In layers, so that no band or seed covers another colour's line.
    strokes.iter().for_each(|stroke| figure.add(stroke.intervals()));
    strokes.iter().for_each(|stroke| figure.add(stroke.seeds()));
    for stroke in &strokes {
        if stroke.line.label.is_empty() {
            stroke.estimates().into_iter().for_each(|mark| figure.add(mark));
        } else {
            figure.add_series(&stroke.line.label, stroke.estimates());
        }
    }
    strokes.iter().flat_map(Stroke::exceptions).for_each(|mark| figure.add(mark));

    let key = |marker| [points(Vec::new(), Colour::GREY, marker, 1.0)];
    for shortfall in trend.shortfalls() {
        figure.add_series(legend(shortfall), key(marker(shortfall)));
    }
    if let Some(y) = trend.target {
        figure.add_series("target", [Mark::Horizontal { y, colour: Colour::GREY }]);
    }
    if let Some(y) = trend.baseline {
        figure.add_series("commonest class", [Mark::Horizontal { y, colour: Colour::INK }]);
    }
    figure.note = trend.readings().all(|reading| reading.seeds.is_empty()).then(|| NOTHING_YET.to_owned());
    if trend.readings().any(|reading| reading.is_partial() && reading.value().is_finite()) {
        figure.add_series(trend.ring, key(Marker::Ring));
    }
}

struct Stroke<'a> {
    trend: &'a Trend,
    line: &'a Line,
    index: usize,
}

impl Stroke<'_> {
    fn colour(&self) -> Colour {
        Colour::series(self.index)
    }

    fn placed(&self) -> impl Iterator<Item = (f64, &Reading)> {
        let share = (self.index as f64 + 0.5) / self.trend.lines.len() as f64;
        let shift = if self.trend.x.scale.is_some() { 0.0 } else { DODGE * (share - 0.5) };
        self.line.points.iter().map(move |(stop, reading)| (stop.at + shift, reading))
    }

    fn estimates_where(&self, keep: impl Fn(&Reading) -> bool) -> Vec<[f64; 2]> {
        self.placed().filter(|(_, reading)| keep(reading)).map(|(x, reading)| [x, reading.value()]).collect()
    }

    fn intervals(&self) -> Mark {
        let interval = |(x, reading): (f64, &Reading)| [x, reading.interval()[0], reading.interval()[1]];
        let (intervals, colour) = (self.placed().map(interval).collect(), self.colour());
        if self.trend.x.scale.is_some() {
            Mark::Band { intervals, colour }
        } else {
            Mark::Bars { intervals, colour }
        }
    }

    /// Shortfalls of one kind all stand at one height, so each colour steps aside, or the last would hide the others.
    fn aside(&self, x: f64) -> f64 {
        let share = STEP_ASIDE * (self.index as f64 - (self.trend.lines.len() - 1) as f64 / 2.0);
        let stops = &self.trend.x.stops;
        let [first, last] = [stops[0].at, stops[stops.len() - 1].at];
        match self.trend.x.scale {
            Some(Scale::Linear) => x + share * (last - first),
            Some(Scale::Log) => x * libm::pow(last / first, share),
            None => x,
        }
    }

    fn seeds(&self) -> Mark {
        let dots = self.placed().flat_map(|(x, reading)| {
            self.trend.seeds(reading).iter().filter_map(move |(_, value)| Some([x, value.ok()?]))
        });
        Mark::Points {
            points: dots.collect(),
            colour: self.colour(),
            marker: Marker::Circle,
            size: 0.45,
            opacity: 0.5,
        }
    }

    fn estimates(&self) -> Vec<Mark> {
        let size = if self.line.points.len() > MAX_MARKED && !self.trend.is_scatter { 0.3 } else { 1.0 };
        let finished = self.estimates_where(|reading| !reading.is_partial());
        // Lines often coincide, and a dashed one lets the other show through.
        let dashed = self.index % 2 == 1;
        let line = Mark::Line { points: self.estimates_where(|_| true), colour: self.colour(), dashed };
        let line = self.trend.x.scale.filter(|_| !self.trend.is_scatter).map(|_| line);
        line.into_iter().chain([points(finished, self.colour(), Marker::series(self.index), size)]).collect()
    }

    /// The marks of partial cells, of shortfalls, and of the size needed.
    fn exceptions(&self) -> Vec<Mark> {
        let colour = self.colour();
        let size = if self.trend.is_scatter { 0.6 } else { 1.0 };
        let mut marks = vec![points(self.estimates_where(Reading::is_partial), colour, Marker::Ring, size)];
        for (x, reading) in self.placed() {
            for (shortfall, is_whole) in self.trend.marked(reading) {
                let at = [self.aside(x), reading.height_of(shortfall)];
                marks.push(points(vec![at], colour, marker(shortfall), if is_whole { 1.15 } else { 0.65 }));
            }
        }
        marks.extend(self.line.size_needed.map(|x| Mark::Vertical { x, colour }));
        marks
    }
}
