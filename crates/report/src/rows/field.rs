//! One entry of a row, before a format spells it.

use internment::Intern;
use latentsweep_common::{Cell, Parameter, Value};
use latentsweep_statistics::{Shortfall, with_point};

/// Far more than any interval resolves, and few enough to hide rounding error.
const STATISTIC_DIGITS: usize = 12;

pub(super) type Column = (&'static str, Field);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field {
    Withheld,
    Text(String),
    /// Text that a user chose, which a reader of CSV might take for a number or a gap.
    Name(String),
    /// A user's param that is true or false.
    Truth(bool),
    Count(u64),
    /// A count of findings that is short of the trials planned.
    PartialCount(u64),
    Seed(u64),
    /// A user's param that is a whole number below zero.
    Negative(i64),
    /// Shown in full by every format.
    Exact(f64),
    /// A statistic in samples.
    Samples(f64),
    /// A statistic in samples that is infinite, and why.
    Never(Shortfall),
    /// A real that tables shorten to a few decimals.
    Measure(f64),
    /// A real of any size, which tables shorten to a few digits.
    Metric(f64),
}

impl Field {
    pub(super) fn of_parameter(parameter: &Parameter, cell: &Cell) -> Self {
        match parameter.shown(cell) {
            // The released rows spell a built-in parameter's truth value as text.
            Some(Value::Word(word @ ("true" | "false"))) if !parameter.is_built_in() => {
                Self::Truth(word == "true")
            }
            value => value.into(),
        }
    }

    /// The spelling for programs, where every real has a decimal point.
    pub(super) fn into_plain(self) -> String {
        match self {
            Self::Withheld => String::new(),
            Self::Text(text) | Self::Name(text) => text,
            Self::Truth(truth) => truth.to_string(),
            Self::Never(_) => f64::INFINITY.to_string(),
            Self::Count(integer) | Self::PartialCount(integer) | Self::Seed(integer) => integer.to_string(),
            Self::Negative(integer) => integer.to_string(),
            Self::Exact(real) => with_point(real),
            Self::Samples(real) | Self::Measure(real) | Self::Metric(real) => with_point(rounded(real)),
        }
    }

    pub(super) fn is_finite_number(&self) -> bool {
        match self {
            Self::Withheld | Self::Text(_) | Self::Name(_) | Self::Truth(_) | Self::Never(_) => false,
            Self::Count(_) | Self::PartialCount(_) | Self::Seed(_) | Self::Negative(_) => true,
            Self::Exact(real) | Self::Samples(real) | Self::Measure(real) | Self::Metric(real) => {
                real.is_finite()
            }
        }
    }
}

impl From<Value> for Field {
    fn from(value: Value) -> Self {
        match value {
            Value::Integer(integer) => Self::Count(integer),
            Value::Real(real) => Self::Exact(real),
            Value::Negative(integer) => Self::Negative(integer),
            Value::Text(_) | Value::Json(_) | Value::Dataset(_) => Self::Name(value.label()),
            _ => Self::Text(value.label()),
        }
    }
}

impl From<Option<Value>> for Field {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Self::Withheld, Self::from)
    }
}

impl From<f32> for Field {
    /// By way of its shortest spelling, since widening it would add digits that mean nothing.
    fn from(real: f32) -> Self {
        real.to_string().parse().map_or(Self::Withheld, Self::Exact)
    }
}

/// A column's name that was put together at run time. There are only a few for each metric.
pub(crate) fn interned(name: &str) -> &'static str {
    Intern::<str>::from(name).as_ref()
}

pub(super) fn rounded(real: f64) -> f64 {
    format!("{real:.*e}", STATISTIC_DIGITS - 1).parse().unwrap_or(real)
}
