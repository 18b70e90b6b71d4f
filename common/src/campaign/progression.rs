//! Evenly spaced values that are never listed.

use crate::values::value::Value;

/// `first` and `step` count units of 10^-`scale`.
#[derive(Clone, Debug)]
pub(super) struct Progression {
    pub(super) first: i128,
    pub(super) step: i128,
    pub(super) scale: u32,
    pub(super) len: u64,
    pub(super) is_whole: bool,
}

impl Progression {
    /// 0, 1, …, `len` - 1.
    pub(super) fn counting(len: u64) -> Self {
        Self { first: 0, step: 1, scale: 0, len, is_whole: true }
    }

    pub(super) fn descends(&self) -> bool {
        self.step < 0
    }

    pub(super) fn get(&self, index: u64) -> Value {
        to_value(self.first + self.step * i128::from(index), self.scale, self.is_whole)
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
