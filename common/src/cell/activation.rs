//! The nonlinearity of the hidden layer.

use std::f64::consts::TAU;

use crate::values::domain::{Content, Domain, Forms, TableForm};
use crate::values::field::Field;
use crate::values::random::random_words;
use crate::values::value::{List, Value};

const MAX_DEGREE: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Activation {
    Relu,
    Tanh,
    /// The exponential's series up to degree 8.
    Exp8,
    /// By its coefficients, lowest first.
    Poly(List),
    /// A random polynomial of this degree, whose derivative has standard normal Hermite coefficients.
    Hermite(usize),
}

impl Activation {
    pub(crate) const DOMAIN: Domain = Domain::Forms(&Forms {
        words: &["relu", "tanh", "exp8"],
        number: None,
        text: None,
        tables: &[
            TableForm {
                key: "poly",
                placeholder: "[C0,C1,…]",
                content: Content::Numbers { each: Domain::SIGNED, len: [2, MAX_DEGREE + 1], make: read_poly },
            },
            TableForm {
                key: "hermite",
                placeholder: "DEGREE",
                content: Content::Integer {
                    min: 1,
                    max: MAX_DEGREE as u64,
                    make: |degree| Self::Hermite(degree as usize).to_value(),
                },
            },
        ],
    });
}

fn read_poly(mut coefficients: Vec<f64>) -> Result<Value, String> {
    let degree =
        coefficients.iter().rposition(|&coefficient| coefficient != 0.0).filter(|&degree| degree > 0);
    coefficients.truncate(1 + degree.ok_or("needs a coefficient after the first that is not 0")?);
    Ok(Value::List(List::new("poly", coefficients)))
}

impl Field for Activation {
    fn to_value(&self) -> Value {
        match self {
            Self::Relu => Value::Word("relu"),
            Self::Tanh => Value::Word("tanh"),
            Self::Exp8 => Value::Word("exp8"),
            Self::Poly(coefficients) => Value::List(coefficients.clone()),
            Self::Hermite(degree) => Value::List(List::new("hermite", vec![*degree as f64])),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word("relu") => Some(Self::Relu),
            Value::Word("tanh") => Some(Self::Tanh),
            Value::Word("exp8") => Some(Self::Exp8),
            Value::List(list) if list.key() == "hermite" => Some(Self::Hermite(list[0] as usize)),
            Value::List(list) => Some(Self::Poly(list.clone())),
            _ => None,
        }
    }
}

impl Activation {
    /// Its coefficients in the trial of that seed, lowest first, if it is a polynomial.
    pub(crate) fn polynomial(&self, seed: u64) -> Option<Vec<f64>> {
        match self {
            Activation::Relu | Activation::Tanh => None,
            Activation::Exp8 => Some((0..=8).map(|k| 1.0 / f64::from((1..=k).product::<u32>())).collect()),
            Activation::Poly(coefficients) => Some(coefficients.to_vec()),
            Activation::Hermite(degree) => {
                let weights: Vec<_> = (0..*degree as u64).map(|index| normal(seed, index)).collect();
                Some(integral_of_hermite_series(&weights))
            }
        }
    }
}

/// Box and Muller's transform.
fn normal(seed: u64, index: u64) -> f64 {
    let [radius, angle] =
        random_words("hermite", seed, index).map(|word| ((word >> 11) + 1) as f64 / (1_u64 << 53) as f64);
    libm::sqrt(-2.0 * libm::log(radius)) * libm::cos(TAU * angle)
}

/// The monomial coefficients of the integral from 0 of Σ weights[n]·He_n.
fn integral_of_hermite_series(weights: &[f64]) -> Vec<f64> {
    let mut integral = vec![0.0; weights.len() + 1];
    for (n, weight) in weights.iter().enumerate() {
        // He_n has every second power from n down, each coefficient a simple multiple of the last.
        let mut coefficient = 1.0;
        for (step, power) in (0..=n).rev().step_by(2).enumerate() {
            integral[power + 1] += weight * coefficient / (power + 1) as f64;
            coefficient = -coefficient * (power * power.saturating_sub(1)) as f64 / (2 * step + 2) as f64;
        }
    }
    integral
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hermite_polynomials_are_the_probabilists() {
        // He_4 = x⁴ - 6x² + 3 and He_1 = x.
        assert_eq!(integral_of_hermite_series(&[0.0, 2.0, 0.0, 0.0, 5.0]), [0.0, 15.0, 1.0, -10.0, 0.0, 1.0]);
    }

    #[test]
    fn weights_are_standard_normal() {
        let moment = |power| (0..20_000).map(|seed| normal(seed, 1).powi(power)).sum::<f64>() / 20_000.0;
        assert!(moment(1).abs() < 0.03 && (moment(2) - 1.0).abs() < 0.04 && (moment(4) - 3.0).abs() < 0.3);
    }
}
