//! The label as a function of the latents.

mod expression;
mod polynomial;
mod random;
mod table;

use self::table::sign;
#[cfg(test)]
pub(crate) use self::{expression::LIMITS as EXPRESSION_LIMITS, table::MAX_TABLE_CHARS};
use crate::values::custom_target::{CustomTarget, Powers};
use crate::values::domain::{Domain, Forms};
use crate::values::field::Field;
use crate::values::value::Value;

/// A function from the latents to the label.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The product of the latents.
    Parity,
    /// The sign of their sum, with +1 for a tie.
    Majority,
    /// s1 + s1·s2 + s1·s2·s3 and so on, through all the latents.
    Staircase,
    Custom(CustomTarget),
}

impl Target {
    pub(crate) const DOMAIN: Domain = Domain::Forms(&Forms {
        words: &["parity", "majority", "staircase"],
        number: None,
        text: Some(expression::FORM),
        tables: &[table::LABELS, table::SIGNS, random::FORM],
    });

    /// The label for each of the 2^`latents` inputs. Bit i of the index is set where s_i = -1.
    pub fn truth_table(&self, latents: usize) -> Vec<f64> {
        let inputs = 0..1_usize << latents;
        match self {
            Self::Parity => inputs.map(parity).collect(),
            Self::Majority => inputs.map(|input| sign(2 * input.count_ones() as usize <= latents)).collect(),
            Self::Staircase => {
                inputs.map(|input| (1..=latents).map(|bits| parity(input % (1 << bits))).sum()).collect()
            }
            Self::Custom(custom) => custom.function().truth_table(latents),
        }
    }

    /// Its terms, if it is a polynomial in latents of any value.
    pub(crate) fn terms(&self, latents: usize) -> Option<Vec<(Powers, f64)>> {
        let product = |factors: usize| (std::array::from_fn(|latent| u8::from(latent < factors)), 1.0);
        match self {
            Self::Parity => Some(vec![product(latents)]),
            Self::Majority => None,
            Self::Staircase => Some((1..=latents).map(product).collect()),
            Self::Custom(custom) => custom.function().terms(),
        }
    }

    /// The simpler target that it becomes when latents are signs, whose squares are 1, if there is one.
    pub(crate) fn on_signs(&self) -> Option<Self> {
        if let Self::Custom(custom) = self {
            custom.function().on_signs().cloned().map(Self::Custom)
        } else {
            None
        }
    }

    pub(crate) fn misfit(&self, latents: usize) -> Option<String> {
        if let Self::Custom(custom) = self { custom.function().misfit(latents) } else { None }
    }

    pub(crate) fn is_constant(&self) -> bool {
        matches!(self, Self::Custom(custom) if custom.function().is_constant())
    }
}

fn parity(input: usize) -> f64 {
    sign(input.count_ones().is_multiple_of(2))
}

impl Field for Target {
    fn to_value(&self) -> Value {
        match self {
            Self::Parity => Value::Word("parity"),
            Self::Majority => Value::Word("majority"),
            Self::Staircase => Value::Word("staircase"),
            Self::Custom(custom) => Value::Target(custom.clone()),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word("parity") => Some(Self::Parity),
            Value::Word("majority") => Some(Self::Majority),
            Value::Word("staircase") => Some(Self::Staircase),
            Value::Target(custom) => Some(Self::Custom(custom.clone())),
            _ => None,
        }
    }
}
