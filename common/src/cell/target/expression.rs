//! Reads a polynomial such as `s1*s2 + 0.5*(s3 - 1)`, and multiplies it out.

use super::polynomial::Polynomial;
use crate::text::number::with_separators;
use crate::text::wording::quoted;
use crate::values::custom_target::Function;
use crate::values::domain::MAX_LATENTS;
use crate::values::domain::{Domain, MAX_MAGNITUDE, TextForm};
use crate::values::expression::{Expression, Grammar};
use crate::values::value::Value;

pub(super) const FORM: TextForm = TextForm { description: "a polynomial such as `s1*s2 + 0.5*s3`", read };

pub(crate) struct Limits {
    /// As typed, and also multiplied out, which is how a trial carries it.
    pub(crate) chars: usize,
    /// Products of two terms. A polynomial that is already multiplied out needs fewer.
    pub(crate) products: usize,
}

pub(crate) const LIMITS: Limits = Limits { chars: 8192, products: 4096 };

const GRAMMAR: Grammar =
    Grammar { noun: "polynomial", name: "a bit such as s1", has_powers_and_calls: false };

fn read(text: &str) -> Result<Value, String> {
    let too_long =
        |when| format!("must be at most {} characters{when}", with_separators(LIMITS.chars as u64));
    if text.chars().count() > LIMITS.chars {
        return Err(too_long(""));
    }
    let polynomial = multiply_out(&GRAMMAR.read(text)?, &mut 0)?;
    if !polynomial.terms().all(|(_, coefficient)| coefficient.abs() <= MAX_MAGNITUDE as f64) {
        return Err(format!("has a coefficient that is not {}", Domain::SIGNED));
    }
    if polynomial.to_string().len() > LIMITS.chars {
        return Err(too_long(" when multiplied out"));
    }
    Ok(Value::target(polynomial))
}

/// `products` counts the products of two terms so far.
fn multiply_out(expression: &Expression, products: &mut usize) -> Result<Polynomial, String> {
    match expression {
        Expression::Number(number) => Ok(Polynomial::term(0, *number)),
        Expression::Name(name) => Ok(Polynomial::term(1 << (bit(name)? - 1), 1.0)),
        Expression::Negative(inner) => Ok(multiply_out(inner, products)?.times(&Polynomial::term(0, -1.0))),
        Expression::Sum(terms) => {
            terms[1..].iter().try_fold(multiply_out(&terms[0], products)?, |mut sum, term| {
                multiply_out(term, products)?
                    .terms()
                    .for_each(|(bits, coefficient)| sum.add(bits, coefficient));
                Ok(sum)
            })
        }
        Expression::Product(first, others) => {
            others.iter().try_fold(multiply_out(first, products)?, |product, (factor, divides)| {
                let mut factor = multiply_out(factor, products)?;
                if *divides {
                    factor = reciprocal(&factor).ok_or("can be divided only by a number other than 0")?;
                }
                *products += product.terms().len() * factor.terms().len();
                if *products > LIMITS.products {
                    let limit = with_separators(LIMITS.products as u64);
                    return Err(format!(
                        "takes more than {limit} products to multiply out; give it as a `table`"
                    ));
                }
                Ok(product.times(&factor))
            })
        }
        Expression::Power(_) | Expression::Call(..) => Err("may have no powers or functions".to_owned()),
    }
}

/// Counting from 1.
fn bit(name: &str) -> Result<usize, String> {
    let digits = name.strip_prefix(['s', 'S']).map(|after| after.strip_prefix('_').unwrap_or(after));
    let bit = digits.and_then(|digits| digits.parse().ok()).filter(|bit| (1..=MAX_LATENTS).contains(bit));
    bit.ok_or_else(|| {
        format!("is not a polynomial: expected a bit from s1 to s{MAX_LATENTS} at {}", quoted(name))
    })
}

fn reciprocal(divisor: &Polynomial) -> Option<Polynomial> {
    let (_, number) = divisor.terms().next().filter(|_| divisor.is_constant())?;
    Some(Polynomial::term(0, 1.0 / number))
}
