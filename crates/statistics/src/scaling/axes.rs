//! The axes along which a fit or a comparison can be made.

use itertools::Itertools;
use latentsweep_common::{Parameter, SweepAxis, Value, some_of};

use crate::bad_choice::BadChoice;
use crate::findings::{CellFindings, Findings, SweepFindings};

/// Trials that differ only in this need the same samples, though they end with other metrics.
const BUDGET: &str = "max_samples";

/// The last words of the names of params that number repeats of one setting.
const LABELS: [&str; 10] =
    ["random_state", "fold", "split", "id", "idx", "index", "rep", "repeat", "replicate", "run"];

/// An axis, and the one of its parameters that a result is named after.
#[derive(Clone, Debug)]
pub(super) struct AxisKey {
    pub(super) axis: SweepAxis,
    pub(super) parameter: &'static Parameter,
}

impl AxisKey {
    /// Each parameter that varies and can change a trial, in column order.
    fn all(findings: &SweepFindings, metric: Option<&str>) -> Vec<Self> {
        let keys = findings.sweep.axes().into_iter().flat_map(|axis| {
            axis.parameters.clone().into_iter().map(move |parameter| Self { axis: axis.clone(), parameter })
        });
        keys.filter(|key| metric.is_some() || key.parameter.name() != BUDGET).collect()
    }

    /// `None` unless `parameter` varies in this sweep.
    pub(super) fn of(findings: &SweepFindings, parameter: &Parameter, metric: Option<&str>) -> Option<Self> {
        Self::all(findings, metric).into_iter().find(|key| key.parameter.name() == parameter.name())
    }

    /// One for each axis: its first number, or else its first parameter.
    pub(super) fn defaults(findings: &SweepFindings, metric: Option<&str>) -> Vec<Self> {
        let mut keys = Self::all(findings, metric);
        keys.retain(|key| !is_label(key.parameter));
        let first = |zipped: &[Self]| zipped.iter().find_or_first(|key| key.is_numeric(findings)).cloned();
        keys.chunk_by(|a, b| a.axis == b.axis).filter_map(first).collect()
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
        !findings.cells.iter().filter_map(shown).all_equal()
    }

    /// A user's own param may be called `delta` too, and mean anything.
    pub(super) fn is_built_in(&self, name: &str) -> bool {
        self.parameter.is_built_in() && self.parameter.name() == name
    }

    /// The parameters that move with it.
    pub(super) fn companions(&self) -> impl Iterator<Item = &'static Parameter> {
        let zipped = self.axis.parameters.iter().copied();
        zipped.filter(|other| *other != self.parameter && other.name() != BUDGET)
    }
}

/// Whether a param's values only tell repeats apart, as those of `data_seed` do. Such a key is used only if named.
fn is_label(parameter: &Parameter) -> bool {
    let name = parameter.name().to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty());
    let is_seed = name.starts_with("seed") || name.ends_with("seed");
    !parameter.is_built_in()
        && (is_seed
            || LABELS.contains(&name.as_str())
            || words.next_back().is_some_and(|last| LABELS.contains(&last)))
}

/// The sweeps that have the `metric`, or with none a cell with a threshold. There is at least one.
pub fn measured<'a>(
    findings: &'a Findings,
    metric: Option<&str>,
) -> Result<Vec<&'a SweepFindings>, BadChoice> {
    let is_measured = |found: &&SweepFindings| match metric {
        Some(name) => found.metric_names().contains(name),
        None => found.cells.iter().any(|cell| found.sweep.cell(cell.position).has_threshold()),
    };
    let sweeps: Vec<_> = findings.sweeps.iter().filter(is_measured).collect();
    match metric {
        _ if !sweeps.is_empty() => Ok(sweeps),
        _ if findings.cells().any(|(_, cell)| cell.has_stopped_early(metric)) => Err(BadChoice::AllStopped),
        Some(name) => Err(BadChoice::NoMetric(name.to_owned(), some_of(findings.metric_names()))),
        None => Err(BadChoice::NoThreshold(some_of(findings.metric_names()))),
    }
}

/// The parameter of that `name`, unless it cannot change what is measured.
pub(super) fn varying(
    findings: &Findings,
    name: &str,
    metric: Option<&str>,
) -> Result<&'static Parameter, BadChoice> {
    if name == BUDGET && metric.is_none() { Err(BadChoice::Budget) } else { findings.varying(name) }
}
