//! The one way in which `results`, `fit`, `compare` and `report` choose sweeps, cells and keys.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use latentsweep_common::{Campaign, Cell, Formula, Parameter, Sweep, Value, some_of};

use crate::bad_choice::BadChoice;
use crate::findings::{CellFindings, Findings, SweepFindings};

/// What `--where` and `--by` call a trial's seed.
pub const SEED: &str = "seed";

/// A part of a campaign, as `--sweep` and `--where` give it. The default is the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub sweep: Option<String>,
    /// A cell must pass them all.
    pub filters: Vec<Filter>,
}

/// A key and some of its values, as they were typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub key: String,
    pub values: Vec<String>,
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} = {}", self.key, self.values.join(" or "))
    }
}

/// A [`Selection`] that has been checked against a campaign.
pub struct Selector {
    sweep: Option<String>,
    filters: Vec<(&'static Parameter, Vec<TypedValue>)>,
    /// `None` keeps them all.
    seeds: Option<BTreeSet<u64>>,
}

/// What a fit or a figure can be along.
#[derive(Clone, Debug)]
pub enum Quantity {
    Key(&'static Parameter),
    /// One that changes along some axis. `v_sum` and a computed key are formulas of one name.
    Formula(Formula),
}

/// A value of some key, as a user spelt it.
pub(crate) struct TypedValue {
    text: String,
    /// What a campaign file would make of the text.
    pub(crate) parsed: Result<Value, String>,
}

impl Selection {
    /// Fails unless it keeps at least one cell.
    pub fn of(&self, campaign: &Campaign) -> Result<Selector, BadChoice> {
        let mut selector = Selector { sweep: self.sweep.clone(), filters: Vec::new(), seeds: None };
        if let Some(name) = &self.sweep
            && campaign.sweeps().iter().all(|sweep| sweep.name() != name)
        {
            return Err(BadChoice::NoSweep(name.clone(), some_of(campaign.sweeps().iter().map(Sweep::name))));
        }
        for Filter { key, values } in &self.filters {
            if key.trim().eq_ignore_ascii_case(SEED) {
                let seeds = values.iter().filter_map(|seed| seed.trim().parse().ok());
                selector.seeds = Some(seeds.filter(|&seed| selector.keeps_seed(seed)).collect());
                continue;
            }
            let keys = || some_of(campaign.columns().iter().map(|column| key_name(column)));
            let parameter =
                named(campaign.columns(), key).ok_or_else(|| BadChoice::NoKey(key.clone(), keys()))?;
            selector.filters.push((parameter, TypedValue::all(parameter, values)));
        }
        let mut sweeps = campaign.sweeps().iter().filter(|sweep| selector.keeps_sweep(sweep));
        if sweeps.any(|sweep| sweep.cells().any(|(_, cell)| selector.keeps(sweep, &cell))) {
            return Ok(selector);
        }
        Err(BadChoice::NoCell(self.filters.iter().join(" and ")))
    }
}

impl Selector {
    pub fn picks_seeds(&self) -> bool {
        self.seeds.is_some()
    }

    pub fn keeps_seed(&self, seed: u64) -> bool {
        self.seeds.as_ref().is_none_or(|seeds| seeds.contains(&seed))
    }

    pub fn keeps(&self, sweep: &Sweep, cell: &Cell) -> bool {
        self.keeps_sweep(sweep)
            && self.filters.iter().all(|(parameter, wanted)| {
                parameter.shown(cell).is_some_and(|value| wanted.iter().any(|typed| typed.means(&value)))
            })
    }

    fn keeps_sweep(&self, sweep: &Sweep) -> bool {
        self.sweep.as_ref().is_none_or(|name| name == sweep.name())
            && self.seed_indices(sweep).is_none_or(|indices| !indices.is_empty())
    }

    /// Ascending.
    fn seed_indices(&self, sweep: &Sweep) -> Option<Vec<u64>> {
        Some(self.seeds.as_ref()?.iter().filter_map(|&seed| sweep.index_of_seed(seed)).sorted().collect())
    }

    fn narrow(&self, found: &mut SweepFindings) {
        let sweep = &found.sweep;
        let keeps = |position| self.keeps(sweep, &sweep.cell(position));
        found.cells.retain(|cell| keeps(cell.position));
        found
            .boundaries
            .retain(|boundary| boundary.line.iter().any(|&(row, ..)| sweep.candidates(row).any(keeps)));
        let Some(indices) = self.seed_indices(sweep) else { return };
        for cell in &mut found.cells {
            let CellFindings { trials, metrics, .. } = cell.clone();
            (cell.trials, cell.metrics) = Default::default();
            // Under a precision, a cell may lack the later seeds.
            for index in indices.iter().map(|&index| index as usize).filter(|&index| index < trials.len()) {
                cell.push(trials[index], metrics.get(index).cloned().unwrap_or_default());
            }
        }
        found.cells.retain(|cell| !cell.trials.is_empty());
        // A boundary is a result of all the seeds.
        found.boundaries.clear();
        found.sweep = sweep.with_seeds_at(&indices);
    }
}

impl TypedValue {
    pub(crate) fn all(parameter: &Parameter, texts: &[String]) -> Vec<Self> {
        texts
            .iter()
            .map(|text| Self { text: text.trim().to_owned(), parsed: parameter.read(text.trim()) })
            .collect()
    }

    /// Takes any spelling that a campaign file takes, and the spelling that rows show.
    pub(crate) fn means(&self, value: &Value) -> bool {
        self.parsed.as_ref() == Ok(value)
            || match value.number() {
                Some(number) => self.text.parse() == Ok(number),
                None => value.label() == self.text,
            }
    }
}

impl Findings {
    /// Drops the cells that `selection` leaves out, and the sweeps that then have none.
    pub fn select(&mut self, selection: Selection) -> Result<(), BadChoice> {
        let selector = selection.of(&self.campaign)?;
        self.sweeps.retain(|found| selector.keeps_sweep(&found.sweep));
        if !selection.filters.is_empty() {
            self.sweeps.iter_mut().for_each(|found| selector.narrow(found));
            self.sweeps.retain(|found| !found.cells.is_empty() || !found.boundaries.is_empty());
            if self.sweeps.is_empty() {
                return Err(BadChoice::NoCell(selection.filters.iter().join(" and ")));
            }
        }
        self.selection = selection;
        Ok(())
    }

    /// The parameter of that `name`, if it lies on an axis of some sweep.
    pub fn varying(&self, name: &str) -> Result<&'static Parameter, BadChoice> {
        named(&self.axis_parameters(), name)
            .ok_or_else(|| BadChoice::NoAxis(name.to_owned(), self.what_varies()))
    }

    /// What `text` means after `--x` or `--along`.
    pub fn quantity(&self, text: &str) -> Result<Quantity, BadChoice> {
        let no_axis = match self.varying(text) {
            Ok(key) => return Ok(Quantity::Key(key)),
            Err(no_axis) => no_axis,
        };
        let is_arithmetic = text.contains(['+', '-', '*', '/', '^', '(']);
        let formula = match Formula::parse(text) {
            Err(reason) if is_arithmetic => return Err(BadChoice::BadFormula(text.to_owned(), reason)),
            parsed => parsed.map_err(|_| no_axis.clone())?,
        };
        if self.sweeps.iter().any(|found| found.is_tuned(&formula)) {
            return Err(BadChoice::Tuned(text.to_owned()));
        }
        if self.sweeps.iter().any(|found| !found.axes_moving(&formula).is_empty()) {
            return Ok(Quantity::Formula(formula));
        }
        let is_known =
            |name| self.cells().any(|(sweep, cell)| sweep.cell(cell.position).number(name).is_some());
        let unknown = formula.names().find(|name| is_arithmetic && !is_known(name)).ok_or(no_axis)?;
        Err(BadChoice::BadFormula(
            text.to_owned(),
            format!("reads `{unknown}`, which is no number of any cell"),
        ))
    }

    pub(crate) fn what_varies(&self) -> String {
        let names: BTreeSet<_> = self.axis_parameters().into_iter().map(key_name).collect();
        if names.is_empty() { "no key varies".to_owned() } else { format!("the axes are {}", some_of(names)) }
    }

    fn axis_parameters(&self) -> Vec<&'static Parameter> {
        self.sweeps.iter().flat_map(|found| found.sweep.axes()).flat_map(|axis| axis.parameters).collect()
    }
}

/// What sentences and figures call a key. A user's param keeps its own name, even where its column has another.
pub fn key_name(parameter: &Parameter) -> &'static str {
    if parameter.is_built_in() { parameter.name() } else { parameter.key() }
}

/// Letter case matters only where it tells two keys apart.
fn named(parameters: &[&'static Parameter], name: &str) -> Option<&'static Parameter> {
    let name = name.trim();
    let matching = parameters
        .iter()
        .copied()
        .filter(|parameter| parameter.name().eq_ignore_ascii_case(name) || parameter.is_called(name));
    matching.min_by_key(|parameter| parameter.name() != name)
}
