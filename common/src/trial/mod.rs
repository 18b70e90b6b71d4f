//! A cell with one seed, and the line of text in which it travels and is stored.

pub(crate) mod capacity;
pub(crate) mod key;
pub(crate) mod metrics;
pub(crate) mod outcome;
pub(crate) mod record;

use std::fmt;
use std::str::FromStr;

use crate::cell::parameter::{Parameter, USER_PREFIX};
use crate::cell::{Cell, PARAMETERS, SIGNAL_KEYS};
use crate::text::wording::{one_of, printable, quoted};
use crate::values::domain::{Domain, SEED_DOMAIN};
use crate::values::field::Field;
use crate::values::names::MAX_PARAMS;
use crate::values::names::check_user_name;
use crate::values::value::Value;

/// Room for the longest target, with every list full and every number at its longest.
const MAX_TEXT_BYTES: usize = 1 << 16;

/// One training run. As text it is its seed and what differs from the defaults: `seed=3 d=90`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trial {
    pub cell: Cell,
    pub seed: u64,
}

/// Why some text is not a trial that this version can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid trial: {0}")]
pub struct ParseTrialError(String);

impl Trial {
    /// The activation's coefficients, lowest first, if it is a polynomial.
    pub fn polynomial(&self) -> Option<Vec<f64>> {
        self.cell.activation.polynomial(self.seed)
    }

    pub fn with_threshold(&self, threshold: f64) -> Self {
        Self { cell: Cell { threshold, ..self.cell.clone() }, seed: self.seed }
    }

    /// For people. It is the trial's text, except that a command and its params are spelt plainly.
    pub fn label(&self) -> String {
        let Some(command) = &self.cell.command else { return self.to_string() };
        let params = self.cell.params.iter().map(|(name, value)| match value {
            Value::Text(text) => format!(" {name}={text:?}"),
            Value::Json(_) => format!(" {name}={}", value.label()),
            _ => format!(" {name}={}", value.json()),
        });
        let threshold = self.cell.has_threshold().then(|| format!(" threshold={}", self.cell.threshold));
        printable(&format!(
            "seed={}{} ({})",
            self.seed,
            params.chain(threshold).collect::<String>(),
            command.label()
        ))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed={}", self.seed)?;
        let defaults = self.cell.defaults();
        for parameter in PARAMETERS {
            match parameter.non_default_value(&self.cell, &defaults) {
                Some(_) if parameter.path == "threshold" && !self.cell.has_threshold() => {
                    write!(f, " threshold=none")?
                }
                Some(value) => write!(f, " {}={value}", parameter.path)?,
                None => {}
            }
        }
        self.cell
            .params
            .iter()
            .try_for_each(|(name, value)| write!(f, " {USER_PREFIX}{name}={}", value.json()))
    }
}

impl FromStr for Trial {
    type Err = ParseTrialError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text).map_err(ParseTrialError)
    }
}

fn parse(text: &str) -> Result<Trial, String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("longer than {MAX_TEXT_BYTES} bytes"));
    }
    let (mut seed, mut given) = (None, Vec::<(&Parameter, Value)>::new());
    for pair in text.split(' ') {
        let (name, value) =
            pair.split_once('=').ok_or_else(|| format!("expected name=value, not {}", quoted(pair)))?;
        let read = |domain: Domain| match (domain, value) {
            // On a command line that word is a string, but here every string has its quotes.
            (Domain::Typed, "null") => Value::from_json(&serde_json::Value::Null),
            _ => domain.parse(value).map_err(|reason| format!("`{name}` {reason}")),
        };
        if name == "seed" && seed.is_none() {
            seed = u64::from_value(&read(SEED_DOMAIN)?);
        } else if name == "seed" || given.iter().any(|(parameter, _)| parameter.path == name) {
            return Err(format!("`{name}` is given twice"));
        } else {
            let parameter = parameter_at(name, given.len())?;
            given.push((parameter, read(parameter.domain)?));
        }
    }
    let cell = Cell::from_settled_values(&given);
    if let Some((unused, _)) = given.iter().find(|(parameter, _)| !parameter.applies_to(cell.trainer)) {
        return Err(format!("`{}` does not apply to `{}`", unused.path, cell.trainer.name));
    }
    let signals = given.iter().filter(|(parameter, _)| SIGNAL_KEYS.contains(&parameter.path));
    if signals.filter(|(parameter, value)| *value != parameter.default_value()).count() > 1 {
        return Err(format!("only one of {} may be given", one_of(SIGNAL_KEYS)));
    }
    if let Some(broken) = cell.trainer.rules().find(|constraint| !constraint.allows(&cell)) {
        return Err(broken.complaint(&cell));
    }
    Ok(Trial { cell, seed: seed.ok_or("`seed` is missing")? })
}

fn parameter_at(path: &str, earlier: usize) -> Result<&'static Parameter, String> {
    let is_allowed = |name: &&str| earlier < PARAMETERS.len() + MAX_PARAMS && check_user_name(name).is_ok();
    let users = || path.strip_prefix(USER_PREFIX).filter(is_allowed).map(Parameter::of_user);
    Parameter::named(path)
        .or_else(users)
        .ok_or_else(|| format!("this version has no parameter {}", quoted(path)))
}
