//! The user's own params, which keep the type and the letter case that they were written with.

use serde_json::{Map, Value as Json};

use super::axis::Axis;
use super::grid::Grid;
use super::problem::Problem;
use super::syntax::{Entry, Node, Shape};
use crate::cell::parameter::Parameter;
use crate::text::number::with_separators;
use crate::text::wording::quoted;
use crate::values::domain::Domain;
use crate::values::names::MAX_PARAMS;
use crate::values::names::check_user_name;
use crate::values::value::Value;

/// What the command and the params of one cell may take of a trial's text.
const MAX_SPELLED_BYTES: usize = 50_000;

/// The tables that the lists within one param's table may make.
const MAX_TABLES: u64 = 1000;

/// Written below [params], these were more likely meant for the campaign.
const OFTEN_MISPLACED: [&str; 7] = ["trainer", "threshold", "max_samples", "seeds", "tune", "zip", "exclude"];

/// Each line of each [params] table in the file.
pub(super) fn param_entries(file: &[Entry]) -> impl Iterator<Item = &Entry> {
    let sweeps = file.iter().filter(|entry| entry.key == "sweep").flat_map(|entry| entry.value.items());
    let entries = file.iter().chain(sweeps.flat_map(Node::entries));
    entries.filter(|entry| entry.key == "params").flat_map(|entry| entry.value.entries())
}

/// The params that the file declares, in the order of their first mention.
pub(super) fn declared_params(file: &[Entry]) -> Vec<&'static Parameter> {
    let mut declared = Vec::new();
    // A name that is refused here is reported when its table is read.
    param_entries(file).for_each(|entry| drop(declare(entry, &mut declared)));
    declared
}

pub(super) fn misplaced_settings(file: &[Entry]) -> impl Iterator<Item = Problem> {
    let is_doubtful = |entry: &&Entry| {
        OFTEN_MISPLACED.contains(&entry.key.as_str()) && file.iter().all(|top| top.key != entry.key)
    };
    param_entries(file).filter(is_doubtful).map(|entry| {
        let problem =
            Problem::new(format!("`{}` goes to your program, and is not the campaign's", entry.key));
        problem.at(entry.key_place).help("to set it for the campaign, move it above [params]")
    })
}

pub(super) fn declare(
    entry: &Entry,
    declared: &mut Vec<&'static Parameter>,
) -> Result<&'static Parameter, Problem> {
    let name = entry.written_key.as_str();
    if let Some(known) = declared.iter().find(|parameter| parameter.key() == name) {
        return Ok(known);
    }
    if let Err(reason) = check_user_name(name) {
        let problem = Problem::new(format!("the param {} {reason}", quoted(name))).at(entry.key_place);
        let help = "to set it for the campaign, move it above [params]";
        return Err(if name == "seed" { problem.help(help) } else { problem });
    }
    if declared.len() == MAX_PARAMS {
        let problem = Problem::new(format!("a campaign may have at most {MAX_PARAMS} params"));
        return Err(problem.at(entry.key_place));
    }
    declared.push(Parameter::of_user(name));
    Ok(Parameter::of_user(name))
}

/// Whether a param's table is `{ value = … }`, or `{ json = "…" }` for what TOML cannot spell.
pub(super) fn is_one_value(entries: &[Entry]) -> bool {
    matches!(entries, [only] if only.key == "value" || only.key == "json")
}

/// Whether a param's table is for the program, and not a range or another way to write values.
pub(super) fn holds_params(entries: &[Entry]) -> bool {
    !is_one_value(entries) && !entries.iter().any(|entry| entry.key == "from" || entry.key == "to")
}

/// A table for each combination of the values of its `fields`, since a list is an axis within a table too.
pub(super) fn tables_of(key: &str, table: &Node, fields: Vec<Axis>) -> Result<Axis, Problem> {
    let refusal = |reason: String| table.refusal(key, reason);
    if fields.iter().fold(1, |count: u64, axis| count.saturating_mul(axis.len())) > MAX_TABLES {
        return Err(refusal(format!("may make at most {} tables", with_separators(MAX_TABLES))));
    }
    let mut tables = vec![Map::new()];
    for (entry, axis) in table.entries().iter().zip(fields) {
        let values: Result<Vec<Json>, _> = axis.values().map(|value| value.json().parse()).collect();
        let values = values.map_err(|_| refusal("cannot have a formula within its table".into()))?;
        let with = |table: &Map<_, _>, value: &Json| {
            table.clone().into_iter().chain([(entry.written_key.clone(), value.clone())]).collect()
        };
        tables = tables.iter().flat_map(|table| values.iter().map(|value| with(table, value))).collect();
    }
    let values = tables.into_iter().map(|table| Value::from_json(&table.into()).map_err(refusal));
    values.collect::<Result<_, _>>().map(Axis::listed)
}

/// What is in quotes is a string, whatever it looks like. A list or a table is one value here.
pub(super) fn read_typed(key: &str, node: &Node) -> Result<Value, Problem> {
    let value = match &node.shape {
        Shape::Scalar(text) if node.is_quoted => Value::from_json(&text.as_str().into()),
        Shape::Scalar(text) => Domain::Typed.parse(text),
        _ => Value::from_json(&json_of(key, node)?),
    };
    value.map_err(|reason| node.refusal(key, reason))
}

fn json_of(key: &str, node: &Node) -> Result<Json, Problem> {
    let unreadable = |error| node.refusal(key, format!("is not JSON: {error}"));
    match &node.shape {
        Shape::Scalar(_) => read_typed(key, node)?.json().parse().map_err(unreadable),
        Shape::List(items) => items.iter().map(|item| json_of(key, item)).collect(),
        Shape::Table(entries) => match &entries[..] {
            [only] if only.key == "json" => only.value.scalar(key)?.parse().map_err(unreadable),
            [only] if only.key == "value" => json_of(key, &only.value),
            _ => entries
                .iter()
                .map(|entry| Ok((entry.written_key.clone(), json_of(key, &entry.value)?)))
                .collect(),
        },
    }
}

/// A range of a param gives whole numbers if it is written with nothing else.
pub(super) fn range_domain(entries: &[Entry]) -> Domain {
    Domain::Any { is_whole: entries.iter().all(|entry| entry.key == "factor" || entry.value.is_integer()) }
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
