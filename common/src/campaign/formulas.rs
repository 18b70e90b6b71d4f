//! Telling a formula from a value, and checking it in every cell.

use fixedbitset::FixedBitSet;

use super::grid::Grid;
use super::layers::Layers;
use super::limits::{Allowance, MAX_COMPUTED_VALUES};
use super::problem::Problem;
use super::syntax::{Node, Shape};
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::text::wording::shortened;
use crate::trainers::constraint::Constraint;
use crate::values::domain::Domain;
use crate::values::formula::Formula;
use crate::values::names::standard_key;
use crate::values::value::Value;

/// `None` unless `item` is meant as a formula.
pub(super) fn read_formula((key, domain): (&str, Domain), item: &Node) -> Option<Result<Value, Problem>> {
    domain.number().filter(|_| key != "seed")?;
    let parsed = match &item.shape {
        Shape::Table(entries) if entries.iter().any(|entry| entry.key == "formula") => match &entries[..] {
            [only] => match only.value.scalar("formula") {
                Ok(text) => Formula::parse(text),
                Err(problem) => return Some(Err(problem)),
            },
            _ => Err("with a `formula` takes no other key".to_owned()),
        },
        // A string of the user's is never a formula.
        Shape::Scalar(text) if !matches!(domain, Domain::Typed) && domain.parse(text).is_err() => {
            let parsed = Formula::parse(text);
            let is_key = |name: &str| {
                let name = standard_key(name);
                Parameter::named(&name).is_some() || (key == "d" && name == "all")
            };
            // `100-200` is more likely meant as a range, and a lone word as one of the key's own.
            let is_meant =
                text.contains(['*', '/', '^', '(']) || parsed.as_ref().is_ok_and(|it| it.names().any(is_key));
            is_meant.then_some(parsed)?
        }
        _ => return None,
    };
    Some(parsed.map(Value::Formula).map_err(|reason| item.refusal(key, reason)))
}

/// Pays for all that the grid's formulas compute.
pub(super) fn afford_formulas(layers: Layers<'_>, grid: &Grid, left: &mut Allowance) -> Result<(), Problem> {
    left.spend(grid.size.saturating_mul(grid.computed.len() as u64)).map_err(|_| {
        let limit = with_separators(MAX_COMPUTED_VALUES);
        let message =
            format!("formulas may compute at most {limit} values in a campaign, one for each key and cell");
        Problem::new(message).at(layers.place(grid.computed[0].path))
    })
}

/// Whether `constraint` reads a computed key, and so must be tried in every cell.
pub(super) fn reads_formula(constraint: &Constraint, grid: &Grid) -> bool {
    grid.computed.iter().any(|parameter| constraint.reads().any(|name| name == parameter.path))
}

/// Finds the first cell in which a formula has no value, or one that breaks a rule.
pub(super) fn check_formulas(layers: Layers<'_>, grid: &Grid, excluded: &FixedBitSet) -> Result<(), Problem> {
    if grid.computed.is_empty() || layers.parameters.iter().any(|key| layers.is_faulty(key.path)) {
        return Ok(());
    }
    let mut constraints = Constraint::of(grid.trainers());
    constraints.retain(|constraint| reads_formula(constraint, grid));
    for position in grid.kept(excluded) {
        let (message, paths) = match grid.try_cell(position) {
            Err(fault) => (fault.message, vec![fault.parameter.path]),
            Ok(cell) => match constraints.iter().find(|constraint| !constraint.allows(&cell)) {
                Some(broken) => (broken.complaint(&cell), broken.names.to_vec()),
                None => continue,
            },
        };
        let problem = Problem::new(format!("{message}, in {}", cell_name(grid, position)));
        return Err(paths.into_iter().map(|path| layers.place(path)).fold(problem, Problem::at));
    }
    Ok(())
}

fn cell_name(grid: &Grid, position: u64) -> String {
    let mut plain = grid.values(position);
    plain.retain(|(_, value)| !matches!(value, Value::Formula(_) | Value::Command(_)));
    let settings: Vec<_> =
        plain.iter().map(|(key, value)| format!("{}={}", key.key(), shortened(&value.label()))).collect();
    if settings.is_empty() { "the only cell".to_owned() } else { format!("the cell {}", settings.join(" ")) }
}
