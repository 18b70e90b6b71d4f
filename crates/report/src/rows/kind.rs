//! The types of columns, for a format that must state them before the first row.

use std::collections::HashMap;

use latentsweep_common::{Campaign, Parameter, Value};

use super::field::Field;

/// By the name of the column.
pub(super) type Kinds = HashMap<&'static str, Kind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    Integer,
    Real,
    Text,
}

impl Kind {
    /// For a column of results that is no parameter.
    pub(super) fn of_result(name: &str) -> Self {
        match name {
            "sweep" | "status" | "stopped" | "tuned" | "size_status" | "host" | "version" | "device" => {
                Self::Text
            }
            "seed" | "samples" | "samples_before" | "planned" | "n" | "reached" | "diverged" => Self::Integer,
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
            Field::Text(_) | Field::Name(_) => Some(Self::Text),
            Field::Truth(_) => Some(Self::Boolean),
            Field::Count(_) | Field::PartialCount(_) | Field::Seed(_) | Field::Negative(_) => {
                Some(Self::Integer)
            }
            Field::Exact(_) | Field::Samples(_) | Field::Never(_) | Field::Measure(_) | Field::Metric(_) => {
                Some(Self::Real)
            }
        }
    }

    /// A mixture of whole numbers and reals is real. Any other, such as of numbers and `auto`, is text.
    pub(super) fn for_all(kinds: impl Iterator<Item = Self>) -> Self {
        let both = |kind, other| match (kind, other) {
            _ if kind == other => kind,
            (Self::Integer | Self::Real, Self::Integer | Self::Real) => Self::Real,
            _ => Self::Text,
        };
        kinds.reduce(both).unwrap_or(Self::Real)
    }
}
