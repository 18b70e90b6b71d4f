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
        match self.names().find(|name| number(name).is_none()) {
            Some(unknown) => Err(unknown),
            None => Ok(rounded(self.sloped(&|name| (number(name).unwrap_or_default(), [])).0)),
        }
    }

    /// Its value in full and its slope in each of `N` unknowns, given the same for each name.
    pub fn sloped<const N: usize>(&self, named: &impl Fn(&str) -> (f64, [f64; N])) -> (f64, [f64; N]) {
        differentiate(&self.0.expression, named)
    }

    /// Whether `name` stands in the exponent of a power.
    pub fn has_exponent(&self, name: &str) -> bool {
        let mut pending = vec![(&self.0.expression, false)];
        while let Some((expression, is_exponent)) = pending.pop() {
            match expression {
                Expression::Name(own) if is_exponent && own == name => return true,
                Expression::Power(pair) => pending.extend([(&pair[0], is_exponent), (&pair[1], true)]),
                _ => pending.extend(parts(expression).into_iter().map(|part| (part, is_exponent))),
            }
        }
        false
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

fn parts(expression: &Expression) -> Vec<&Expression> {
    match expression {
        Expression::Number(_) | Expression::Name(_) => Vec::new(),
        Expression::Negative(inner) => vec![inner],
        Expression::Sum(parts) | Expression::Call(_, parts) => parts.iter().collect(),
        Expression::Product(first, others) => {
            [&**first].into_iter().chain(others.iter().map(|(factor, _)| factor)).collect()
        }
        Expression::Power(pair) => pair.iter().collect(),
    }
}

/// Collects the names, and checks the calls.
fn survey(expression: &Expression, names: &mut Vec<String>) -> Result<(), String> {
    match expression {
        Expression::Name(name) => names.push(name.clone()),
        Expression::Call(name, arguments) => match (function(name), arguments.len()) {
            (Some(Function::OfOne(_)), 1) | (Some(Function::OfTwo(_)), 2) => {}
            (Some(Function::OfOne(_)), _) => return Err(format!("must give `{name}` one argument")),
            (Some(Function::OfTwo(_)), _) => return Err(format!("must give `{name}` two arguments")),
            (None, _) => {
                let known = one_of(FUNCTIONS.map(|(name, _)| name));
                return Err(format!("calls {}, but a function is {known}", quoted(name)));
            }
        },
        _ => {}
    }
    parts(expression).into_iter().try_for_each(|part| survey(part, names))
}

/// Forward differentiation. A function's own slope is measured, since each is cheap and takes one or two numbers.
fn differentiate<const N: usize>(
    expression: &Expression,
    named: &impl Fn(&str) -> (f64, [f64; N]),
) -> (f64, [f64; N]) {
    let part = |part| differentiate(part, named);
    // What does not depend on an unknown adds nothing to its slope, even through an infinite factor.
    let scaled = |factor: f64, slope: f64| if slope == 0.0 { 0.0 } else { factor * slope };
    let chain = |(by_a, da): (f64, [f64; N]), (by_b, db): (f64, [f64; N])| {
        std::array::from_fn(|at| scaled(by_a, da[at]) + scaled(by_b, db[at]))
    };
    let none = (0.0, [0.0; N]);
    match expression {
        Expression::Number(real) => (*real, none.1),
        Expression::Name(name) => named(name),
        Expression::Negative(inner) => {
            let (a, da) = part(inner);
            (-a, da.map(|slope| -slope))
        }
        Expression::Sum(terms) => {
            terms.iter().map(part).fold(none, |(a, da), (b, db)| (a + b, chain((1.0, da), (1.0, db))))
        }
        Expression::Product(first, others) => {
            others.iter().fold(part(first), |(a, da), (factor, divides)| match part(factor) {
                (b, db) if *divides => (a / b, chain((1.0 / b, da), (-a / b / b, db))),
                (b, db) => (a * b, chain((b, da), (a, db))),
            })
        }
        Expression::Power(pair) => {
            let ((a, da), (b, db)) = (part(&pair[0]), part(&pair[1]));
            let power = libm::pow(a, b);
            let [by_a, by_b] = if power == 0.0 { [0.0; 2] } else { [b * power / a, power * libm::log(a)] };
            (power, chain((by_a, da), (by_b, db)))
        }
        Expression::Call(name, arguments) => {
            let ((a, da), (b, db)) = (part(&arguments[0]), arguments.get(1).map_or(none, part));
            let call = |a, b| match function(name) {
                Some(Function::OfOne(function)) => function(a),
                Some(Function::OfTwo(function)) => function(a, b),
                None => f64::NAN,
            };
            let [h, k] = [a, b].map(|at| 1e-6 * at.abs().max(1e-9));
            let [by_a, by_b] = [(call(a + h, b) - call(a - h, b)) / h, (call(a, b + k) - call(a, b - k)) / k];
            (call(a, b), chain((by_a / 2.0, da), (by_b / 2.0, db)))
        }
    }
}
