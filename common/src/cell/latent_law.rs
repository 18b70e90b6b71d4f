//! The distribution of each latent.

use crate::values::domain::{Content, Domain, Forms, TableForm};
use crate::values::field::Field;
use crate::values::value::{List, Value};

/// Each has mean 0 and variance 1, and is symmetric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LatentLaw {
    Sign,
    /// Three or more values, equally likely and evenly spaced.
    Levels(u32),
    Gaussian,
}

impl LatentLaw {
    pub(crate) const DOMAIN: Domain = Domain::Forms(&Forms {
        words: &["sign", "gaussian"],
        number: None,
        text: None,
        tables: &[TableForm {
            key: "levels",
            placeholder: "COUNT",
            content: Content::Integer {
                min: 2,
                max: 1024,
                make: |count| if count == 2 { Self::Sign } else { Self::Levels(count as u32) }.to_value(),
            },
        }],
    });

    /// Its values in ascending order, unless they are a continuum.
    pub fn levels(self) -> Option<Vec<f64>> {
        let count = match self {
            Self::Sign => 2,
            Self::Levels(count) => count,
            Self::Gaussian => return None,
        };
        let half_gap = libm::sqrt(3.0 / f64::from(count * count - 1));
        Some((0..count).map(|level| (f64::from(2 * level + 1) - f64::from(count)) * half_gap).collect())
    }

    /// E[s^`power`].
    pub(crate) fn moment(self, power: u8) -> f64 {
        match self.levels() {
            _ if power % 2 == 1 => 0.0,
            _ if power <= 2 => 1.0,
            Some(levels) => {
                levels.iter().map(|&level| libm::pow(level, power.into())).sum::<f64>() / levels.len() as f64
            }
            None => (1..power).step_by(2).map(f64::from).product(),
        }
    }
}

impl Field for LatentLaw {
    fn to_value(&self) -> Value {
        match self {
            Self::Sign => Value::Word("sign"),
            Self::Levels(count) => Value::List(List::new("levels", vec![f64::from(*count)])),
            Self::Gaussian => Value::Word("gaussian"),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word("sign") => Some(Self::Sign),
            Value::Word("gaussian") => Some(Self::Gaussian),
            Value::List(list) => Some(Self::Levels(list[0] as u32)),
            _ => None,
        }
    }
}
