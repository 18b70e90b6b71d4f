//! The directions in which the cells of a figure differ, and what a journal would call them.

use std::collections::BTreeMap;

use latentsweep_common::{Cell, Nouns, Parameter, SweepAxis, Value, Written};
use latentsweep_plot::Axis;
use latentsweep_statistics::{SweepFindings, three_digits};
use serde_json::json;

use super::choices::Scale;
use super::thinning::spread;
use crate::rows::Field;

/// Up to this many values each get a tick.
const MAX_TICKED: usize = 8;

/// An axis of a sweep, with the values that the chosen cells have on it.
pub(super) struct Direction {
    pub(super) axis: SweepAxis,
    /// Of zipped parameters, the one that names it.
    pub(super) parameter: &'static Parameter,
    /// Ascending if they are numbers, and otherwise as the campaign lists them.
    pub(super) stops: Vec<Stop>,
    pub(super) is_numeric: bool,
}

#[derive(Clone)]
pub(super) struct Stop {
    /// For [`SweepAxis::index_at`].
    pub(super) index: u64,
    /// The number, or the place among the names.
    pub(super) at: f64,
    /// For people. A number has those of its companions after it, in brackets.
    pub(super) label: String,
    /// For a figure's CSV: its own entry, and one for each companion.
    pub(super) field: Field,
    pub(super) companions: Vec<Field>,
}

impl Direction {
    /// Those along which `found` has more than one value. One that holds the key `lead` is named by it.
    pub(super) fn all(found: &SweepFindings, lead: Option<&str>) -> Vec<Self> {
        let directions = found.sweep.axes().into_iter().map(|axis| Self::new(found, axis, lead));
        directions.filter(|direction| direction.stops.len() > 1).collect()
    }

    fn new(found: &SweepFindings, axis: SweepAxis, lead: Option<&str>) -> Self {
        let mut values: BTreeMap<u64, Vec<Option<Value>>> = BTreeMap::new();
        for position in found.cells.iter().map(|cell| cell.position) {
            let known = values.entry(axis.index_at(position)).or_default();
            if known.iter().all(Option::is_none) {
                let written = found.sweep.written(position);
                *known = axis.parameters.iter().map(|parameter| written.value(parameter)).collect();
            }
        }
        let distinct_numbers = |column: usize| {
            let numbers: Vec<f64> =
                values.values().map(|row| row[column].as_ref()?.number()).collect::<Option<_>>()?;
            let mut sorted = numbers.clone();
            sorted.sort_by(f64::total_cmp);
            sorted.windows(2).all(|pair| pair[0] < pair[1]).then_some((column, numbers))
        };
        let led = axis.parameters.iter().position(|parameter| Some(parameter.name()) == lead);
        let numeric = led.into_iter().chain(0..axis.parameters.len()).find_map(distinct_numbers);
        let stop = |(place, (&index, row)): (usize, (&u64, &Vec<Option<Value>>))| {
            let spelt = |values: &[Option<Value>], spell: fn(&Value) -> String| {
                values.iter().flatten().map(spell).collect::<Vec<_>>().join(", ")
            };
            let Some((column, numbers)) = &numeric else {
                let (label, field) = (spelt(row, Value::readable), Field::Text(spelt(row, Value::label)));
                return Stop { index, at: place as f64, label, field, companions: Vec::new() };
            };
            let mut others = row.clone();
            let own = others.remove(*column);
            let mut label = own.as_ref().map(Value::readable).unwrap_or_default();
            if !others.is_empty() {
                label += &format!(" ({})", spelt(&others, Value::readable));
            }
            let companions = others.into_iter().map(Field::from).collect();
            Stop { index, at: numbers[place], label, field: own.into(), companions }
        };
        let mut stops: Vec<_> = values.iter().enumerate().map(stop).collect();
        stops.sort_by(|one, other| one.at.total_cmp(&other.at));
        let parameter = axis.parameters[numeric.as_ref().map_or(0, |&(column, _)| column)];
        Self { axis, parameter, stops, is_numeric: numeric.is_some() }
    }

    pub(super) fn has(&self, key: Option<&str>) -> bool {
        self.axis.parameters.iter().any(|parameter| Some(parameter.name()) == key)
    }

    /// Whether the cell's trainer reads it.
    pub(super) fn matters_to(&self, cell: &Cell) -> bool {
        self.axis.parameters.iter().any(|parameter| parameter.shown(cell).is_some())
    }

    /// As in running text.
    pub(super) fn symbol(&self) -> String {
        if self.is_numeric { symbol(self.parameter).to_owned() } else { self.symbols().join(", ") }
    }

    /// The other keys that are zipped with a number.
    pub(super) fn companions(&self) -> impl Iterator<Item = &'static Parameter> {
        self.axis.parameters.iter().copied().filter(|other| self.is_numeric && *other != self.parameter)
    }

    /// As on an axis.
    pub(super) fn title(&self, nouns: Option<Nouns>) -> String {
        let own = match (self.parameter.name(), nouns) {
            ("d", Some(nouns)) => format!("Number of {}s d", nouns.feature),
            ("train_size", Some(nouns)) => format!("Training {}s", nouns.example),
            _ => title(self.parameter).to_owned(),
        };
        let others: Vec<_> = self.companions().map(symbol).collect();
        match (self.axis.parameters.len(), self.is_numeric) {
            (1, _) => own,
            (_, true) => format!("{own} (with {})", others.join(", ")),
            (_, false) => self.symbol(),
        }
    }

    /// `None` for names.
    pub(super) fn scale(&self, chosen: Option<Scale>) -> Option<Scale> {
        self.is_numeric.then(|| scale_for(&self.stops, chosen))
    }

    fn symbols(&self) -> Vec<&'static str> {
        self.axis.parameters.iter().map(|parameter| symbol(parameter)).collect()
    }
}

impl Stop {
    /// At a number that is no value of a sweep's axis.
    pub(super) fn at_number(number: f64) -> Self {
        Self {
            index: 0,
            at: number,
            label: three_digits(number),
            field: Field::Exact(number),
            companions: Vec::new(),
        }
    }

    pub(super) fn named(place: usize, name: String) -> Self {
        Self {
            index: 0,
            at: place as f64,
            field: Field::Text(name.clone()),
            label: name,
            companions: Vec::new(),
        }
    }
}

/// Logarithmic if the `stops`, which are ascending, lie more evenly so.
fn scale_for(stops: &[Stop], chosen: Option<Scale>) -> Scale {
    let count = stops.len();
    let [first, below, above, last] = [0, (count - 1) / 2, count / 2, count - 1].map(|index| stops[index].at);
    let is_spread = last >= 8.0 * first && (below * above).sqrt() < 0.45 * last;
    if first > 0.0 && chosen.map_or(is_spread, |scale| scale == Scale::Log) {
        Scale::Log
    } else {
        Scale::Linear
    }
}

/// An axis along which cells lie, as a figure draws it and as `redraw.py` is told of it.
pub(super) struct CellAxis {
    title: String,
    /// `None` for names, and for the tiles of a heat map.
    pub(super) scale: Option<Scale>,
    pub(super) stops: Vec<Stop>,
}

impl CellAxis {
    /// With at most `limit` of the direction's stops.
    pub(super) fn along(
        direction: &Direction,
        nouns: Option<Nouns>,
        scale: Option<Scale>,
        limit: usize,
    ) -> Self {
        let stops = spread(direction.stops.iter().collect(), limit).into_iter().cloned().collect();
        Self { title: direction.title(nouns), scale, stops }
    }

    pub(super) fn of_names(title: String, names: impl IntoIterator<Item = String>) -> Self {
        let stops = names.into_iter().enumerate().map(|(place, name)| Stop::named(place, name));
        Self { title, scale: None, stops: stops.collect() }
    }

    /// `None` if there are no `numbers`.
    pub(super) fn of_numbers(
        title: String,
        numbers: impl Iterator<Item = f64>,
        chosen: Option<Scale>,
    ) -> Option<Self> {
        let mut stops: Vec<_> = numbers.map(Stop::at_number).collect();
        stops.sort_by(|one, other| one.at.total_cmp(&other.at));
        stops.dedup_by_key(|stop| stop.at);
        (!stops.is_empty()).then(|| Self { title, scale: Some(scale_for(&stops, chosen)), stops })
    }

    pub(super) fn axis(&self) -> Axis {
        let title = self.title.clone();
        let Some(scale) = self.scale else {
            return Axis::categories(title, self.stops.iter().map(|stop| stop.label.clone()));
        };
        match self.ticks() {
            Some(ticks) if self.is_zipped() => scale.axis(title).labelled(ticks),
            Some(ticks) => scale.axis(title).ticks_at(ticks.into_iter().map(|(at, _)| at)),
            None => scale.axis(title),
        }
    }

    pub(super) fn recipe(&self, column: &str) -> serde_json::Value {
        json!({ "column": column, "label": self.title, "scale": self.scale.map(Scale::name), "ticks": self.ticks() })
    }

    /// `None` where round numbers serve better than the stops.
    fn ticks(&self) -> Option<Vec<(f64, String)>> {
        let place = |(place, stop): (usize, &Stop)| {
            (self.scale.map_or(place as f64, |_| stop.at), stop.label.clone())
        };
        let is_ticked = self.scale.is_none() || self.stops.len() <= MAX_TICKED || self.is_zipped();
        is_ticked.then(|| self.stops.iter().enumerate().map(place).collect())
    }

    fn is_zipped(&self) -> bool {
        !self.stops[0].companions.is_empty()
    }
}

/// Such as "gaussian, δ = 0.2": what the cell has along each of `directions`.
pub(super) fn describe<'a>(cell: &Written, directions: impl IntoIterator<Item = &'a Direction>) -> String {
    settings(cell, directions.into_iter().flat_map(|direction| direction.axis.parameters.iter().copied()))
}

pub(super) fn settings(cell: &Written, parameters: impl Iterator<Item = &'static Parameter>) -> String {
    let setting = |parameter: &'static Parameter| {
        let value = cell.value(parameter)?.readable();
        let speaks_for_itself =
            parameter.is_built_in() && matches!(parameter.name(), "model" | "trainer" | "dataset");
        Some(if speaks_for_itself { value } else { format!("{} = {value}", symbol(parameter)) })
    };
    parameters.filter_map(setting).collect::<Vec<_>>().join(", ")
}

pub(super) fn symbol(parameter: &Parameter) -> &'static str {
    match parameter.name() {
        own if !parameter.is_built_in() => own,
        "delta" => "δ",
        "tau" => "τ",
        "gamma1" => "γ₁",
        "gamma2" => "γ₂",
        "train_size" => "training size",
        name => name,
    }
}

pub(super) fn title(parameter: &Parameter) -> &'static str {
    match parameter.name() {
        own if !parameter.is_built_in() => own,
        "d" => "Number of features d",
        "delta" => "Noise level δ",
        "model" => "Data model",
        "v_sum" => "Total signal",
        "mean" => "Mean of the noise",
        "variance" => "Variance of the noise",
        "sizes" => "Cluster sizes",
        "informative" => "Informative features per cluster",
        "latents" => "Number of latent bits",
        "target" => "Target function",
        "trainer" => "Learning algorithm",
        "dataset" => "Dataset",
        "width" => "Hidden units",
        "init" => "Initialisation",
        "activation" => "Activation",
        "lr" => "Learning rate",
        "tau" => "Initial output weight τ",
        "gamma1" => "First-layer step γ₁",
        "gamma2" => "Output-layer step γ₂",
        "bias_range" => "Range of the biases",
        "first_batch" => "Size of the first batch",
        "batch" => "Batch size",
        "epochs" => "Epochs",
        "threshold" => "Threshold",
        "test_size" => "Size of the test set",
        "max_samples" => "Budget of samples",
        name => name,
    }
}
