//! The lines of a trend, and the marks that draw them.

use std::collections::BTreeSet;

use itertools::Itertools;
use latentsweep_plot::{Axis, Colour, Figure, LineStyle, Mark, Marker, Scale};
use latentsweep_statistics::Shortfall;
use serde_json::json;

use super::axes::{CellAxis, Stop};
use super::caption::Caption;
use super::chart::Chart;
use super::reading::{Reading, if_finite, note_if_empty};
use super::shortfalls::sign;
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
    /// What `redraw.py` calls this kind of figure.
    pub(super) kind: &'static str,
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

impl Line {
    pub(super) fn new(label: String, points: impl Iterator<Item = (Stop, Reading)>) -> Self {
        Self {
            label,
            points: points.sorted_by(|one, other| one.0.order(&other.0)).collect(),
            size_needed: None,
        }
    }
}

impl Trend {
    pub(super) fn new(lines: Vec<Line>, x: CellAxis) -> Self {
        let (kind, ring) = ("trend", "partial");
        Self { lines, x, seeds_shown: 0, is_scatter: false, kind, ring, target: None, baseline: None }
    }

    pub(super) fn readings(&self) -> impl Iterator<Item = &Reading> + Clone {
        self.lines.iter().flat_map(|line| &line.points).map(|(_, reading)| reading)
    }

    /// Those that are drawn.
    fn seeds<'a>(&self, reading: &'a Reading) -> &'a [(u64, Result<f64, Shortfall>)] {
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

    /// `columns` names the axis, the quantity, and then the keys that are zipped with the axis.
    pub(super) fn chart(
        &self,
        name: String,
        caption: Caption,
        title: Option<String>,
        y: Axis,
        columns: &[String],
    ) -> Chart {
        let mut figure = Figure::new(self.x.axis.clone(), y);
        (figure.title, figure.note) = (title, note_if_empty(self.readings()));
        self.draw(&mut figure);
        let sizes = self.lines.iter().map(|line| line.size_needed).collect_vec();
        let recipe = json!({
            "kind": self.kind, "target": self.target, "baseline": self.baseline,
            "scatter": self.is_scatter, "sizes_needed": sizes,
        });
        Chart::new(name, caption, figure, (self.csv(columns), columns), recipe)
    }

    fn csv(&self, columns: &[String]) -> String {
        let header = ["series", &columns[0], "seed"].into_iter().chain(Reading::header(&columns[1]));
        let mut rows = Vec::new();
        for Line { label, points, .. } in &self.lines {
            for (stop, reading) in points {
                let mut add = |seed: Field, fields: [Field; 6]| {
                    let start = [Field::Text(label.clone()), stop.field.clone(), seed];
                    rows.push([&start[..], &fields, &stop.companions].concat());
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

    fn draw(&self, figure: &mut Figure) {
        // In layers, so that no band or seed covers another colour's line.
        let indices = 0..self.lines.len();
        figure.add("", indices.clone().flat_map(|index| self.intervals(index)));
        figure.add("", indices.clone().map(|index| self.dots(index)));
        indices.clone().for_each(|index| figure.add(&self.lines[index].label, self.estimates(index)));
        figure.add("", indices.flat_map(|index| self.exceptions(index)));

        let key = |marker| [Mark::points(Vec::new(), Colour::GREY, marker, 1.0)];
        self.shortfalls().into_iter().map(sign).for_each(|sign| figure.add(sign.legend, key(sign.marker)));
        for (label, y, colour) in
            [("target", self.target, Colour::GREY), ("commonest class", self.baseline, Colour::INK)]
        {
            y.into_iter().for_each(|y| figure.add(label, [Mark::level(y, colour, LineStyle::Reference)]));
        }
        if self.readings().any(|reading| reading.is_partial() && reading.value().is_finite()) {
            figure.add(self.ring, key(Marker::Ring));
        }
    }

    /// The cells of the line at `index`, each with its place along the axis.
    fn placed(&self, index: usize) -> impl Iterator<Item = (f64, &Reading)> {
        let share = (index as f64 + 0.5) / self.lines.len() as f64;
        let shift = if self.x.axis.scale.is_some() { 0.0 } else { DODGE * (share - 0.5) };
        self.lines[index].points.iter().map(move |(stop, reading)| (stop.at + shift, reading))
    }

    fn estimates_where(&self, index: usize, keep: impl Fn(&Reading) -> bool) -> Vec<[f64; 2]> {
        self.placed(index)
            .filter(|(_, reading)| keep(reading))
            .map(|(x, reading)| [x, reading.value()])
            .collect()
    }

    /// One band along numbers, and a bar for each name.
    fn intervals(&self, index: usize) -> Vec<Mark> {
        let interval = |(x, reading): (f64, &Reading)| [x, reading.interval()[0], reading.interval()[1]];
        let (intervals, colour) = (self.placed(index).map(interval).collect_vec(), Colour::series(index));
        let runs = intervals.chunk_by(|_, _| self.x.axis.scale.is_some());
        runs.map(|run| Mark::Band { intervals: run.to_vec(), colour }).collect()
    }

    fn dots(&self, index: usize) -> Mark {
        let dots =
            |(x, reading)| self.seeds(reading).iter().filter_map(move |(_, value)| Some([x, value.ok()?]));
        let (points, colour) = (self.placed(index).flat_map(dots).collect(), Colour::series(index));
        Mark::Points { points, colour, marker: Marker::Circle, size: 0.45, opacity: 0.5 }
    }

    fn estimates(&self, index: usize) -> impl Iterator<Item = Mark> {
        let size = if self.lines[index].points.len() > MAX_MARKED && !self.is_scatter { 0.3 } else { 1.0 };
        let (finished, colour) = (self.estimates_where(index, |it| !it.is_partial()), Colour::series(index));
        // Lines often coincide, and a dashed one lets the other show through.
        let style = [LineStyle::Solid, LineStyle::Dashed][index % 2];
        let line = Mark::Line { points: self.estimates_where(index, |_| true), colour, style };
        let line = (self.x.axis.scale.is_some() && !self.is_scatter).then_some(line);
        line.into_iter().chain([Mark::points(finished, colour, Marker::series(index), size)])
    }

    /// The marks of partial cells, of shortfalls, and of the size needed.
    fn exceptions(&self, index: usize) -> Vec<Mark> {
        // Shortfalls of one kind all stand at one height, so each colour steps aside, or the last would hide the others.
        let share = STEP_ASIDE * (index as f64 - (self.lines.len() - 1) as f64 / 2.0);
        let [first, last] = [0, self.x.stops.len() - 1].map(|end| self.x.stops[end].at);
        let aside = |x: f64| match self.x.axis.scale {
            Some(Scale::Linear) => x + share * (last - first),
            Some(Scale::Log) => x * libm::pow(last / first, share),
            None => x,
        };
        let (partial, colour) = (self.estimates_where(index, Reading::is_partial), Colour::series(index));
        let mut marks =
            vec![Mark::points(partial, colour, Marker::Ring, if self.is_scatter { 0.6 } else { 1.0 })];
        for (x, reading) in self.placed(index) {
            for (shortfall, is_whole) in self.marked(reading) {
                let (at, size) =
                    ([aside(x), reading.height_of(shortfall)], if is_whole { 1.15 } else { 0.65 });
                marks.push(Mark::points(vec![at], colour, sign(shortfall).marker, size));
            }
        }
        let upright = self.lines[index].size_needed.map(|x| vec![[x, f64::NEG_INFINITY], [x, f64::INFINITY]]);
        marks.extend(upright.map(|points| Mark::Line { points, colour, style: LineStyle::Reference }));
        marks
    }
}
