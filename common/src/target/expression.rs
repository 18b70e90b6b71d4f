//! Reads a polynomial such as `s1*s2 + 0.5*(s3 - 1)`, and multiplies it out.

use super::polynomial::Polynomial;
use super::{Function, custom};
use crate::cell::MAX_LATENTS;
use crate::domain::{Domain, MAX_MAGNITUDE, TextForm};
use crate::number::{parse_real, with_separators};
use crate::value::Value;
use crate::wording::quoted;

pub(super) const FORM: TextForm = TextForm { description: "a polynomial such as `s1*s2 + 0.5*s3`", read };

pub(crate) struct Limits {
    /// As typed, and also multiplied out, which is how a trial carries it.
    pub(crate) chars: usize,
    pub(crate) nesting: usize,
    /// Products of two terms. A polynomial that is already multiplied out needs fewer.
    pub(crate) products: usize,
}

pub(crate) const LIMITS: Limits = Limits { chars: 8192, nesting: 16, products: 4096 };

fn read(text: &str) -> Result<Value, String> {
    let too_long =
        |when| format!("must be at most {} characters{when}", with_separators(LIMITS.chars as u64));
    if text.chars().count() > LIMITS.chars {
        return Err(too_long(""));
    }
    let mut reader = Reader { rest: text, products: 0 };
    let polynomial = reader.sum(0)?;
    if !reader.rest.is_empty() {
        return Err(reader.expected("`+`, `-`, `*` or `/`"));
    }
    if !polynomial.terms().all(|(_, coefficient)| coefficient.abs() <= MAX_MAGNITUDE as f64) {
        return Err(format!("has a coefficient that is not {}", Domain::SIGNED));
    }
    if polynomial.to_string().len() > LIMITS.chars {
        return Err(too_long(" when multiplied out"));
    }
    Ok(custom(polynomial))
}

struct Reader<'a> {
    rest: &'a str,
    products: usize,
}

impl Reader<'_> {
    fn sum(&mut self, depth: usize) -> Result<Polynomial, String> {
        let mut sum = self.product(depth)?;
        // The sign is read as part of the next term.
        while self.rest.starts_with(['+', '-', '−']) {
            self.product(depth)?.terms().for_each(|(bits, coefficient)| sum.add(bits, coefficient));
        }
        Ok(sum)
    }

    fn product(&mut self, depth: usize) -> Result<Polynomial, String> {
        let mut product = self.signed_factor(depth)?;
        loop {
            let factor = if self.take(&['*', '·', '×']) {
                self.signed_factor(depth)?
            } else if self.take(&['/']) {
                reciprocal(&self.signed_factor(depth)?)
                    .ok_or("can be divided only by a number other than 0")?
            } else {
                return Ok(product);
            };
            self.products += product.terms().len() * factor.terms().len();
            if self.products > LIMITS.products {
                let limit = with_separators(LIMITS.products as u64);
                return Err(format!(
                    "takes more than {limit} products to multiply out; give it as a `table`"
                ));
            }
            product = product.times(&factor);
        }
    }

    fn signed_factor(&mut self, depth: usize) -> Result<Polynomial, String> {
        // Two signs, as in the `+ -0.5*s1` that programs write.
        self.take(&['+']);
        let is_negative = self.take(&['-', '−']) ^ self.take(&['-', '−']);
        let factor = self.factor(depth)?;
        Ok(if is_negative { factor.times(&Polynomial::term(0, -1.0)) } else { factor })
    }

    fn factor(&mut self, depth: usize) -> Result<Polynomial, String> {
        if self.take(&['(']) {
            if depth == LIMITS.nesting {
                return Err(format!("may nest brackets at most {} deep", LIMITS.nesting));
            }
            let sum = self.sum(depth + 1)?;
            return if self.take(&[')']) { Ok(sum) } else { Err(self.expected("an operator or `)`")) };
        }
        let (len, term) = match self.rest.strip_prefix(['s', 'S']) {
            Some(after) => {
                let digits = after.strip_prefix('_').unwrap_or(after);
                let count = digits.bytes().take_while(u8::is_ascii_digit).count();
                let bit = digits[..count].parse().ok().filter(|bit| (1..=MAX_LATENTS).contains(bit));
                let bit = bit.ok_or_else(|| self.expected(&format!("a bit from s1 to s{MAX_LATENTS}")))?;
                (self.rest.len() - digits.len() + count, Polynomial::term(1 << (bit - 1), 1.0))
            }
            None => {
                let len = number_len(self.rest);
                let number = parse_real(&self.rest[..len]);
                let number = number.ok_or_else(|| self.expected("a number, a bit such as s1, or `(`"))?;
                (len, Polynomial::term(0, number))
            }
        };
        self.rest = self.rest[len..].trim_start();
        Ok(term)
    }

    fn take(&mut self, any_of: &[char]) -> bool {
        self.rest.strip_prefix(any_of).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let place = if self.rest.is_empty() { "its end".to_owned() } else { quoted(self.rest) };
        format!("is not a polynomial: expected {what} at {place}")
    }
}

fn reciprocal(divisor: &Polynomial) -> Option<Polynomial> {
    let (_, number) = divisor.terms().next().filter(|_| divisor.is_constant())?;
    Some(Polynomial::term(0, 1.0 / number))
}

fn number_len(text: &str) -> usize {
    let is_part = |&(at, byte): &(usize, u8)| match byte {
        b'+' | b'-' => text[..at].ends_with(['e', 'E']),
        _ => matches!(byte, b'0'..=b'9' | b'.' | b'_' | b'e' | b'E'),
    };
    text.bytes().enumerate().take_while(is_part).count()
}
