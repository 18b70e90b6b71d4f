//! The types of columns, for a format that must state them before the first row.

use latentsweep_common::{Campaign, Parameter, Value};

use super::field::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    Integer,
    Real,
    Text,
}

impl Kind {
    /// For a column that follows the parameters.
    pub(super) fn of_result(name: &str) -> Self {
        match name {
            "status" | "stopped" | "size_status" | "host" | "version" | "device" => Self::Text,
            "seed" | "samples" | "planned" | "n" | "reached" => Self::Integer,
            _ => Self::Real,
        }
    }

    pub(super) fn of_parameter(parameter: &Parameter, campaign: &Campaign) -> Self {
        let values = campaign.sweeps().iter().flat_map(|sweep| sweep.each_kind_shown(parameter));
        Self::for_all(values.filter_map(|value| match value {
            Value::Word("false" | "true") => Some(Self::Boolean),
            value => Self::of_field(&value.into()),
        }))
    }

    pub(super) fn of_field(field: &Field) -> Option<Self> {
        match field {
            Field::Withheld => None,
            Field::Text(_) => Some(Self::Text),
            Field::Count(_) | Field::PartialCount(_) | Field::Seed(_) | Field::Negative(_) => {
                Some(Self::Integer)
            }
            Field::Exact(_) | Field::Samples(_) | Field::Measure(_) => Some(Self::Real),
        }
    }

    /// A mixture, such as of numbers and `auto`, is text.
    pub(super) fn for_all(kinds: impl Iterator<Item = Self>) -> Self {
        kinds.reduce(|kind, other| if kind == other { kind } else { Self::Text }).unwrap_or(Self::Real)
    }
}
