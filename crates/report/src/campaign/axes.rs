//! The directions in which the cells of a figure differ, and what a journal would call them.

use std::collections::BTreeMap;

use latentsweep_common::{Cell, Parameter, SweepAxis, Value};
use latentsweep_plot::Axis;
use latentsweep_statistics::SweepFindings;

use super::choices::Scale;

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
    /// For people, and for programs.
    pub(super) label: String,
    pub(super) plain: String,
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
                let cell = found.sweep.cell(position);
                *known = axis.parameters.iter().map(|parameter| parameter.shown(&cell)).collect();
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
            let shown = numeric.as_ref().map_or(&row[..], |&(column, _)| &row[column..=column]);
            let spelt = |spell: fn(&Value) -> String| {
                shown.iter().flatten().map(spell).collect::<Vec<_>>().join(", ")
            };
            let at = numeric.as_ref().map_or(place as f64, |(_, numbers)| numbers[place]);
            Stop { index, at, label: spelt(Value::readable), plain: spelt(Value::label) }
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

    /// As on an axis.
    pub(super) fn title(&self, is_real_data: bool) -> String {
        let own = title(self.parameter, is_real_data);
        let others: Vec<_> =
            self.symbols().into_iter().filter(|&other| other != symbol(self.parameter)).collect();
        match (others.is_empty(), self.is_numeric) {
            (true, _) => own.to_owned(),
            (false, true) => format!("{own}, with {}", others.join(", ")),
            (false, false) => self.symbol(),
        }
    }

    /// Logarithmic if the values lie more evenly so. `None` for names.
    pub(super) fn scale(&self, chosen: Option<Scale>) -> Option<Scale> {
        let count = self.stops.len();
        let [first, below, above, last] =
            [0, (count - 1) / 2, count / 2, count - 1].map(|index| self.stops[index].at);
        let is_spread = last >= 8.0 * first && (below * above).sqrt() < 0.45 * last;
        let is_log = first > 0.0 && chosen.map_or(is_spread, |scale| scale == Scale::Log);
        self.is_numeric.then_some(if is_log { Scale::Log } else { Scale::Linear })
    }

    fn symbols(&self) -> Vec<&'static str> {
        self.axis.parameters.iter().map(|parameter| symbol(parameter)).collect()
    }
}

/// An axis for `stops`, which are names if there is no `scale`.
pub(super) fn axis_of(title: String, scale: Option<Scale>, stops: &[Stop]) -> Axis {
    match scale {
        None => Axis::categories(title, stops.iter().map(|stop| stop.label.clone())),
        Some(scale) if stops.len() <= MAX_TICKED => {
            scale.axis(title).ticks_at(stops.iter().map(|stop| stop.at))
        }
        Some(scale) => scale.axis(title),
    }
}

impl Scale {
    pub(super) fn axis(self, title: String) -> Axis {
        if self == Self::Log { Axis::log(title) } else { Axis::linear(title) }
    }

    pub(super) fn name(self) -> &'static str {
        if self == Self::Log { "log" } else { "linear" }
    }
}

/// Such as "gaussian, δ = 0.2": what the cell has along each of `directions`.
pub(super) fn describe<'a>(cell: &Cell, directions: impl IntoIterator<Item = &'a Direction>) -> String {
    settings(cell, directions.into_iter().flat_map(|direction| direction.axis.parameters.iter().copied()))
}

pub(super) fn settings(cell: &Cell, parameters: impl Iterator<Item = &'static Parameter>) -> String {
    let setting = |parameter: &'static Parameter| {
        let value = parameter.shown(cell)?.readable();
        let speaks_for_itself = matches!(parameter.name(), "model" | "trainer" | "dataset");
        Some(if speaks_for_itself { value } else { format!("{} = {value}", symbol(parameter)) })
    };
    parameters.filter_map(setting).collect::<Vec<_>>().join(", ")
}

pub(super) fn symbol(parameter: &Parameter) -> &'static str {
    match parameter.name() {
        "delta" => "δ",
        "tau" => "τ",
        "gamma1" => "γ₁",
        "gamma2" => "γ₂",
        "train_size" => "training cells",
        name => name,
    }
}

fn title(parameter: &Parameter, is_real_data: bool) -> &'static str {
    match parameter.name() {
        "d" if is_real_data => "Number of genes d",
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
        "train_size" => "Training cells",
        "threshold" => "Threshold",
        "test_size" => "Size of the test set",
        "max_samples" => "Budget of samples",
        name => name,
    }
}

/// At most `limit` of `items`, evenly spread and with both ends.
pub(super) fn spread<T>(items: Vec<T>, limit: usize) -> Vec<T> {
    let count = items.len();
    if count <= limit {
        return items;
    }
    let mut wanted = (0..limit).map(|step| step * (count - 1) / (limit - 1).max(1)).peekable();
    (0..).zip(items).filter_map(|(index, item)| wanted.next_if_eq(&index).map(|_| item)).collect()
}
