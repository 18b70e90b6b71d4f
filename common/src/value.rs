//! The values that parameters take, and their canonical spelling.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::command::Command;
use crate::dataset::DatasetRef;
use crate::formula::Formula;
use crate::number::with_separators;
use crate::target::CustomTarget;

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
            Self::Text(text) => text.to_string(),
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
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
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

/// The same JSON as one word. Compact JSON has spaces only inside its strings.
pub(crate) fn without_spaces(json: &str) -> String {
    json.replace(' ', "\\u0020")
}

/// -0 + 0 is 0, and every other number is unchanged.
fn unsigned_zero(real: f64) -> f64 {
    real + 0.0
}

/// The type of a field of `Cell`.
pub(crate) trait Field: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

impl Field for u64 {
    fn to_value(&self) -> Value {
        Value::Integer(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Integer(integer) = value { Some(*integer) } else { None }
    }
}

impl Field for usize {
    fn to_value(&self) -> Value {
        Value::Integer(*self as u64)
    }

    fn from_value(value: &Value) -> Option<Self> {
        u64::from_value(value)?.try_into().ok()
    }
}

impl Field for f64 {
    fn to_value(&self) -> Value {
        Value::Real(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Real(real) = value { Some(unsigned_zero(*real)) } else { None }
    }
}

impl Field for bool {
    fn to_value(&self) -> Value {
        Value::Word(if *self { "true" } else { "false" })
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(*value == true.to_value())
    }
}

/// A number that is worked out unless it is given.
impl Field for Option<f64> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("auto"), Value::Real)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(f64::from_value(value))
    }
}

/// How many of something, if not all.
impl Field for Option<usize> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("all"), |count| count.to_value())
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(usize::from_value(value))
    }
}

/// Declares an enum whose variants are written as words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            pub(crate) const DOMAIN: $crate::domain::Domain = $crate::domain::Domain::Words(&[$($word),+]);
        }

        impl $crate::value::Field for $name {
            fn to_value(&self) -> $crate::Value {
                $crate::Value::Word(match self {
                    $(Self::$variant => $word,)+
                })
            }

            fn from_value(value: &$crate::Value) -> Option<Self> {
                match value {
                    $($crate::Value::Word($word) => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use words;
