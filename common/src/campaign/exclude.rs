//! Which cells of a grid `exclude` drops.

use std::collections::BTreeSet;
use std::slice;

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::grid::{Dimension, Grid};
use super::limits::{Allowance, Overspent};
use super::problem::Place;
use crate::cell::parameter::Parameter;
use crate::cell::{Cell, DECIDING, SIGNAL_KEYS};
use crate::values::value::Value;

/// What finding a value on an axis costs, where marking one cell costs 1.
const LOOKUP_WORK: u64 = 200;

/// Matches the cells where every named parameter applies and has one of the given values.
pub(super) struct Rule {
    pub(super) place: Place,
    pub(super) terms: Vec<Term>,
}

type Term = (&'static Parameter, Axis);

/// For each dimension, the indices that a rule matches, or `None` for all of them.
type Selection = Vec<Option<BTreeSet<u64>>>;

impl Rule {
    /// Marks the positions that this rule matches, and says whether there are any.
    pub(super) fn mark(
        &self,
        grid: &Grid,
        excluded: &mut FixedBitSet,
        work: &mut Allowance,
    ) -> Result<bool, Overspent> {
        if self.terms.iter().any(|(parameter, _)| grid.computed.contains(parameter)) {
            return self.mark_computed(grid, excluded, work);
        }
        let (set, unset): (Vec<_>, Vec<_>) =
            self.terms.iter().cloned().partition(|(parameter, _)| grid.coordinate(parameter.path).is_some());
        let applies_to = |trainer| self.terms.iter().all(|(parameter, _)| parameter.applies_to(trainer));
        if unset.is_empty() && grid.trainers().into_iter().all(applies_to) {
            return mark_matches(&set, grid, excluded, work);
        }
        // δ has no value of its own where another key gives the signal.
        let is_signal_set = SIGNAL_KEYS.iter().any(|name| grid.coordinate(name).is_some());
        if is_signal_set && unset.iter().any(|(parameter, _)| parameter.path == "delta") {
            return Ok(false);
        }
        let mut is_matched = false;
        for mut terms in deciding_cases(grid) {
            work.spend(LOOKUP_WORK)?;
            let given: Vec<_> = terms.iter().map(|(parameter, axis)| (*parameter, axis.get(0))).collect();
            let defaults = Cell::from_values(&given);
            if applies_to(defaults.trainer)
                && unset.iter().all(|(parameter, values)| values.contains(&parameter.value(&defaults)))
            {
                terms.extend(set.iter().cloned());
                is_matched |= mark_matches(&terms, grid, excluded, work)?;
            }
        }
        Ok(is_matched)
    }

    /// A key with a formula matches by its value in each cell, or by the formula itself.
    fn mark_computed(
        &self,
        grid: &Grid,
        excluded: &mut FixedBitSet,
        work: &mut Allowance,
    ) -> Result<bool, Overspent> {
        work.spend(grid.size * LOOKUP_WORK)?;
        let matches = |&position: &u64| {
            let cell = grid.try_cell(position).ok();
            self.terms.iter().all(|(parameter, values)| {
                let written = grid.coordinate(parameter.path).map(|at| grid.value(at, position));
                let computed = cell.as_ref().and_then(|cell| parameter.shown(cell));
                written.into_iter().chain(computed).any(|value| values.contains(&value))
            })
        };
        let matched: Vec<_> = (0..grid.size).filter(matches).collect();
        matched.iter().for_each(|&position| excluded.grow_and_insert(position as usize));
        Ok(!matched.is_empty())
    }
}

/// Splits a grid into the parts within which the same parameters apply, with the same defaults.
fn deciding_cases(grid: &Grid) -> Vec<Vec<Term>> {
    let mut cases = vec![Vec::new()];
    for parameter in DECIDING.into_iter().filter_map(Parameter::named) {
        let Some(coordinate) = grid.coordinate(parameter.path) else { continue };
        let words = parameter.domain.words().iter().map(|word| Value::Word(word));
        let terms = words
            .filter(|word| coordinate.axis.contains(word))
            .map(|word| (parameter, Axis::listed(vec![word])));
        cases = terms
            .flat_map(|term| cases.iter().map(move |case| [case, slice::from_ref(&term)].concat()))
            .collect();
    }
    cases
}

fn mark_matches(
    terms: &[Term],
    grid: &Grid,
    excluded: &mut FixedBitSet,
    work: &mut Allowance,
) -> Result<bool, Overspent> {
    let Some(selection) = select(terms, grid, work)? else { return Ok(false) };
    let counts = selection
        .iter()
        .zip(&grid.dimensions)
        .map(|(indices, dimension)| indices.as_ref().map_or(dimension.len, |indices| indices.len() as u64));
    // Past the last dimension that the rule narrows, its cells are consecutive and marked as one run.
    let narrowed: Vec<_> =
        grid.dimensions.iter().zip(&selection).filter(|(dimension, _)| dimension.len > 1).collect();
    let depth = narrowed.iter().rposition(|(_, indices)| indices.is_some()).map_or(0, |last| last + 1);
    let run = narrowed[..depth].last().map_or(grid.size, |(dimension, _)| dimension.stride);
    work.spend(counts.product::<u64>() / run * run.div_ceil(64))?;
    excluded.grow(grid.size as usize);
    mark_runs(&narrowed[..depth], 0, run, excluded);
    Ok(true)
}

fn select(terms: &[Term], grid: &Grid, work: &mut Allowance) -> Result<Option<Selection>, Overspent> {
    let mut selection: Selection = vec![None; grid.dimensions.len()];
    for (parameter, values) in terms {
        let Some(coordinate) = grid.coordinate(parameter.path) else { return Ok(None) };
        let selected = &mut selection[coordinate.dimension];
        let mut indices = BTreeSet::new();
        work.spend(values.len() * LOOKUP_WORK)?;
        for value in values.values() {
            for index in coordinate.axis.indices_of(&value) {
                work.spend(LOOKUP_WORK / 10)?;
                let is_in_grid = index < grid.dimensions[coordinate.dimension].len;
                if is_in_grid && selected.as_ref().is_none_or(|earlier| earlier.contains(&index)) {
                    indices.insert(index);
                }
            }
        }
        if indices.is_empty() {
            return Ok(None);
        }
        *selected = Some(indices);
    }
    Ok(Some(selection))
}

fn mark_runs(
    outer: &[(&Dimension, &Option<BTreeSet<u64>>)],
    start: u64,
    run: u64,
    excluded: &mut FixedBitSet,
) {
    let [(dimension, indices), inner @ ..] = outer else {
        return excluded.insert_range(start as usize..(start + run) as usize);
    };
    let descend = |index: u64| mark_runs(inner, start + index * dimension.stride, run, excluded);
    match indices {
        Some(indices) => indices.iter().copied().for_each(descend),
        None => (0..dimension.len).for_each(descend),
    }
}
