//! What a user can ask of a report, and the cells that this leaves.

use std::borrow::Cow;

use latentsweep_common::{Parameter, Value};
use latentsweep_statistics::{Findings, SweepFindings};

/// Whatever is left unset is picked from the sweep.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub sweep: Option<String>,
    /// The key on the horizontal axis.
    pub x: Option<String>,
    /// The key whose values get a colour each, or a row of a heat map.
    pub by: Option<String>,
    /// Keys with the values to keep.
    pub filters: Vec<(String, Vec<String>)>,
    /// Draws medians even where there are means.
    pub prefers_median: bool,
    pub x_scale: Option<Scale>,
    pub y_scale: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Linear,
    Log,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadChoice(String);

impl Choices {
    /// The sweeps and cells to show, each sweep with its number in the campaign. There is at least one.
    pub(super) fn select<'a>(
        &self,
        findings: &'a Findings,
    ) -> Result<Vec<(usize, Cow<'a, SweepFindings>)>, BadChoice> {
        let is_named =
            |found: &SweepFindings| self.sweep.as_ref().is_none_or(|name| name == found.sweep.name());
        let mut sweeps: Vec<_> = (1..)
            .zip(&findings.sweeps)
            .filter(|(_, found)| is_named(found))
            .map(|(number, found)| (number, Cow::Borrowed(found)))
            .collect();
        if let Some(name) = self.sweep.as_ref().filter(|_| sweeps.is_empty()) {
            let names = findings.sweeps.iter().map(|found| format!("{:?}", found.sweep.name()));
            return Err(BadChoice(format!(
                "the campaign has no sweep {name:?}; it has {}",
                first_few(names)
            )));
        }
        for (key, values) in &self.filters {
            let parameter = column(findings, key)?;
            for (_, found) in &mut sweeps {
                *found = Cow::Owned(filtered(found, parameter, values));
            }
            sweeps.retain(|(_, found)| !found.cells.is_empty());
            if sweeps.is_empty() {
                return Err(BadChoice(format!(
                    "--where leaves no cell with {key} = {}",
                    values.join(" or ")
                )));
            }
        }
        self.check_axes(&sweeps)?;
        Ok(sweeps)
    }

    fn check_axes(&self, sweeps: &[(usize, Cow<SweepFindings>)]) -> Result<(), BadChoice> {
        let axes = sweeps.iter().flat_map(|(_, found)| found.sweep.axes());
        let mut keys: Vec<_> = axes.flat_map(|axis| axis.parameters).map(Parameter::name).collect();
        keys.sort_unstable();
        keys.dedup();
        for (flag, key) in [("--x", &self.x), ("--by", &self.by)] {
            if let Some(key) = key.as_deref().filter(|key| !keys.contains(key)) {
                let axes = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
                return Err(BadChoice(format!(
                    "{flag} needs a key that varies, not {key:?}; those are: {axes}"
                )));
            }
        }
        if self.x.is_some() && self.x == self.by {
            return Err(BadChoice("--x and --by need different keys".into()));
        }
        Ok(())
    }
}

fn column(findings: &Findings, key: &str) -> Result<&'static Parameter, BadChoice> {
    let columns = findings.campaign.columns();
    columns.iter().copied().find(|column| column.name() == key).ok_or_else(|| {
        let keys: Vec<_> = columns.iter().map(|column| column.name()).collect();
        BadChoice(format!(
            "--where needs a key that the campaign sets, not {key:?}; those are: {}",
            keys.join(", ")
        ))
    })
}

fn filtered(found: &SweepFindings, parameter: &Parameter, wanted: &[String]) -> SweepFindings {
    let is_wanted = |value: Value| wanted.iter().any(|text| is_spelt(&value, text));
    let kept = found
        .cells
        .iter()
        .filter(|cell| parameter.shown(&found.sweep.cell(cell.position)).is_some_and(is_wanted));
    SweepFindings { sweep: found.sweep.clone(), cells: kept.cloned().collect() }
}

fn is_spelt(value: &Value, text: &str) -> bool {
    match value.number() {
        Some(number) => text.trim().replace('_', "").parse() == Ok(number),
        None => value.label().replace(' ', "").eq_ignore_ascii_case(&text.replace(' ', "")),
    }
}

fn first_few(names: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 10;
    let rest = if names.len() > SHOWN { " and more" } else { "" };
    names.take(SHOWN).collect::<Vec<_>>().join(", ") + rest
}
