//! A cell from its values, some of which may be formulas of the others.

use crate::cell::parameter::Parameter;
use crate::cell::{Cell, PARAMETERS};
use crate::text::wording::{listed, nearest, quoted};
use crate::values::domain::Domain;
use crate::values::formula::{Formula, half_up};
use crate::values::names::standard_key;
use crate::values::value::Value;

/// What `delta` follows from where `v_sum` is given, and `v_sum` where it is not.
const SIGNAL_INPUTS: [&str; 6] = ["delta", "v_sum", "mean", "d", "latents", "informative"];

/// Beyond this, not every whole number is an `f64`.
const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) type Given = Vec<(&'static Parameter, Value)>;

/// Why a key's formula has no value in some cell.
pub(super) struct Fault {
    pub(super) parameter: &'static Parameter,
    pub(super) message: String,
}

pub(super) fn compute(given: Given) -> Result<Cell, Fault> {
    let has_v_sum = given.iter().any(|(key, value)| key.path == "v_sum" && *value != key.default_value());
    let (mut known, mut waiting) = (Given::new(), Vec::new());
    for (parameter, value) in given {
        match value {
            Value::Formula(formula) => waiting.push((parameter, formula)),
            value => known.push((parameter, value)),
        }
    }
    let mut cell = Cell::from_values(&known);
    waiting.retain(|(parameter, _)| parameter.applies_to(cell.trainer));
    while let Some(&(first, _)) = waiting.first() {
        let waits_for = |name: &str| waiting.iter().any(|(key, _)| reads(name, key, has_v_sum));
        let Some(ready) = waiting.iter().position(|(_, formula)| !formula.names().any(waits_for)) else {
            let circle = waiting.iter().map(|(key, formula)| format!("`{} = {formula}`", key.key()));
            let message = format!("formulas go in a circle: {}", listed(circle.collect(), "and"));
            return Err(Fault { parameter: first, message });
        };
        let (parameter, formula) = waiting.remove(ready);
        let value = value_in(&cell, parameter, &formula).map_err(|reason| Fault {
            parameter,
            message: format!("`{} = {formula}` {reason}", parameter.key()),
        })?;
        known.push((parameter, value));
        cell = Cell::from_values(&known);
    }
    Ok(cell)
}

/// Whether the number that `name` stands for depends on `key`.
fn reads(name: &str, key: &Parameter, has_v_sum: bool) -> bool {
    if !key.is_built_in() {
        return name == key.key();
    }
    let (name, implied) = (standard_key(name), if has_v_sum { "delta" } else { "v_sum" });
    name == key.path || (name == implied && SIGNAL_INPUTS.contains(&key.path))
}

fn value_in(cell: &Cell, parameter: &Parameter, formula: &Formula) -> Result<Value, String> {
    let number = formula.value(|name| cell.number(name)).map_err(|name| no_number(name, cell))?;
    let text = match parameter.domain.number() {
        Some(Domain::Integer { .. }) => half_up(number).to_string(),
        // A program can take a whole number where it expects a real one, but seldom the reverse.
        _ if number.fract() == 0.0 && number.abs() < MAX_EXACT => (number + 0.0).to_string(),
        _ => format!("{number:?}"),
    };
    parameter.domain.parse(&text).map_err(|_| {
        let range = parameter.domain.number().filter(|_| parameter.is_built_in());
        format!(
            "gives {}, which is not {}",
            Value::Real(number).readable(),
            range.unwrap_or(Domain::Any { is_whole: false })
        )
    })
}

fn no_number(name: &str, cell: &Cell) -> String {
    let built_in = PARAMETERS.iter().filter(|key| key.applies_to(cell.trainer)).map(|key| key.path);
    let keys: Vec<_> = cell.params.keys().copied().chain(built_in).collect();
    match standard_key(name).as_str() {
        "all" => "needs a `dataset`".to_owned(),
        key if keys.contains(&key) || keys.contains(&name) => {
            format!("reads `{name}`, which is not a number")
        }
        _ => {
            let hint =
                nearest(name, keys).map(|near| format!(" (did you mean `{near}`?)")).unwrap_or_default();
            format!("reads the unknown key {}{hint}", quoted(name))
        }
    }
}
