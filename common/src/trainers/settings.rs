//! The settings of some cells, put into words for a methods paragraph.

use std::collections::{BTreeMap, BTreeSet};

use crate::cell::{Cell, PARAMETERS};
use crate::text::wording::listed;
use crate::values::dataset::DatasetRef;
use crate::values::value::{Value, listed_values};

/// The values that each key takes in the cells of one trainer.
#[derive(Default)]
pub struct Settings {
    parameters: BTreeMap<&'static str, BTreeSet<Value>>,
    user_params: BTreeMap<&'static str, BTreeSet<Value>>,
}

impl Settings {
    pub fn add(&mut self, cell: &Cell) {
        for parameter in PARAMETERS.iter().filter(|parameter| parameter.applies_to(cell.trainer)) {
            self.parameters.entry(parameter.name()).or_default().extend(parameter.shown(cell));
        }
        for (&name, value) in &cell.params {
            self.user_params.entry(name).or_default().insert(value.clone());
        }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.parameters.get(key).is_some_and(|values| !values.is_empty())
    }

    /// Whether any cell has another value than `usual`.
    pub(super) fn departs(&self, key: &str, usual: &str) -> bool {
        self.has(key) && self.of(key) != usual
    }

    /// Such as "Two-layer ReLU networks", for networks of a `kind` such as "ReLU networks".
    pub(super) fn networks(&self, kind: &str) -> String {
        match self.departs("depth", "1") {
            true => self.fill(&format!("Fully connected {kind} with {{depth}} hidden layers")),
            false => format!("Two-layer {kind}"),
        }
    }

    /// Such as ", weight decay 0.1", if any cell has some.
    pub(super) fn extra(&self, key: &str) -> String {
        let words = format!(", {} {}", key.replace('_', " "), self.of(key));
        if self.departs(key, "0") { words } else { String::new() }
    }

    /// Such as "0.1 or 0.2".
    pub(super) fn of(&self, key: &str) -> String {
        self.parameters.get(key).map(listed_values).unwrap_or_default()
    }

    /// Puts its values in place of each `{key}`, and words in place of `{data}`, `{law}` and `{reduction}`.
    pub(super) fn fill(&self, template: &str) -> String {
        let part = |(index, part)| match part {
            _ if index % 2 == 0 => String::from(part),
            "data" => self.data(),
            "law" if self.departs("latent_law", "sign") => format!("latents (law {})", self.of("latent_law")),
            "law" => "latent bits".to_owned(),
            "reduction" => self.reduction(),
            key => self.of(key),
        };
        template.split(['{', '}']).enumerate().map(part).collect()
    }

    /// The sentence that says what a trial's cost is. `criterion` is a template for what the threshold bounds.
    pub(super) fn cost(&self, criterion: &str) -> String {
        if !self.has("threshold") {
            return self.fill(
                "Each trial trained on {max_samples} samples. Its loss is the mean over its last fresh batches, taken \
                 before each step.",
            );
        }
        self.fill(&format!(
            "A trial's cost is the number of samples used when {criterion} was first found below {{threshold}}; it was \
             checked whenever that number had grown by a share of {{resolution}}, up to a budget of {{max_samples}}."
        ))
    }

    pub(super) fn datasets(&self) -> impl Iterator<Item = &DatasetRef> {
        let values = self.parameters.get("dataset").into_iter().flatten();
        values.filter_map(|value| if let Value::Dataset(dataset) = value { Some(dataset) } else { None })
    }

    pub(super) fn user_params(&self) -> Option<String> {
        let params =
            self.user_params.iter().map(|(name, values)| format!("{name} = {}", listed_values(values)));
        Some(listed(params.collect(), "and")).filter(|params| !params.is_empty())
    }

    fn reduction(&self) -> String {
        let subject = match self.of("simulation").as_str() {
            "direct" => return String::new(),
            "reduced" => "Trials were",
            _ => "Some trials were",
        };
        format!(
            " {subject} simulated in coordinates whose number does not grow with the dimension. That keeps the law \
             of the steps, takes a uniform start as normal, and fixes the test set in those coordinates."
        )
    }

    fn data(&self) -> String {
        let is_default = |value: &Value| matches!(value, Value::Word("auto" | "equal" | "all"));
        let detail = |key: &str| {
            let values = self.parameters.get(key).filter(|values| !values.iter().all(is_default))?;
            Some(format!("{} {}", if key == "delta" { "δ" } else { key }, listed_values(values)))
        };
        let details = ["model", "delta", "v_sum", "mean", "variance", "sizes", "informative"].map(detail);
        let reassign = self.departs("reassign", "0").then(|| format!("reassign {}", self.of("reassign")));
        let details: Vec<_> = details.into_iter().chain([reassign]).flatten().collect();
        format!("{} features ({})", self.of("d"), details.join("; "))
    }
}
