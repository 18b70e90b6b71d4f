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
    let names = || constraint.names.iter().copied();
    if names().chain(["trainer"]).any(|name| layers.is_faulty(name))
        || names().all(|name| layers.axis(name).is_none())
    {
        return Ok(());
    }
    let Some(cell) = find_violation(constraint, grid, excluded) else { return Ok(()) };
    let problem =
        names().map(|name| layers.place(name)).fold(Problem::new(constraint.complaint(&cell)), Problem::at);
    Err(problem.help("change one of them, or drop the combination with `exclude`"))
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
    first_violation(constraint, &parameters, grid, grid.kept(excluded))
}

/// The values of an axis that break a constraint if any does.
fn telling_values(parameter: &Parameter, Coordinate { axis, .. }: Coordinate<'_>) -> Axis {
    // Whether a target's labels are ±1 can change with each bit.
    let is_monotone = parameter.path != "latents" && axis.extremes().iter().all(|end| end.number().is_some());
    if is_monotone && axis.len() > 2 { Axis::listed(axis.extremes().into()) } else { axis.clone() }
}

/// The cell that it returns has the grid's values for `parameters`, and defaults for all else.
fn first_violation(
    constraint: &Constraint,
    parameters: &[&Parameter],
    grid: &Grid,
    positions: impl Iterator<Item = u64>,
) -> Option<Cell> {
    let coordinates: Vec<_> = parameters.iter().map(|parameter| grid.coordinate(parameter.path)).collect();
    // Consecutive cells differ in none of `parameters` until the fastest of them moves.
    let dimensions = coordinates.iter().flatten().map(|coordinate| &grid.dimensions[coordinate.dimension]);
    let run = dimensions.filter(|dimension| dimension.len > 1).map(|dimension| dimension.stride).min();
    let run = run.unwrap_or(grid.size);
    let mut last_run = None;
    let mut cells = positions
        .filter(|position| last_run.replace(position / run) != Some(position / run))
        .map(|position| {
            let given = parameters.iter().zip(&coordinates);
            let given = given.filter_map(|(&parameter, &at)| Some((parameter, grid.value(at?, position))));
            Cell::from_values(&given.collect::<Vec<_>>())
        });
    cells.find(|cell| !constraint.allows(cell))
}
