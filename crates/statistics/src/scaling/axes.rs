//! Which sweeps and axes a question is about.

use std::collections::BTreeSet;

use latentsweep_common::{Parameter, SweepAxis, Value, printable};

use crate::findings::{Findings, SweepFindings};

/// Trials that differ only in this are the same trials.
const BUDGET: &str = "max_samples";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswerable {
    #[error("the campaign has no sweep `{}`; it has {}", printable(.0), printable(.1))]
    NoSweep(String, String),
    #[error(
        "trials on real data have no threshold, so they have no samples to reach it; \
         `results` gives their accuracy, and with `target_accuracy` the training size that reaches it"
    )]
    RealData,
    #[error("`max_samples` only cuts the same trials short, and does not change the samples that they need")]
    Budget,
    #[error("`{}` does not vary; {}", printable(.0), .1)]
    NoAxis(String, String),
    #[error("`{0}` has fewer than two values that are numbers; `compare` takes any key")]
    NotNumeric(&'static str),
    #[error("no line of cells varies in a number; `compare` takes any key")]
    NothingToFit,
    #[error("only numbers vary, if anything; name the key to compare, as in `d` or `d=150,600`; {0}")]
    NothingToCompare(String),
    #[error("`{0}` {1}")]
    BadValue(&'static str, String),
    #[error("no two cells differ only in those values of `{0}`")]
    NoPair(&'static str),
}

/// An axis, and the one of its parameters that a result is named after.
#[derive(Clone, Debug)]
pub(super) struct Key {
    pub(super) axis: SweepAxis,
    pub(super) parameter: &'static Parameter,
}

impl Key {
    /// Each parameter that varies and can change a trial, in column order.
    pub(super) fn all(findings: &SweepFindings) -> Vec<Self> {
        let keys = findings.sweep.axes().into_iter().flat_map(|axis| {
            axis.parameters.clone().into_iter().map(move |parameter| Self { axis: axis.clone(), parameter })
        });
        keys.filter(|key| key.parameter.name() != BUDGET).collect()
    }

    /// One for each axis: its first number, or else its first parameter. The numeric ones come first.
    pub(super) fn defaults(findings: &SweepFindings) -> (Vec<Self>, Vec<Self>) {
        let (mut numeric, mut other) = (Vec::new(), Vec::new());
        for zipped in Self::all(findings).chunk_by(|a, b| a.axis == b.axis) {
            match zipped.iter().find(|key| key.is_numeric(findings)) {
                Some(key) => numeric.push(key.clone()),
                None => other.push(zipped[0].clone()),
            }
        }
        (numeric, other)
    }

    /// The parameter's value at each index of the axis, if any cell there has one.
    pub(super) fn values(&self, findings: &SweepFindings) -> Vec<Option<Value>> {
        let mut values = vec![None; self.axis.value_count as usize];
        for cell in &findings.cells {
            let value = &mut values[self.axis.index_at(cell.position) as usize];
            if value.is_none() {
                *value = self.parameter.shown(&findings.sweep.cell(cell.position));
            }
        }
        values
    }

    pub(super) fn is_numeric(&self, findings: &SweepFindings) -> bool {
        let numbers = self.values(findings).into_iter().flatten().filter(|value| value.number().is_some());
        numbers.collect::<BTreeSet<_>>().len() > 1
    }

    /// The parameters that move with it.
    pub(super) fn companions(&self) -> impl Iterator<Item = &'static Parameter> {
        let zipped = self.axis.parameters.iter().copied();
        zipped.filter(|other| *other != self.parameter && other.name() != BUDGET)
    }
}

/// The sweep of that `name`, or all, less those that are only on real data.
pub(super) fn chosen_sweeps<'a>(
    findings: &'a Findings,
    name: Option<&str>,
) -> Result<Vec<&'a SweepFindings>, Unanswerable> {
    let is_named = |sweep: &&SweepFindings| name.is_none_or(|name| sweep.sweep.name() == name);
    let mut sweeps: Vec<_> = findings.sweeps.iter().filter(is_named).collect();
    if sweeps.is_empty() {
        let names = listed(findings.sweeps.iter().map(|sweep| sweep.sweep.name()));
        return Err(Unanswerable::NoSweep(name.unwrap_or_default().to_owned(), names));
    }
    sweeps.retain(|sweep| sweep.sweep.cells().any(|(_, cell)| cell.has_threshold()));
    if sweeps.is_empty() { Err(Unanswerable::RealData) } else { Ok(sweeps) }
}

/// The key of that `name` in each sweep where it varies, of which there is at least one.
pub(super) fn named_keys<'a>(
    sweeps: &[&'a SweepFindings],
    name: &str,
) -> Result<Vec<(&'a SweepFindings, Key)>, Unanswerable> {
    if name == BUDGET {
        return Err(Unanswerable::Budget);
    }
    let named = |sweep| Key::all(sweep).into_iter().find(|key| key.parameter.name() == name);
    let keys: Vec<_> = sweeps.iter().filter_map(|&sweep| Some((sweep, named(sweep)?))).collect();
    if keys.is_empty() { Err(Unanswerable::NoAxis(name.to_owned(), what_varies(sweeps))) } else { Ok(keys) }
}

pub(super) fn what_varies(sweeps: &[&SweepFindings]) -> String {
    let keys = sweeps.iter().flat_map(|sweep| Key::all(sweep));
    let names: BTreeSet<_> = keys.map(|key| key.parameter.name()).collect();
    if names.is_empty() { "no key varies".to_owned() } else { format!("the axes are {}", listed(names)) }
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter().map(|name| format!("`{name}`"));
    let shown = names.by_ref().take(MOST).collect::<Vec<_>>().join(", ");
    if names.next().is_some() { shown + " and more" } else { shown }
}
