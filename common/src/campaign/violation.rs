//! Finds a cell that breaks a constraint, mostly without walking the grid.

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::grid::{Coordinate, Grid};
use super::layers::Layers;
use super::problem::Problem;
use crate::cell::parameter::Parameter;
use crate::cell::{Cell, DECIDING};
use crate::trainers::constraint::Constraint;

pub(super) fn check_constraint(
    constraint: &Constraint,
    layers: Layers<'_>,
    grid: &Grid,
    excluded: &FixedBitSet,
) -> Result<(), Problem> {
    let settings = || constraint.names.iter().filter_map(|name| layers.axis(name));
    let is_faulty = settings().chain(layers.axis("trainer")).any(|setting| setting.value.is_none());
    if is_faulty || settings().next().is_none() {
        return Ok(());
    }
    let Some(cell) = find_violation(constraint, grid, excluded) else { return Ok(()) };
    let problem = Problem::new(constraint.complaint(&cell))
        .help("change one of them, or drop the combination with `exclude`");
    Err(settings().fold(problem, |problem, setting| problem.at(setting.place)))
}

fn find_violation(constraint: &Constraint, grid: &Grid, excluded: &FixedBitSet) -> Option<Cell> {
    let names = DECIDING.into_iter().chain(constraint.reads().filter(|name| !DECIDING.contains(name)));
    let parameters: Vec<_> = names.filter_map(Parameter::named).collect();
    let axes = parameters.iter().filter_map(|&parameter| Some((parameter, grid.coordinate(parameter.path)?)));
    let corners =
        Grid::new(axes.map(|(parameter, at)| vec![(parameter, telling_values(parameter, at))]).collect());
    // Only zipped axes can have more corners than the grid has cells.
    if corners.size <= grid.size {
        let corner = first_violation(constraint, &parameters, &corners, 0..corners.size)?;
        if excluded.is_clear() && grid.dimensions.iter().all(|dimension| dimension.axes.len() == 1) {
            return Some(corner);
        }
    }
    // `zip` or `exclude` may have removed that corner, so look at the cells themselves.
    let kept = (0..grid.size).filter(|&position| !excluded.contains(position as usize));
    first_violation(constraint, &parameters, grid, kept)
}

/// The values of an axis that break a constraint if any does.
fn telling_values(parameter: &Parameter, Coordinate { axis, .. }: Coordinate<'_>) -> Axis {
    match axis.extremes() {
        // Whether a target's labels are ±1 can change with each bit.
        _ if parameter.path == "latents" => axis.clone(),
        [least, most] if least.number().and(most.number()).is_some() && axis.len() > 2 => {
            Axis::listed(vec![least, most])
        }
        _ => axis.clone(),
    }
}

/// The cell that it returns is true only in `parameters`.
fn first_violation(
    constraint: &Constraint,
    parameters: &[&Parameter],
    grid: &Grid,
    mut positions: impl Iterator<Item = u64>,
) -> Option<Cell> {
    let coordinates: Vec<_> = parameters.iter().map(|parameter| grid.coordinate(parameter.path)).collect();
    // Consecutive cells differ in none of `parameters` until the fastest of them moves.
    let dimensions = coordinates.iter().flatten().map(|coordinate| &grid.dimensions[coordinate.dimension]);
    let run = dimensions.filter(|dimension| dimension.len > 1).map(|dimension| dimension.stride).min();
    let run = run.unwrap_or(grid.size);
    let (mut cell, mut checked_until) = (Cell::default(), 0);
    let violates = |position: u64| {
        if position < checked_until {
            return false;
        }
        checked_until = (position / run + 1) * run;
        let given = parameters.iter().zip(&coordinates);
        let given: Vec<_> =
            given.filter_map(|(&parameter, &at)| Some((parameter, grid.value(at?, position)))).collect();
        cell = Cell::from_values(&given);
        !constraint.allows(&cell)
    };
    positions.any(violates).then_some(cell)
}
