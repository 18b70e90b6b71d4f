//! Reads a polynomial such as `s1^2*s2 + 0.5*(s3 - 1)`, and multiplies it out.

use super::polynomial::Polynomial;
use crate::text::number::with_separators;
use crate::text::wording::quoted;
use crate::values::custom_target::{CustomTarget, Function};
use crate::values::domain::MAX_LATENTS;
use crate::values::domain::{Domain, MAX_MAGNITUDE, TextForm};
use crate::values::expression::{Expression, Grammar};
use crate::values::value::Value;

pub(super) const FORM: TextForm = TextForm { description: "a polynomial such as `s1*s2 + 0.5*s3`", read };

pub(crate) struct Limits {
    /// The most characters, both as typed and once multiplied out, which is how a trial carries it.
    pub(crate) chars: usize,
    /// The most products of two terms. A polynomial that is already multiplied out needs fewer.
    pub(crate) products: usize,
}

pub(crate) const LIMITS: Limits = Limits { chars: 8192, products: 4096 };

const MAX_POWER: u8 = 16;

const GRAMMAR: Grammar =
    Grammar { noun: "polynomial", name: "a latent such as s1", has_powers_and_calls: true };

fn too_long(when: &str) -> String {
    format!("must be at most {} characters{when}", with_separators(LIMITS.chars as u64))
}

/// The law of the latents is not known yet, so it is multiplied out both for signs and for any values.
fn read(text: &str) -> Result<Value, String> {
    if text.chars().count() > LIMITS.chars {
        return Err(too_long(""));
    }
    let expression = GRAMMAR.read(text)?;
    let mut on_signs = Expansion { on_signs: true, products: 0 }.within_limits(&expression)?;
    match (Expansion { on_signs: false, products: 0 }).within_limits(&expression) {
        Ok(mut on_any) if !on_any.iter().eq(on_signs.iter()) => {
            on_any.on_signs = Some(CustomTarget::new(on_signs));
            Ok(Value::target(on_any))
        }
        on_any => {
            on_signs.needs_signs = on_any.is_err();
            Ok(Value::target(on_signs))
        }
    }
}

struct Expansion {
    on_signs: bool,
    /// The products of two terms so far.
    products: usize,
}

impl Expansion {
    fn within_limits(mut self, expression: &Expression) -> Result<Polynomial, String> {
        let polynomial = self.of(expression)?;
        if !polynomial.iter().all(|(_, coefficient)| coefficient.abs() <= MAX_MAGNITUDE as f64) {
            return Err(format!("has a coefficient that is not {}", Domain::SIGNED));
        }
        if polynomial.to_string().len() > LIMITS.chars {
            return Err(too_long(" when multiplied out"));
        }
        Ok(polynomial)
    }

    fn of(&mut self, expression: &Expression) -> Result<Polynomial, String> {
        match expression {
            Expression::Number(number) => Ok(Polynomial::term(0, *number)),
            Expression::Name(name) => Ok(Polynomial::term(1 << (8 * (latent(name)? - 1)), 1.0)),
            Expression::Negative(inner) => {
                Ok(self.of(inner)?.times(&Polynomial::term(0, -1.0), self.on_signs))
            }
            Expression::Sum(terms) => terms[1..].iter().try_fold(self.of(&terms[0])?, |mut sum, term| {
                self.of(term)?.iter().for_each(|(monomial, coefficient)| sum.add(monomial, coefficient));
                Ok(sum)
            }),
            Expression::Product(first, others) => {
                others.iter().try_fold(self.of(first)?, |product, (factor, divides)| {
                    let mut factor = self.of(factor)?;
                    if *divides {
                        factor = reciprocal(&factor).ok_or("can be divided only by a number other than 0")?;
                    }
                    self.product(&product, &factor)
                })
            }
            Expression::Power(parts) => {
                let is_written = |&power: &u8| matches!(parts[1], Expression::Number(number) if number == f64::from(power));
                let power = (0..=MAX_POWER).find(is_written);
                let power =
                    power.ok_or_else(|| format!("may have only whole powers from 0 to {MAX_POWER}"))?;
                let (base, before) = (self.of(&parts[0])?, self.products);
                let result =
                    (0..power).try_fold(Polynomial::term(0, 1.0), |result, _| self.product(&result, &base));
                // A power of a single term does not count toward the limit, so that a trial's own text always parses.
                if base.iter().len() == 1 {
                    self.products = before;
                }
                result
            }
            Expression::Call(..) => Err("may have no functions".to_owned()),
        }
    }

    fn product(&mut self, one: &Polynomial, other: &Polynomial) -> Result<Polynomial, String> {
        self.products += one.iter().len() * other.iter().len();
        if self.products > LIMITS.products {
            let limit = with_separators(LIMITS.products as u64);
            return Err(format!("takes more than {limit} products to multiply out; give it as a `table`"));
        }
        let product = one.times(other, self.on_signs);
        let is_low =
            product.iter().flat_map(|(monomial, _)| monomial.to_le_bytes()).all(|power| power <= MAX_POWER);
        is_low.then_some(product).ok_or_else(|| format!("has a power above {MAX_POWER}"))
    }
}

/// The number of the latent with this `name`, counting from 1.
fn latent(name: &str) -> Result<usize, String> {
    let digits = name.strip_prefix(['s', 'S']).map(|after| after.strip_prefix('_').unwrap_or(after));
    let number = digits.and_then(|digits| digits.parse().ok()).filter(|n| (1..=MAX_LATENTS).contains(n));
    number.ok_or_else(|| {
        format!("is not a polynomial: expected a latent from s1 to s{MAX_LATENTS} at {}", quoted(name))
    })
}

fn reciprocal(divisor: &Polynomial) -> Option<Polynomial> {
    let (_, number) = divisor.iter().next().filter(|_| divisor.is_constant())?;
    Some(Polynomial::term(0, 1.0 / number))
}
