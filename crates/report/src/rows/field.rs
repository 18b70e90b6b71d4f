//! One entry of a row, before a format spells it.

use latentsweep_common::Value;
use latentsweep_statistics::with_point;

/// Far more than any interval resolves, and few enough to hide rounding error.
const STATISTIC_DIGITS: usize = 12;

#[derive(Clone, Debug)]
pub(crate) enum Field {
    Withheld,
    Text(String),
    Count(u64),
    /// A count of findings that is short of the trials planned.
    PartialCount(u64),
    Seed(u64),
    /// A user's param that is a whole number below zero.
    Negative(i64),
    /// Shown in full by every format.
    Exact(f64),
    /// A statistic in samples, which may be infinite.
    Samples(f64),
    /// A real that tables shorten to a few decimals.
    Measure(f64),
}

impl Field {
    /// The spelling for programs, where every real has a decimal point.
    pub(super) fn into_plain(self) -> String {
        match self {
            Self::Withheld => String::new(),
            Self::Text(text) => text,
            Self::Count(integer) | Self::PartialCount(integer) | Self::Seed(integer) => integer.to_string(),
            Self::Negative(integer) => integer.to_string(),
            Self::Exact(real) => with_point(real),
            Self::Samples(real) | Self::Measure(real) => with_point(rounded(real)),
        }
    }

    pub(super) fn is_finite_number(&self) -> bool {
        match self {
            Self::Withheld | Self::Text(_) => false,
            Self::Count(_) | Self::PartialCount(_) | Self::Seed(_) | Self::Negative(_) => true,
            Self::Exact(real) | Self::Samples(real) | Self::Measure(real) => real.is_finite(),
        }
    }
}

impl From<Value> for Field {
    fn from(value: Value) -> Self {
        match value {
            Value::Integer(integer) => Self::Count(integer),
            Value::Real(real) => Self::Exact(real),
            Value::Negative(integer) => Self::Negative(integer),
            _ => Self::Text(value.label()),
        }
    }
}

pub(super) fn rounded(real: f64) -> f64 {
    format!("{real:.*e}", STATISTIC_DIGITS - 1).parse().unwrap_or(real)
}
