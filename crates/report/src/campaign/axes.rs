//! The directions in which the cells of a figure differ, and what a journal would call them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;
use latentsweep_common::{Cell, Nouns, Parameter, SweepAxis, Value, Written};
use latentsweep_plot::{Axis, Scale};
use latentsweep_statistics::{SweepFindings, key_name, three_digits};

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
            numbers.iter().map(|number| number.to_bits()).all_unique().then_some((column, numbers))
        };
        let led = axis.parameters.iter().position(|parameter| Some(parameter.name()) == lead);
        let numeric = led.into_iter().chain(0..axis.parameters.len()).find_map(distinct_numbers);
        let stop = |(place, (&index, row)): (usize, (&u64, &Vec<Option<Value>>))| {
            let spelt = |values: &[Option<Value>], spell: fn(&Value) -> String| {
                values.iter().flatten().map(spell).join(", ")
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
        let stops = values.iter().enumerate().map(stop).sorted_by(Stop::order).collect();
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
        let named = self.axis.parameters.iter().filter(|&&key| !self.is_numeric || key == self.parameter);
        named.map(|key| symbol(key)).join(", ")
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
        match (self.axis.parameters.len(), self.is_numeric) {
            (1, _) => own,
            (_, true) => format!("{own} (with {})", self.companions().map(symbol).join(", ")),
            (_, false) => self.symbol(),
        }
    }
}

impl Stop {
    /// At a number that is no value of a sweep's axis.
    pub(super) fn at_number(at: f64) -> Self {
        Self { index: 0, at, label: three_digits(at), field: Field::Exact(at), companions: Vec::new() }
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.at.total_cmp(&other.at)
    }
}

/// An axis along which cells lie.
pub(super) struct CellAxis {
    pub(super) axis: Axis,
    pub(super) stops: Vec<Stop>,
}

impl CellAxis {
    /// With at most `limit` of the direction's stops, spaced evenly whatever their values.
    pub(super) fn along(direction: &Direction, nouns: Option<Nouns>, limit: usize) -> Self {
        let stops = spread(&direction.stops, limit).into_iter().cloned().collect_vec();
        Self {
            axis: Axis::categories(direction.title(nouns), stops.iter().map(|stop| stop.label.clone())),
            stops,
        }
    }

    pub(super) fn of_names(title: &str, names: impl IntoIterator<Item = String>) -> Self {
        let stop = |(at, label): (u32, String)| Stop {
            field: Field::Text(label.clone()),
            label,
            ..Stop::at_number(at.into())
        };
        let stops = (0..).zip(names).map(stop).collect_vec();
        Self { axis: Axis::categories(title, stops.iter().map(|stop| stop.label.clone())), stops }
    }

    /// `None` if there are no `stops`. Unless a scale is `chosen`, it is logarithmic if they lie more evenly so.
    pub(super) fn of_numbers(
        title: &str,
        stops: impl Iterator<Item = Stop>,
        chosen: Option<Scale>,
    ) -> Option<Self> {
        let stops = stops.sorted_by(Stop::order).dedup_by(|one, other| one.at == other.at).collect_vec();
        let end = stops.len().checked_sub(1)?;
        let [first, below, above, last] = [0, end / 2, end.div_ceil(2), end].map(|index| stops[index].at);
        let is_spread = last >= 8.0 * first && (below * above).sqrt() < 0.45 * last;
        let mut axis = Axis::new(
            chosen.filter(|_| first > 0.0).unwrap_or(Scale::log_if(first > 0.0 && is_spread)),
            title,
        );
        if !stops[0].companions.is_empty() {
            axis.ticks = Some(stops.iter().map(|stop| (stop.at, stop.label.clone())).collect());
        } else if stops.len() <= MAX_TICKED {
            axis = axis.ticks_at(stops.iter().map(|stop| stop.at));
        }
        Some(Self { axis, stops })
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
    parameters.filter_map(setting).join(", ")
}

pub(super) fn symbol(parameter: &Parameter) -> &'static str {
    match key_name(parameter) {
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
    match key_name(parameter) {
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
