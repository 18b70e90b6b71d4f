//! The values that parameters take, and their canonical spelling.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::text::number::with_separators;
use crate::text::wording::{listed, without_spaces};
use crate::values::command::Command;
use crate::values::custom_target::{CustomTarget, Function};
use crate::values::dataset::DatasetRef;
use crate::values::formula::Formula;

/// The length of a string, a list or a table among the user's params.
pub(crate) const MAX_TEXT_VALUE_BYTES: usize = 4000;

/// The value of one parameter. Its `Display` is the canonical spelling, which has no spaces.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(u64),
    /// A whole number below zero, which only a user's param can be.
    Negative(i64),
    Real(f64),
    Word(&'static str),
    /// A string of the user's.
    Text(Arc<str>),
    /// A list, a table or nothing, among the user's params, as compact JSON.
    Json(Arc<str>),
    List(List),
    Target(CustomTarget),
    Dataset(DatasetRef),
    Command(Arc<Command>),
    /// Only on an axis. A cell has the number that it gives.
    Formula(Formula),
}

/// Numbers under a key, such as `{poly=[0,1,1]}`. Never empty, and clones share them.
#[derive(Clone, Debug, PartialEq)]
pub struct List {
    key: &'static str,
    numbers: Arc<[f64]>,
}

impl List {
    pub(crate) fn new(key: &'static str, numbers: Vec<f64>) -> Self {
        Self { key, numbers: numbers.into() }
    }

    pub(crate) fn key(&self) -> &'static str {
        self.key
    }
}

impl Deref for List {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.numbers
    }
}

/// In canonical spelling, between commas.
pub(crate) fn joined(numbers: &[f64]) -> String {
    numbers.iter().map(|&number| Value::Real(number).to_string()).collect::<Vec<_>>().join(",")
}

impl Value {
    /// As a person would write it, which for a dataset is its name.
    pub fn label(&self) -> String {
        match self {
            Self::Json(json) if &**json == "null" => "none".to_owned(),
            Self::Text(text) | Self::Json(text) => text.to_string(),
            Self::Dataset(dataset) => dataset.name.clone(),
            Self::Command(command) => command.label(),
            _ => self.to_string(),
        }
    }

    /// As it stands in a sentence or a caption.
    pub fn readable(&self) -> String {
        match *self {
            Self::Integer(integer) => with_separators(integer),
            Self::Real(real) if real != 0.0 && !(1e-6..1e15).contains(&real.abs()) => format!("{real:e}"),
            _ => self.label(),
        }
    }

    /// The value of a user's param as one word of JSON, in which `1.0` is not `1`.
    pub fn json(&self) -> String {
        if let Self::Real(real) = self { format!("{real:?}") } else { self.to_string() }
    }

    pub(crate) fn target(function: impl Function + 'static) -> Self {
        Self::Target(CustomTarget::new(function))
    }

    /// A user's param. The error suits "`key` …".
    pub(crate) fn from_json(json: &serde_json::Value) -> Result<Self, String> {
        let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        Ok(match json {
            _ if text.len() > MAX_TEXT_VALUE_BYTES => {
                return Err(format!(
                    "must be at most {} bytes long",
                    with_separators(MAX_TEXT_VALUE_BYTES as u64)
                ));
            }
            _ if json.is_string() => Self::Text(text.into()),
            _ if let Some(truth) = json.as_bool() => Self::Word(if truth { "true" } else { "false" }),
            _ if let Some(whole) = json.as_i64() => Self::whole(whole.into()),
            _ => json.as_f64().map_or_else(|| Self::Json(text.into()), Self::Real),
        })
    }

    pub(crate) fn whole(integer: i128) -> Self {
        u64::try_from(integer).map_or(Self::Negative(integer as i64), Self::Integer)
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Negative(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    /// Orders values of different kinds.
    fn rank(&self) -> u8 {
        match self {
            Self::Integer(_) | Self::Negative(_) => 0,
            Self::Real(_) => 1,
            Self::Word(_) => 2,
            Self::List(_) => 3,
            Self::Target(_) => 4,
            Self::Dataset(_) => 5,
            Self::Text(_) => 6,
            Self::Command(_) => 7,
            Self::Formula(_) => 8,
            Self::Json(_) => 9,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) => unsigned_zero(*real).fmt(f),
            Self::Negative(integer) => integer.fmt(f),
            Self::Word(word) => word.fmt(f),
            Self::Text(text) => without_spaces(&serde_json::Value::from(&**text).to_string()).fmt(f),
            Self::Json(json) => without_spaces(json).fmt(f),
            Self::Command(command) => command.fmt(f),
            Self::Formula(formula) => formula.fmt(f),
            Self::List(list) if list.len() == 1 => write!(f, "{{{}={}}}", list.key, joined(list)),
            Self::List(list) => write!(f, "{{{}=[{}]}}", list.key, joined(list)),
            Self::Target(target) => target.text().fmt(f),
            Self::Dataset(dataset) => dataset.id.fmt(f),
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Real(a), Self::Real(b)) => unsigned_zero(*a).total_cmp(&unsigned_zero(*b)),
            (Self::Word(a), Self::Word(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a
                .key
                .cmp(b.key)
                .then_with(|| a.iter().copied().map(Self::Real).cmp(b.iter().copied().map(Self::Real))),
            (Self::Target(a), Self::Target(b)) => a.text().cmp(b.text()),
            (Self::Dataset(a), Self::Dataset(b)) => a.id.cmp(&b.id),
            (Self::Negative(a), Self::Negative(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) | (Self::Json(a), Self::Json(b)) => a.cmp(b),
            (Self::Command(a), Self::Command(b)) => a.cmp(b),
            (Self::Formula(a), Self::Formula(b)) => a.text().cmp(b.text()),
            // A user's param may mix whole numbers with others.
            _ => match self.number().zip(other.number()) {
                Some((a, b)) if a != b => a.total_cmp(&b),
                _ => self.rank().cmp(&other.rank()),
            },
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

/// -0 + 0 is 0, and every other number is unchanged.
pub(super) fn unsigned_zero(real: f64) -> f64 {
    real + 0.0
}

/// Longer lists of values are given by their ends, or their count.
const MAX_LISTED_VALUES: usize = 4;

/// Such as "0.1 or 0.2", and "90 to 1,200" for many.
pub fn listed_values(values: &BTreeSet<Value>) -> String {
    match values.first().zip(values.last()).filter(|_| values.len() > MAX_LISTED_VALUES) {
        Some((first, last)) if first.number().and(last.number()).is_some() => {
            format!("{} to {}", brief(first), brief(last))
        }
        Some(_) => format!("one of {} values", with_separators(values.len() as u64)),
        None => listed(values.iter().map(brief).collect(), "or"),
    }
}

/// A number of more than six digits comes from a formula such as 0.1/120, and prose needs only four of them.
fn brief(value: &Value) -> String {
    let rounded = |real: f64, digits: usize| format!("{real:.*e}", digits - 1).parse().unwrap_or(real);
    match *value {
        Value::Real(real) if rounded(real, 6) != real => {
            format!("about {}", Value::Real(rounded(real, 4)).readable())
        }
        _ => value.readable(),
    }
}
