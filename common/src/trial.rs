//! A cell with one seed, and the line of text in which it travels and is stored.

use std::fmt;
use std::str::FromStr;

use crate::cell::{Cell, PARAMETERS};
use crate::constraint::CONSTRAINTS;
use crate::parameter::Parameter;
use crate::value::{Domain, Field};
use crate::wording::quoted;

/// Seeds fit the signed integers of TOML and SQL.
pub(crate) const SEED_DOMAIN: Domain = Domain::Integer { min: 0, max: i64::MAX as u64 };

const MAX_TEXT_BYTES: usize = 4096;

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

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed={}", self.seed)?;
        for parameter in PARAMETERS {
            if let Some(value) = parameter.non_default_value(&self.cell) {
                write!(f, " {}={value}", parameter.name)?;
            }
        }
        Ok(())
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
    let mut cell = Cell::default();
    let mut seed = None;
    let mut seen = Vec::with_capacity(PARAMETERS.len());
    for pair in text.split(' ') {
        let (name, value) =
            pair.split_once('=').ok_or_else(|| format!("expected name=value, not {}", quoted(pair)))?;
        if seen.contains(&name) {
            return Err(format!("`{name}` is given twice"));
        }
        seen.push(name);
        let read = |domain: Domain| domain.parse(value).map_err(|reason| format!("`{name}` {reason}"));
        match Parameter::named(name) {
            Some(parameter) => (parameter.set)(&mut cell, &read(parameter.domain)?),
            None if name == "seed" => seed = u64::from_value(&read(SEED_DOMAIN)?),
            None => return Err(format!("this version has no parameter {}", quoted(name))),
        }
    }
    for constraint in CONSTRAINTS {
        let operands = constraint.operands(&cell);
        if !constraint.allows(operands) {
            return Err(constraint.complaint(operands));
        }
    }
    Ok(Trial { cell, seed: seed.ok_or("`seed` is missing")? })
}
