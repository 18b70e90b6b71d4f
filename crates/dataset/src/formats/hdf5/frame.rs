//! The data frames of an .h5ad, in the three ways that AnnData has stored them.

use hdf5_pure::{CompoundMember, Datatype};
use latentsweep_common::quoted;

use super::element;
use super::group::Group;
use crate::error::{Result, refuse};

pub(super) struct Frame<'a> {
    pub(super) names: Vec<String>,
    /// The name of the column that is the index.
    pub(super) index: String,
    storage: Storage<'a>,
}

enum Storage<'a> {
    /// A member for each column.
    Columns(Group<'a>),
    /// Before 0.7: one array of records, with the categories under `uns`.
    Records { bytes: Vec<u8>, size: usize, fields: Vec<CompoundMember>, uns: Option<Group<'a>> },
}

impl<'a> Frame<'a> {
    pub(super) fn open(parent: &Group<'a>, name: &str) -> Result<Self> {
        if parent.has_group(name)? {
            let group = parent.group(name)?;
            let attributes = group.attributes()?;
            let index =
                attributes.get("_index").and_then(|value| value.as_str()).unwrap_or("_index").to_owned();
            let mut names = group.members()?;
            names.retain(|name| name != "__categories");
            return Ok(Self { names, index, storage: Storage::Columns(group) });
        }
        let array = parent.list(name)?;
        let Datatype::Compound { members: fields, .. } = array.datatype.clone() else {
            refuse!("{} is not a data frame", quoted(name));
        };
        let names: Vec<_> = fields.iter().map(|field| field.name.clone()).collect();
        let storage = Storage::Records {
            bytes: array.bytes(0, u64::MAX)?,
            size: array.element_bytes,
            fields,
            uns: parent.group("uns").ok(),
        };
        Ok(Self { index: names.first().cloned().unwrap_or_default(), names, storage })
    }

    /// The first of these columns that it has.
    pub(super) fn first_of(&self, names: &[&str]) -> Result<Option<Vec<String>>> {
        let name = names.iter().find(|name| self.names.iter().any(|other| other == *name));
        name.map(|name| self.column(name)).transpose()
    }

    /// A column as text, empty where a value is missing.
    pub(super) fn column(&self, name: &str) -> Result<Vec<String>> {
        match &self.storage {
            Storage::Columns(frame) if frame.has_group(name)? => {
                let column = frame.group(name)?;
                if column.has("codes")? {
                    decode(column.list("codes")?.texts()?, &nullable(&column, "categories")?)
                } else {
                    nullable(frame, name)
                }
            }
            Storage::Columns(frame) => {
                decode_if_listed(frame.list(name)?.texts()?, frame.group("__categories").ok().as_ref(), name)
            }
            Storage::Records { bytes, size, fields, uns } => {
                let field = fields.iter().find(|field| field.name == name);
                let values = bytes.chunks_exact(*size).map(|record| field_text(record, field?));
                let Some(values) = values.collect() else {
                    refuse!("the column {} has a type that cannot be read", quoted(name))
                };
                decode_if_listed(values, uns.as_ref(), &format!("{name}_categories"))
            }
        }
    }
}

/// An array, or a group of `values` and the `mask` of those that are missing.
fn nullable(parent: &Group, name: &str) -> Result<Vec<String>> {
    if parent.has_array(name)? {
        return parent.list(name)?.texts();
    }
    let group = parent.group(name)?;
    let (values, mask) = (group.list("values")?.texts()?, group.list("mask")?.whole_numbers(0, u64::MAX)?);
    if values.len() != mask.len() {
        refuse!("the column {} has {} values, but a mask of {}", quoted(name), values.len(), mask.len());
    }
    let unless_missing = |(value, missing)| if missing == 0 { value } else { String::new() };
    Ok(values.into_iter().zip(mask).map(unless_missing).collect())
}

fn decode_if_listed(values: Vec<String>, lists: Option<&Group>, name: &str) -> Result<Vec<String>> {
    match lists {
        Some(lists) if lists.has_array(name)? => decode(values, &lists.list(name)?.texts()?),
        _ => Ok(values),
    }
}

/// The code -1 is a missing value, not the last category.
fn decode(codes: Vec<String>, categories: &[String]) -> Result<Vec<String>> {
    let category = |code: String| match code.parse().ok().and_then(|code: usize| categories.get(code)) {
        Some(category) => Ok(category.clone()),
        None if code == "-1" => Ok(String::new()),
        None => refuse!("a column has the code {}, but only {} categories", quoted(&code), categories.len()),
    };
    codes.into_iter().map(category).collect()
}

fn field_text(record: &[u8], field: &CompoundMember) -> Option<String> {
    let (Datatype::String { size, .. }
    | Datatype::Enumeration { size, .. }
    | Datatype::FloatingPoint { size, .. }
    | Datatype::FixedPoint { size, .. }) = field.datatype
    else {
        return None;
    };
    element::text(
        record.get(usize::try_from(field.byte_offset).ok()?..)?.get(..size as usize)?,
        &field.datatype,
    )
}
