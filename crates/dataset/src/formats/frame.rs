//! The data frames of an .h5ad, in the three ways that AnnData has stored them.

use hdf5_pure::{CompoundMember, Datatype, DatatypeByteOrder, Group};

use super::hdf5::{members, small_array, texts};
use crate::error::{Result, quoted, refuse};
use crate::text;

pub(super) struct Frame {
    names: Vec<String>,
    index: String,
    storage: Storage,
}

enum Storage {
    /// A member for each column.
    Columns(Group),
    /// Before 0.7: one array of records, with the categories under `uns`.
    Records { bytes: Vec<u8>, size: usize, fields: Vec<CompoundMember>, uns: Option<Group> },
}

impl Frame {
    pub(super) fn open(parent: &Group, name: &str) -> Result<Self> {
        if parent.groups()?.iter().any(|other| other == name) {
            let group = parent.group(name)?;
            let index =
                group.attrs()?.get("_index").and_then(|value| value.as_str()).unwrap_or("_index").to_owned();
            let mut names = members(&group)?;
            names.retain(|name| name != "__categories");
            return Ok(Self { names, index, storage: Storage::Columns(group) });
        }
        let array = small_array(parent, name)?;
        let Datatype::Compound { size: size @ 1.., members: fields, .. } = array.datatype()? else {
            refuse!("{} is not a data frame", quoted(name));
        };
        let names: Vec<_> = fields.iter().map(|field| field.name.clone()).collect();
        let storage = Storage::Records {
            bytes: array.read_raw()?,
            size: size as usize,
            fields,
            uns: parent.group("uns").ok(),
        };
        Ok(Self { index: names.first().cloned().unwrap_or_default(), names, storage })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|other| other == name)
    }

    pub(super) fn index(&self) -> Result<Vec<String>> {
        self.column(&self.index)
    }

    /// A column as text, empty where a value is missing.
    pub(super) fn column(&self, name: &str) -> Result<Vec<String>> {
        match &self.storage {
            Storage::Columns(frame) if frame.groups()?.iter().any(|other| other == name) => {
                let column = frame.group(name)?;
                if members(&column)?.iter().any(|member| member == "codes") {
                    decode(texts(&column, "codes")?, &nullable(&column, "categories")?)
                } else {
                    nullable(frame, name)
                }
            }
            Storage::Columns(frame) => {
                decode_if_listed(texts(frame, name)?, frame.group("__categories").ok().as_ref(), name)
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
    if parent.datasets()?.iter().any(|other| other == name) {
        return texts(parent, name);
    }
    let group = parent.group(name)?;
    let masked = texts(&group, "values")?.into_iter().zip(texts(&group, "mask")?);
    Ok(masked
        .map(|(value, missing)| if matches!(missing.as_str(), "true" | "1") { String::new() } else { value })
        .collect())
}

fn decode_if_listed(values: Vec<String>, lists: Option<&Group>, name: &str) -> Result<Vec<String>> {
    match lists {
        Some(lists) if lists.datasets()?.iter().any(|other| other == name) => {
            decode(values, &texts(lists, name)?)
        }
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
    use DatatypeByteOrder::LittleEndian;
    let bytes = |size: u32| record.get(usize::try_from(field.byte_offset).ok()?..)?.get(..size as usize);
    Some(match &field.datatype {
        Datatype::String { size, .. } => text::decode(bytes(*size)?).trim_end_matches('\0').to_owned(),
        Datatype::Enumeration { size: 1, .. } => (bytes(1)? != [0]).to_string(),
        Datatype::FloatingPoint { size: 4, byte_order: LittleEndian, .. } => {
            f32::from_le_bytes(bytes(4)?.try_into().ok()?).to_string()
        }
        Datatype::FloatingPoint { size: 8, byte_order: LittleEndian, .. } => {
            f64::from_le_bytes(bytes(8)?.try_into().ok()?).to_string()
        }
        Datatype::FixedPoint { size: size @ 1..=8, byte_order: LittleEndian, layout, .. } => {
            let bytes = bytes(*size)?;
            let sign = if layout.signed && bytes.last()? & 0x80 != 0 { -1 } else { 0 };
            bytes.iter().rfold(sign, |value: i128, &byte| value << 8 | i128::from(byte)).to_string()
        }
        _ => return None,
    })
}
