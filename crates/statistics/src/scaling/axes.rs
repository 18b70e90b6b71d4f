//! The axes along which a fit or a comparison can be made.

use latentsweep_common::{Parameter, SweepAxis, Value};

use crate::findings::{CellFindings, Findings, SweepFindings};
use crate::selection::BadChoice;

/// Trials that differ only in this are the same trials.
const BUDGET: &str = "max_samples";

/// An axis, and the one of its parameters that a result is named after.
#[derive(Clone, Debug)]
pub(super) struct AxisKey {
    pub(super) axis: SweepAxis,
    pub(super) parameter: &'static Parameter,
}

impl AxisKey {
    /// Each parameter that varies and can change a trial, in column order.
    fn all(findings: &SweepFindings) -> Vec<Self> {
        let keys = findings.sweep.axes().into_iter().flat_map(|axis| {
            axis.parameters.clone().into_iter().map(move |parameter| Self { axis: axis.clone(), parameter })
        });
        keys.filter(|key| key.parameter.name() != BUDGET).collect()
    }

    /// `None` unless `parameter` varies in this sweep.
    pub(super) fn of(findings: &SweepFindings, parameter: &Parameter) -> Option<Self> {
        Self::all(findings).into_iter().find(|key| key.parameter.name() == parameter.name())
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

    /// The parameter's value or formula at each index of the axis, if any cell there has one.
    pub(super) fn values(&self, findings: &SweepFindings) -> Vec<Option<Value>> {
        let mut values = vec![None; self.axis.value_count as usize];
        for cell in &findings.cells {
            let value = &mut values[self.axis.index_at(cell.position) as usize];
            if value.is_none() {
                *value = findings.sweep.written(cell.position).value(self.parameter);
            }
        }
        values
    }

    pub(super) fn is_numeric(&self, findings: &SweepFindings) -> bool {
        let shown = |cell: &CellFindings| self.parameter.shown(&findings.sweep.cell(cell.position))?.number();
        let mut numbers = findings.cells.iter().filter_map(shown);
        numbers.next().is_some_and(|first| numbers.any(|number| number != first))
    }

    /// The parameters that move with it.
    pub(super) fn companions(&self) -> impl Iterator<Item = &'static Parameter> {
        let zipped = self.axis.parameters.iter().copied();
        zipped.filter(|other| *other != self.parameter && other.name() != BUDGET)
    }
}

/// The sweeps that have a cell with a threshold, of which there is at least one.
pub(super) fn with_thresholds(findings: &Findings) -> Result<Vec<&SweepFindings>, BadChoice> {
    let has_threshold = |found: &&SweepFindings| {
        found.cells.iter().any(|cell| found.sweep.cell(cell.position).has_threshold())
    };
    let sweeps: Vec<_> = findings.sweeps.iter().filter(has_threshold).collect();
    if sweeps.is_empty() { Err(BadChoice::NoThreshold) } else { Ok(sweeps) }
}

/// The parameter of that `name`, unless it cannot change a trial.
pub(super) fn varying(findings: &Findings, name: &str) -> Result<&'static Parameter, BadChoice> {
    if name == BUDGET { Err(BadChoice::Budget) } else { findings.varying(name) }
}
