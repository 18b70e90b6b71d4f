//! Reads arithmetic as people type it, such as `4*2^latents` or `s1*s2 + 0.5*s3`, for formulas and for targets.

use crate::text::number::parse_real;
use crate::text::wording::quoted;

/// Of brackets, and of powers of powers.
pub(crate) const MAX_NESTING: usize = 16;

#[derive(Debug)]
pub(crate) enum Expression {
    Number(f64),
    Name(String),
    Negative(Box<Self>),
    Sum(Vec<Self>),
    /// The first factor, and each later one with whether it divides.
    Product(Box<Self>, Vec<(Self, bool)>),
    Power(Box<[Self; 2]>),
    Call(String, Vec<Self>),
}

/// What kind of text is being read.
pub(crate) struct Grammar {
    /// Such as "polynomial".
    pub(crate) noun: &'static str,
    /// How messages describe a name.
    pub(crate) name: &'static str,
    pub(crate) has_powers_and_calls: bool,
}

impl Grammar {
    /// The error suits "`key` …".
    pub(crate) fn read(&self, text: &str) -> Result<Expression, String> {
        let mut reader = Reader { grammar: self, rest: text.trim_start() };
        let expression = reader.sum(0)?;
        if reader.rest.is_empty() { Ok(expression) } else { Err(reader.expected("`+`, `-`, `*` or `/`")) }
    }
}

struct Reader<'a> {
    grammar: &'a Grammar,
    rest: &'a str,
}

impl Reader<'_> {
    fn sum(&mut self, depth: usize) -> Result<Expression, String> {
        let mut terms = vec![self.product(depth)?];
        // The sign is read as part of the next term.
        while self.rest.starts_with(['+', '-', '−']) {
            terms.push(self.product(depth)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Expression::Sum(terms) })
    }

    fn product(&mut self, depth: usize) -> Result<Expression, String> {
        let (first, mut others) = (self.signed_power(depth)?, Vec::new());
        loop {
            let divides = self.take(&["/"]);
            if !divides && !self.take(&["*", "·", "×"]) {
                return Ok(if others.is_empty() { first } else { Expression::Product(first.into(), others) });
            }
            others.push((self.signed_power(depth)?, divides));
        }
    }

    fn signed_power(&mut self, depth: usize) -> Result<Expression, String> {
        if depth > MAX_NESTING {
            return Err(format!("may nest brackets at most {MAX_NESTING} deep"));
        }
        // Two signs, as in the `+ -0.5*s1` that programs write.
        self.take(&["+"]);
        let is_negative = self.take(&["-", "−"]) ^ self.take(&["-", "−"]);
        let mut value = self.operand(depth)?;
        if self.grammar.has_powers_and_calls && self.take(&["^", "**"]) {
            value = Expression::Power([value, self.signed_power(depth + 1)?].into());
        }
        Ok(if is_negative { Expression::Negative(value.into()) } else { value })
    }

    fn operand(&mut self, depth: usize) -> Result<Expression, String> {
        if self.take(&["("]) {
            let sum = self.sum(depth + 1)?;
            return self.close(sum);
        }
        if !self.rest.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            let len = number_len(self.rest);
            let number = parse_real(&self.rest[..len]);
            let number =
                number.ok_or_else(|| self.expected(&format!("a number, {}, or `(`", self.grammar.name)))?;
            self.rest = self.rest[len..].trim_start();
            return Ok(Expression::Number(number));
        }
        let len = self.rest.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        let (name, rest) = self.rest.split_at(len.unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        if !(self.grammar.has_powers_and_calls && self.take(&["("])) {
            return Ok(Expression::Name(name.to_owned()));
        }
        let mut arguments = vec![self.sum(depth + 1)?];
        while self.take(&[","]) {
            arguments.push(self.sum(depth + 1)?);
        }
        self.close(Expression::Call(name.to_owned(), arguments))
    }

    fn close(&mut self, inside: Expression) -> Result<Expression, String> {
        if self.take(&[")"]) { Ok(inside) } else { Err(self.expected("an operator or `)`")) }
    }

    fn take(&mut self, any_of: &[&str]) -> bool {
        let rest = any_of.iter().find_map(|token| self.rest.strip_prefix(token));
        rest.map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let place = if self.rest.is_empty() { "its end".to_owned() } else { quoted(self.rest) };
        format!("is not a {}: expected {what} at {place}", self.grammar.noun)
    }
}

fn number_len(text: &str) -> usize {
    let is_part = |&(at, byte): &(usize, u8)| match byte {
        b'+' | b'-' => text[..at].ends_with(['e', 'E']),
        _ => matches!(byte, b'0'..=b'9' | b'.' | b'_' | b'e' | b'E'),
    };
    text.bytes().enumerate().take_while(is_part).count()
}
