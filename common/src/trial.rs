//! A cell with one seed, and the line of text in which it travels and is stored.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::cell::{Cell, PARAMETERS, SIGNAL_KEYS};
use crate::constraint::CONSTRAINTS;
use crate::domain::Domain;
use crate::parameter::Parameter;
use crate::value::Field;
use crate::wording::{one_of, quoted};

/// Seeds fit the signed integers of TOML and SQL.
pub(crate) const MAX_SEED: u64 = i64::MAX as u64;
pub(crate) const SEED_DOMAIN: Domain = Domain::Integer { min: 0, max: MAX_SEED };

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
    let mut given = BTreeMap::new();
    for pair in text.split(' ') {
        let (name, value) =
            pair.split_once('=').ok_or_else(|| format!("expected name=value, not {}", quoted(pair)))?;
        let domain = match Parameter::named(name) {
            Some(parameter) => parameter.domain,
            None if name == "seed" => SEED_DOMAIN,
            None => return Err(format!("this version has no parameter {}", quoted(name))),
        };
        let value = domain.parse(value).map_err(|reason| format!("`{name}` {reason}"))?;
        if given.insert(name, value).is_some() {
            return Err(format!("`{name}` is given twice"));
        }
    }
    let cell = Cell::from_values(|name| given.get(name).cloned());
    let seed = given.get("seed").and_then(u64::from_value);
    let mut parameters = given.keys().filter_map(|name| Parameter::named(name));
    if let Some(unused) = parameters.find(|parameter| !parameter.applies_to(cell.trainer)) {
        return Err(format!("`{}` does not apply to `{}`", unused.name, cell.trainer.to_value()));
    }
    if SIGNAL_KEYS.iter().filter_map(|name| Parameter::named(name)?.non_default_value(&cell)).count() > 1 {
        return Err(format!("only one of {} may be given", one_of(SIGNAL_KEYS)));
    }
    if let Some(broken) = CONSTRAINTS.iter().find(|constraint| !constraint.allows(&cell)) {
        return Err(broken.complaint(&cell));
    }
    Ok(Trial { cell, seed: seed.ok_or("`seed` is missing")? })
}
