//! The user's own params, which keep the type and the letter case that they were written with.

use super::grid::Grid;
use super::problem::Problem;
use super::syntax::{Entry, Node, Shape};
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::text::wording::quoted;
use crate::values::domain::{Domain, MAX_TEXT_VALUE_BYTES};
use crate::values::names::MAX_PARAMS;
use crate::values::names::check_user_name;
use crate::values::names::standard_key;
use crate::values::value::Value;

/// What the command and the params of one cell may take of a trial's text.
const MAX_SPELLED_BYTES: usize = 50_000;

/// The params that the file declares, in the order of their first mention.
pub(super) fn declared_params(file: &[Entry]) -> Vec<&'static Parameter> {
    let mut declared = Vec::new();
    let sweeps = file.iter().filter(|entry| entry.key == "sweep").flat_map(|entry| entry.value.items());
    let entries = file.iter().chain(sweeps.flat_map(Node::entries));
    for entry in entries.filter(|entry| entry.key == "params").flat_map(|entry| entry.value.entries()) {
        // A name that is refused here is reported when its table is read.
        let _ = declare(entry, &mut declared);
    }
    declared
}

pub(super) fn declare(
    entry: &Entry,
    declared: &mut Vec<&'static Parameter>,
) -> Result<&'static Parameter, Problem> {
    let name = entry.written_key.as_str();
    if let Some(known) = declared.iter().find(|parameter| parameter.name() == name) {
        return Ok(known);
    }
    if let Err(reason) = check_user_name(name) {
        let problem = Problem::new(format!("the param {} {reason}", quoted(name))).at(entry.key_place);
        let may_be_misplaced = reason.contains("setting") || standard_key(name) == "seed";
        return Err(if may_be_misplaced {
            problem.help("to set it for the campaign, move it above [params]")
        } else {
            problem
        });
    }
    if declared.len() == MAX_PARAMS {
        return Err(
            Problem::new(format!("a campaign may have at most {MAX_PARAMS} params")).at(entry.key_place)
        );
    }
    declared.push(Parameter::of_user(name));
    Ok(Parameter::of_user(name))
}

/// What is in quotes is a string, whatever it looks like.
pub(super) fn read_typed(key: &str, node: &Node) -> Result<Value, Problem> {
    let text = node.scalar(key)?;
    let value = match node.is_quoted {
        true if text.len() <= MAX_TEXT_VALUE_BYTES => Ok(Value::Text(text.into())),
        true => Err(format!("must be at most {} bytes long", with_separators(MAX_TEXT_VALUE_BYTES as u64))),
        false => Domain::Typed.parse(text),
    };
    value.map_err(|reason| Problem::new(format!("`{key}` {reason}")).at(node.place))
}

/// A range of a param gives whole numbers if it is written with nothing else.
pub(super) fn range_domain(entries: &[Entry]) -> Domain {
    let is_whole = |entry: &Entry| {
        entry.key == "factor"
            || matches!(&entry.value.shape, Shape::Scalar(text) if text.replace('_', "").parse::<i64>().is_ok())
    };
    Domain::Any { is_whole: entries.iter().all(is_whole) }
}

pub(super) fn check_spelled_size(grid: &Grid) -> Result<(), Problem> {
    let axes = grid.dimensions.iter().flat_map(|dimension| &dimension.axes);
    let own = axes.filter(|(parameter, _)| matches!(parameter.domain, Domain::Typed | Domain::Command));
    let bytes: usize = own.map(|(parameter, axis)| parameter.path.len() + axis.longest_spelling()).sum();
    if bytes > MAX_SPELLED_BYTES {
        let limit = with_separators(MAX_SPELLED_BYTES as u64);
        let problem = Problem::new(format!("the command and the params of a cell must fit in {limit} bytes"));
        return Err(problem.help("put long text in a file, and list that under `files`"));
    }
    Ok(())
}
