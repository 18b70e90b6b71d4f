//! The label as a function of the latent bits.

mod expression;
mod polynomial;
mod random;
mod table;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};

#[cfg(test)]
pub(crate) use self::{expression::LIMITS as EXPRESSION_LIMITS, table::MAX_TABLE_CHARS};
use crate::cell::Cell;
use crate::domain::{Domain, Forms};
use crate::value::{Field, Value, joined};

/// A function from the latent bits, each ±1, to the label.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The product of the bits.
    Parity,
    /// The sign of their sum, with +1 for a tie.
    Majority,
    /// s1 + s1·s2 + s1·s2·s3 and so on, through all the bits.
    Staircase,
    Custom(CustomTarget),
}

/// A target that takes more than a word to write. Its `Display` is its canonical spelling, with no spaces.
trait Function: fmt::Display + Send + Sync {
    /// As [`Target::truth_table`], for a number of bits that fits.
    fn truth_table(&self, latents: usize) -> Vec<f64>;

    /// Why it is not a function of that many bits, in words that suit "`target` …".
    fn misfit(&self, _latents: usize) -> Option<String> {
        None
    }

    fn is_constant(&self) -> bool {
        false
    }
}

/// A polynomial, a truth table or a random function. Clones share it.
#[derive(Clone)]
pub struct CustomTarget(Arc<Custom>);

struct Custom {
    text: String,
    function: Box<dyn Function>,
    identities: Identities,
}

/// By `latents` and `normalise`. A table has up to 65,536 entries, too many to hash for every trial.
type Identities = Mutex<BTreeMap<(usize, bool), Option<String>>>;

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
            Self::Custom(custom) => custom.0.function.truth_table(latents),
        }
    }

    pub(crate) fn misfit(&self, latents: usize) -> Option<String> {
        if let Self::Custom(custom) = self { custom.0.function.misfit(latents) } else { None }
    }

    pub(crate) fn is_constant(&self) -> bool {
        matches!(self, Self::Custom(custom) if custom.0.function.is_constant())
    }
}

impl Cell {
    /// The target's truth table after any scaling. Bit i of the index is set where s_i = -1.
    pub fn labels(&self) -> Vec<f64> {
        let mut labels = self.target.truth_table(self.latents);
        if self.normalise {
            scale_to_unit_variance(&mut labels);
        }
        labels
    }

    /// What stands for the target in a key: a hash of the labels, or nothing if they are parity's.
    pub(crate) fn target_identity(&self) -> Option<String> {
        static MAJORITY: Identities = Mutex::new(BTreeMap::new());
        static STAIRCASE: Identities = Mutex::new(BTreeMap::new());
        let identities = match &self.target {
            Target::Parity => return None,
            Target::Majority => &MAJORITY,
            Target::Staircase => &STAIRCASE,
            Target::Custom(custom) => &custom.0.identities,
        };
        let hash = || {
            let labels = self.labels();
            (labels != Target::Parity.truth_table(self.latents))
                .then(|| hex::encode(Sha256::digest(joined(&labels))))
        };
        let mut identities = identities.lock().unwrap_or_else(PoisonError::into_inner);
        identities.entry((self.latents, self.normalise)).or_insert_with(hash).clone()
    }
}

fn scale_to_unit_variance(labels: &mut [f64]) {
    // In units of the largest label, so that the squares of tiny ones do not vanish.
    let unit = labels.iter().fold(f64::MIN_POSITIVE, |largest, label| label.abs().max(largest));
    let count = labels.len() as f64;
    let mean = labels.iter().map(|label| label / unit).sum::<f64>() / count;
    let squares = labels.iter().map(|label| label / unit - mean).map(|offset| offset * offset);
    let deviation = libm::sqrt(squares.sum::<f64>() / count);
    if deviation > 0.0 {
        labels.iter_mut().for_each(|label| *label = *label / unit / deviation);
    }
}

fn sign(is_positive: bool) -> f64 {
    if is_positive { 1.0 } else { -1.0 }
}

fn parity(input: usize) -> f64 {
    sign(input.count_ones().is_multiple_of(2))
}

fn custom(function: impl Function + 'static) -> Value {
    let (text, function) = (function.to_string(), Box::new(function));
    Value::Target(CustomTarget(Arc::new(Custom { text, function, identities: Identities::default() })))
}

impl CustomTarget {
    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }
}

impl PartialEq for CustomTarget {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl fmt::Debug for CustomTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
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
