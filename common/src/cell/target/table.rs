//! A target given by its truth table.

use std::fmt;

use crate::text::number::with_separators;
use crate::values::custom_target::Function;
use crate::values::domain::MAX_LATENTS;
use crate::values::domain::{Content, Domain, TableForm};
use crate::values::value::{Value, joined};

/// Every trial carries its table as text. This is what the signs of 16 bits take in hexadecimal.
pub(crate) const MAX_TABLE_CHARS: usize = MAX_LABELS / 4;
const MAX_LABELS: usize = 1 << MAX_LATENTS;

/// A longer table of ±1 is spelt as `signs`.
const MAX_LISTED_SIGNS: usize = 16;

pub(super) const LABELS: TableForm = TableForm {
    key: "table",
    placeholder: "[…]",
    content: Content::Numbers { each: Domain::SIGNED, len: [2, MAX_LABELS], make: from_labels },
};

pub(super) const SIGNS: TableForm =
    TableForm { key: "signs", placeholder: "\"HEX\"", content: Content::Text(from_signs) };

struct Table {
    labels: Vec<f64>,
    is_constant: bool,
}

fn from_labels(labels: Vec<f64>) -> Result<Value, String> {
    if !labels.len().is_power_of_two() {
        return Err(format!("must hold a label for each input, so 2, 4, 8… of them, not {}", labels.len()));
    }
    if !are_signs(&labels) && joined(&labels).len() > MAX_TABLE_CHARS {
        let limit = with_separators(MAX_TABLE_CHARS as u64);
        return Err(format!(
            "must fit in {limit} characters unless every label is 1 or -1; try a polynomial"
        ));
    }
    Ok(Value::target(Table { is_constant: labels.iter().all(|&label| label == labels[0]), labels }))
}

/// Each digit is four labels, highest bit first, with 1 for -1.
fn from_signs(text: &str) -> Result<Value, String> {
    let is_sized = text.len().is_power_of_two() && text.len() <= MAX_TABLE_CHARS;
    let digits = is_sized.then(|| text.chars().map(|c| c.to_digit(16)).collect::<Option<Vec<_>>>());
    let digits = digits.flatten().ok_or_else(|| {
        format!("must be 1, 2, 4… hexadecimal digits, up to {}", with_separators(MAX_TABLE_CHARS as u64))
    })?;
    from_labels(digits.iter().flat_map(|digit| [8, 4, 2, 1].map(|bit| sign(digit & bit == 0))).collect())
}

fn are_signs(labels: &[f64]) -> bool {
    labels.iter().all(|label| label.abs() == 1.0)
}

impl Function for Table {
    fn truth_table(&self, _latents: usize) -> Vec<f64> {
        self.labels.clone()
    }

    fn misfit(&self, latents: usize) -> Option<String> {
        let (count, bits) = (self.labels.len(), self.labels.len().ilog2() as usize);
        (bits != latents).then(|| format!("has {count} labels, which is a table for latents = {bits}"))
    }

    fn is_constant(&self) -> bool {
        self.is_constant
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.labels.len() <= MAX_LISTED_SIGNS || !are_signs(&self.labels) {
            return write!(f, "{{table=[{}]}}", joined(&self.labels));
        }
        let byte = |eight: &[f64]| eight.iter().fold(0, |byte, &label| byte << 1 | u8::from(label < 0.0));
        write!(f, "{{signs={}}}", hex::encode(self.labels.chunks(8).map(byte).collect::<Vec<_>>()))
    }
}

pub(super) fn sign(is_positive: bool) -> f64 {
    if is_positive { 1.0 } else { -1.0 }
}
