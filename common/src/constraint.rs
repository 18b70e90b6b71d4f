//! Limits that tie two parameters together.

use std::fmt;

use crate::cell::Cell;
use crate::number::with_separators;
use crate::parameter::Parameter;
use crate::value::Field;

/// A rule on a pair of whole-number parameters.
///
/// Each rule is monotone in both, so a grid obeys it wherever the extremes of its two axes do.
pub(crate) struct Constraint {
    pub(crate) names: [&'static str; 2],
    rule: Rule,
}

enum Rule {
    AtLeast,
    ProductAtMost(u64),
}

pub(crate) static CONSTRAINTS: &[Constraint] = &[
    Constraint { names: ["d", "latents"], rule: Rule::AtLeast },
    Constraint { names: ["d", "width"], rule: Rule::ProductAtMost(1 << 28) },
    Constraint { names: ["batch", "d"], rule: Rule::ProductAtMost(1 << 26) },
    Constraint { names: ["batch", "width"], rule: Rule::ProductAtMost(1 << 26) },
];

impl Constraint {
    pub(crate) fn operands(&self, cell: &Cell) -> [u64; 2] {
        self.names.map(|name| {
            let value = Parameter::named(name).map(|parameter| parameter.value(cell));
            value.as_ref().and_then(u64::from_value).unwrap_or_default()
        })
    }

    pub(crate) fn allows(&self, [first, second]: [u64; 2]) -> bool {
        match self.rule {
            Rule::AtLeast => first >= second,
            Rule::ProductAtMost(limit) => first.saturating_mul(second) <= limit,
        }
    }

    pub(crate) fn complaint(&self, [first, second]: [u64; 2]) -> String {
        format!("{self}, but {} = {first} and {} = {second}", self.names[0], self.names[1])
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.names;
        match self.rule {
            Rule::AtLeast => write!(f, "`{first}` must be at least `{second}`"),
            Rule::ProductAtMost(limit) => {
                write!(f, "`{first}` × `{second}` must be at most {}", with_separators(limit))
            }
        }
    }
}
