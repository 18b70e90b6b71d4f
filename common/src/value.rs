//! The values that parameters take, and their canonical spelling.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::dataset::DatasetRef;
use crate::target::CustomTarget;

/// The value of one parameter. Its `Display` is the canonical spelling, which has no spaces.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(u64),
    Real(f64),
    Word(&'static str),
    List(List),
    Target(CustomTarget),
    Dataset(DatasetRef),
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
        if let Self::Dataset(dataset) = self { dataset.name.clone() } else { self.to_string() }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }

    /// Orders values of different kinds.
    fn rank(&self) -> u8 {
        match self {
            Self::Integer(_) => 0,
            Self::Real(_) => 1,
            Self::Word(_) => 2,
            Self::List(_) => 3,
            Self::Target(_) => 4,
            Self::Dataset(_) => 5,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) => unsigned_zero(*real).fmt(f),
            Self::Word(word) => word.fmt(f),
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
            _ => self.rank().cmp(&other.rank()),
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
