//! A number that is computed from a cell's keys, such as `0.8/d`.

use std::fmt;
use std::sync::Arc;

use crate::text::wording::{one_of, quoted};
use crate::values::expression::{Expression, Grammar};

pub(crate) const MAX_FORMULA_CHARS: usize = 200;

/// Few enough to hide rounding error, so that `0.3/3` is the 0.1 that one would type.
const DIGITS: usize = 12;

const GRAMMAR: Grammar = Grammar { noun: "formula", name: "a key such as d", has_powers_and_calls: true };

#[derive(Clone, Copy)]
enum Function {
    OfOne(fn(f64) -> f64),
    OfTwo(fn(f64, f64) -> f64),
}

/// From `libm`, so that a formula has the same value, and its trial the same key, on every platform.
const FUNCTIONS: [(&str, Function); 12] = [
    ("sqrt", Function::OfOne(libm::sqrt)),
    ("exp", Function::OfOne(libm::exp)),
    ("log", Function::OfOne(libm::log)),
    ("ln", Function::OfOne(libm::log)),
    ("log2", Function::OfOne(libm::log2)),
    ("log10", Function::OfOne(libm::log10)),
    ("abs", Function::OfOne(libm::fabs)),
    ("floor", Function::OfOne(|real| libm::floor(rounded(real)))),
    ("ceil", Function::OfOne(|real| libm::ceil(rounded(real)))),
    ("round", Function::OfOne(|real| half_up(rounded(real)))),
    ("min", Function::OfTwo(libm::fminimum)),
    ("max", Function::OfTwo(libm::fmaximum)),
];

/// Clones share it.
#[derive(Clone, Debug)]
pub struct Formula(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    text: String,
    expression: Expression,
    names: Vec<String>,
}

impl Formula {
    /// The error suits "`key` …".
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.chars().count() > MAX_FORMULA_CHARS {
            return Err(format!("has a formula of more than {MAX_FORMULA_CHARS} characters"));
        }
        let (expression, mut names) = (GRAMMAR.read(text)?, Vec::new());
        survey(&expression, &mut names)?;
        Ok(Self(Arc::new(Parsed { text: text.split_whitespace().collect(), expression, names })))
    }

    /// As it was typed, without spaces.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The keys that it reads.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.names.iter().map(String::as_str)
    }

    /// To 12 significant digits. The error is a name for which `number` has none.
    pub fn value(&self, number: impl Fn(&str) -> Option<f64>) -> Result<f64, &str> {
        evaluate(&self.0.expression, &number).map(rounded)
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

pub(crate) fn half_up(real: f64) -> f64 {
    let below = libm::floor(real);
    if real - below < 0.5 { below } else { below + 1.0 }
}

fn rounded(real: f64) -> f64 {
    format!("{real:.*e}", DIGITS - 1).parse().unwrap_or(real)
}

fn function(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, function)| function)
}

/// Collects the names, and checks the calls.
fn survey(expression: &Expression, names: &mut Vec<String>) -> Result<(), String> {
    let parts: Vec<&Expression> = match expression {
        Expression::Number(_) => Vec::new(),
        Expression::Name(name) => {
            names.push(name.clone());
            Vec::new()
        }
        Expression::Negative(inner) => vec![inner],
        Expression::Sum(terms) => terms.iter().collect(),
        Expression::Product(first, others) => {
            [&**first].into_iter().chain(others.iter().map(|(factor, _)| factor)).collect()
        }
        Expression::Power(pair) => pair.iter().collect(),
        Expression::Call(name, arguments) => match (function(name), arguments.len()) {
            (Some(Function::OfOne(_)), 1) | (Some(Function::OfTwo(_)), 2) => arguments.iter().collect(),
            (Some(Function::OfOne(_)), _) => return Err(format!("must give `{name}` one argument")),
            (Some(Function::OfTwo(_)), _) => return Err(format!("must give `{name}` two arguments")),
            (None, _) => {
                return Err(format!(
                    "calls {}, but a function is {}",
                    quoted(name),
                    one_of(FUNCTIONS.map(|(name, _)| name))
                ));
            }
        },
    };
    parts.into_iter().try_for_each(|part| survey(part, names))
}

fn evaluate<'a>(expression: &'a Expression, number: &dyn Fn(&str) -> Option<f64>) -> Result<f64, &'a str> {
    let value = |part| evaluate(part, number);
    Ok(match expression {
        Expression::Number(real) => *real,
        Expression::Name(name) => number(name).ok_or(name.as_str())?,
        Expression::Negative(inner) => -value(inner)?,
        Expression::Sum(terms) => terms.iter().map(value).sum::<Result<f64, _>>()?,
        Expression::Product(first, others) => {
            others.iter().try_fold(value(first)?, |product, (factor, divides)| {
                value(factor).map(|factor| if *divides { product / factor } else { product * factor })
            })?
        }
        Expression::Power(pair) => libm::pow(value(&pair[0])?, value(&pair[1])?),
        Expression::Call(name, arguments) => match function(name).ok_or(name.as_str())? {
            Function::OfOne(function) => function(value(&arguments[0])?),
            Function::OfTwo(function) => function(value(&arguments[0])?, value(&arguments[1])?),
        },
    })
}
