//! The values of one key, in the order written.

use std::collections::{BTreeSet, HashSet};
use std::mem::discriminant;
use std::sync::Arc;

use crate::values::value::Value;

/// Never empty, and cheap to clone, since every sweep shares the top level's axes.
#[derive(Clone, Debug)]
pub(super) enum Axis {
    Listed {
        values: Arc<[Value]>,
        ascending: Arc<[usize]>,
    },
    /// Evenly spaced values that are never listed. `first` and `step` count units of 10^-`scale`.
    Stepped {
        first: i128,
        step: i128,
        scale: u32,
        len: u64,
        is_whole: bool,
    },
}

impl Axis {
    pub(super) fn listed(values: Vec<Value>) -> Self {
        let mut ascending: Vec<_> = (0..values.len()).collect();
        ascending.sort_by_key(|&index| &values[index]);
        Self::Listed { values: values.into(), ascending: ascending.into() }
    }

    /// 0, 1, …, `len` - 1.
    pub(super) fn counting(len: u64) -> Self {
        Self::Stepped { first: 0, step: 1, scale: 0, len, is_whole: true }
    }

    pub(super) fn len(&self) -> u64 {
        match self {
            Self::Listed { values, .. } => values.len() as u64,
            Self::Stepped { len, .. } => *len,
        }
    }

    pub(super) fn get(&self, index: u64) -> Value {
        match *self {
            Self::Listed { ref values, .. } => values[index as usize].clone(),
            Self::Stepped { first, step, scale, is_whole, .. } => {
                to_value(first + step * i128::from(index), scale, is_whole)
            }
        }
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Keeps the first of equal values.
    pub(super) fn without_repeats(&self) -> Self {
        let Self::Listed { values, .. } = self else { return self.clone() };
        let mut seen = BTreeSet::new();
        Self::listed(values.iter().filter(|&value| seen.insert(value)).cloned().collect())
    }

    pub(super) fn has_formulas(&self) -> bool {
        // Formulas sort last.
        matches!(self.get(self.index_at_rank(self.len() - 1)), Value::Formula(_))
    }

    pub(super) fn extremes(&self) -> [Value; 2] {
        [0, self.len() - 1].map(|rank| self.get(self.index_at_rank(rank)))
    }

    /// An upper bound on the bytes that one value takes in a trial's text.
    pub(super) fn longest_spelling(&self) -> usize {
        const LONGEST_NUMBER: usize = 32;
        let Self::Listed { values, .. } = self else { return LONGEST_NUMBER };
        values.iter().map(|value| value.json().len()).max().unwrap_or(0)
    }

    /// The first value of each kind, such as a number and a word.
    pub(super) fn each_kind(&self) -> impl Iterator<Item = Value> {
        let mut seen = HashSet::new();
        let len = if let Self::Stepped { .. } = self { 1 } else { self.len() };
        (0..len).map(|index| self.get(index)).filter(move |value| seen.insert(discriminant(value)))
    }

    pub(super) fn contains(&self, value: &Value) -> bool {
        self.indices_of(value).next().is_some()
    }

    /// Every index that holds `value`, by binary search.
    pub(super) fn indices_of(&self, value: &Value) -> impl Iterator<Item = u64> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(self.index_at_rank(middle)) < *value {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        (low..self.len())
            .map(|rank| self.index_at_rank(rank))
            .take_while(move |&index| self.get(index) == *value)
    }

    fn index_at_rank(&self, rank: u64) -> u64 {
        match self {
            Self::Listed { ascending, .. } => ascending[rank as usize] as u64,
            Self::Stepped { step: ..0, .. } => self.len() - 1 - rank,
            Self::Stepped { .. } => rank,
        }
    }
}

pub(super) fn to_value(units: i128, scale: u32, is_whole: bool) -> Value {
    if is_whole {
        Value::whole(units)
    } else if units.abs() < 1 << f64::MANTISSA_DIGITS && scale <= f64::DIGITS {
        // Both operands are exact, so the quotient is rounded once, as parsing would round it.
        Value::Real(units as f64 / 10_u64.pow(scale) as f64)
    } else {
        Value::Real(format!("{units}e-{scale}").parse().expect("digits and an exponent are a number"))
    }
}
