//! The values that parameters take, and how they are read from text.

use std::cmp::Ordering;
use std::fmt;

use crate::number::{parse_decimal, parse_real, with_separators};
use crate::wording::{nearest, one_of, quoted};

/// The value of one parameter. Its `Display` is the canonical spelling.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(u64),
    Real(f64),
    Word(&'static str),
}

/// The values that a parameter allows.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    Integer { min: u64, max: u64 },
    UnitInterval,
    Positive,
    Words(&'static [&'static str]),
}

impl Domain {
    /// Reads any spelling of a value. The error says what would be right, and suits "`key` …".
    pub(crate) fn parse(self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        let value = match self {
            Self::Integer { min, max } => {
                parse_integer(text).filter(|integer| (min..=max).contains(integer)).map(Value::Integer)
            }
            Self::UnitInterval => parse_real(text).filter(|real| (0.0..=1.0).contains(real)).map(Value::Real),
            Self::Positive => parse_real(text).filter(|&real| real > 0.0).map(Value::Real),
            Self::Words(words) => {
                words.iter().find(|word| word.eq_ignore_ascii_case(text)).map(|word| Value::Word(word))
            }
        };
        value.ok_or_else(|| format!("must be {self}, not {}{}", quoted(text), self.hint(text)))
    }

    fn hint(self, text: &str) -> String {
        match self {
            _ if text.contains(',') && matches!(self, Self::Words(_)) => {
                "; write several values as a list, such as [\"a\", \"b\"]".to_owned()
            }
            Self::Words(words) => nearest(text, words.iter().copied())
                .map(|word| format!("; did you mean `{word}`?"))
                .unwrap_or_default(),
            _ if text.contains(',') => "; write numbers as 0.5 or 1_000, and lists as [1, 2]".to_owned(),
            _ => String::new(),
        }
    }
}

fn parse_integer(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| parse_decimal(text).filter(|number| number.is_integer())?.try_into().ok())
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer { min, max } => {
                write!(f, "a whole number from {} to {}", with_separators(min), with_separators(max))
            }
            Self::UnitInterval => f.write_str("a number from 0 to 1"),
            Self::Positive => f.write_str("a finite number above 0"),
            Self::Words(words) => f.write_str(&one_of(words.iter().copied())),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) => unsigned_zero(*real).fmt(f),
            Self::Word(word) => word.fmt(f),
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Real(a), Self::Real(b)) => unsigned_zero(*a).total_cmp(&unsigned_zero(*b)),
            (Self::Word(a), Self::Word(b)) => a.cmp(b),
            (Self::Integer(_), _) | (_, Self::Word(_)) => Ordering::Less,
            _ => Ordering::Greater,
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

/// Declares an enum whose variants are written as words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            pub(crate) const DOMAIN: $crate::value::Domain = $crate::value::Domain::Words(&[$($word),+]);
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
