//! The marks that draw a trend.

use latentsweep_plot::{Colour, Figure, Mark, Marker};

use super::choices::Scale;
use super::reading::Reading;
use super::trend::{Line, Trend};

/// Beyond this many on a line, markers would merge.
const MAX_MARKED: usize = 60;
/// The share of a name's room over which its colours are spread.
const DODGE: f64 = 0.5;
/// The share of a numeric axis between the triangles of two colours.
const STEP_ASIDE: f64 = 0.022;

pub(super) fn add(trend: &Trend, figure: &mut Figure) {
    let strokes: Vec<_> =
        trend.lines.iter().enumerate().map(|(index, line)| Stroke { trend, line, index }).collect();
    // In layers, so that no band or seed covers another colour's line.
    strokes.iter().for_each(|stroke| figure.add(stroke.intervals()));
    strokes.iter().flat_map(Stroke::seeds).for_each(|mark| figure.add(mark));
    for stroke in &strokes {
        if stroke.line.label.is_empty() {
            stroke.estimates().into_iter().for_each(|mark| figure.add(mark));
        } else {
            figure.add_series(&stroke.line.label, stroke.estimates());
        }
    }
    strokes.iter().flat_map(Stroke::exceptions).for_each(|mark| figure.add(mark));

    let key = |marker| [points(Vec::new(), Colour::GREY, marker, 1.0)];
    let has_misses = |reading: &Reading| trend.seeds(reading).any(|(_, _, reached)| !reached);
    if trend.readings().any(|reading| reading.is_beyond_budget() || has_misses(reading)) {
        figure.add_series("not reached", key(Marker::Above));
    }
    if trend.readings().any(|reading| reading.is_partial() && reading.value().is_finite()) {
        figure.add_series("partial", key(Marker::Ring));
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
        let shift = if self.trend.x_scale.is_some() { 0.0 } else { DODGE * (share - 0.5) };
        self.line.points.iter().map(move |(stop, reading)| (stop.at + shift, reading))
    }

    fn estimates_where(&self, keep: impl Fn(&Reading) -> bool) -> Vec<[f64; 2]> {
        self.placed().filter(|(_, reading)| keep(reading)).map(|(x, reading)| [x, reading.value()]).collect()
    }

    fn intervals(&self) -> Mark {
        let interval = |(x, reading): (f64, &Reading)| [x, reading.interval()[0], reading.interval()[1]];
        let (intervals, colour) = (self.placed().map(interval).collect(), self.colour());
        if self.trend.x_scale.is_some() {
            Mark::Band { intervals, colour }
        } else {
            Mark::Bars { intervals, colour }
        }
    }

    /// Triangles all stand at the budget, so each colour steps aside, or the last would hide the others.
    fn aside(&self, x: f64) -> f64 {
        let share = STEP_ASIDE * (self.index as f64 - (self.trend.lines.len() - 1) as f64 / 2.0);
        let [first, last] = self.trend.x_range;
        match self.trend.x_scale {
            Some(Scale::Linear) => x + share * (last - first),
            Some(Scale::Log) => x * libm::pow(last / first, share),
            None => x,
        }
    }

    fn seeds(&self) -> [Mark; 2] {
        let (mut dots, mut misses) = (Vec::new(), Vec::new());
        for (x, reading) in self.placed() {
            for (_, y, has_reached) in self.trend.seeds(reading) {
                if has_reached {
                    dots.push([x, y]);
                } else if !reading.is_beyond_budget() {
                    misses.push([self.aside(x), y]);
                }
            }
        }
        let colour = self.colour();
        [
            Mark::Points { points: dots, colour, marker: Marker::Circle, size: 0.45, opacity: 0.5 },
            points(misses, colour, Marker::Above, 0.65),
        ]
    }

    fn estimates(&self) -> Vec<Mark> {
        let size = if self.line.points.len() > MAX_MARKED { 0.3 } else { 1.0 };
        let finished = self.estimates_where(|reading| !reading.is_partial());
        // Lines often coincide, and a dashed one lets the other show through.
        let dashed = self.index % 2 == 1;
        let line = Mark::Line { points: self.estimates_where(|_| true), colour: self.colour(), dashed };
        let line = self.trend.x_scale.map(|_| line);
        line.into_iter().chain([points(finished, self.colour(), Marker::series(self.index), size)]).collect()
    }

    fn exceptions(&self) -> [Mark; 2] {
        let beyond = self.placed().filter(|(_, reading)| reading.is_beyond_budget());
        [
            points(self.estimates_where(Reading::is_partial), self.colour(), Marker::Ring, 1.0),
            points(
                beyond.map(|(x, reading)| [self.aside(x), reading.budget]).collect(),
                self.colour(),
                Marker::Above,
                1.15,
            ),
        ]
    }
}

pub(super) fn points(points: Vec<[f64; 2]>, colour: Colour, marker: Marker, size: f64) -> Mark {
    Mark::Points { points, colour, marker, size, opacity: 1.0 }
}
