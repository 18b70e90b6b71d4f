//! What is known of each cell: its label, its sample and so on.

use std::collections::HashMap;
use std::path::Path;

use crate::error::{Result, listed, quoted, refuse};
use crate::limits::MAX_CELLS;
use crate::text::delimited::{Record, Table};
use crate::text::{category, is_missing};

/// A column of text, in which each distinct value is held once.
#[derive(Debug, Default)]
pub(crate) struct Column {
    pub name: String,
    values: Vec<String>,
    index: HashMap<String, u32>,
    codes: Vec<Option<u32>>,
}

impl Column {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, text: &str) {
        let value = category(text);
        let code = (!is_missing(&value)).then(|| {
            *self.index.entry(value).or_insert_with_key(|value| {
                self.values.push(value.clone());
                self.values.len() as u32 - 1
            })
        });
        self.codes.push(code);
    }

    pub(crate) fn len(&self) -> usize {
        self.codes.len()
    }

    pub(crate) fn get(&self, row: usize) -> Option<&str> {
        self.codes[row].map(|code| self.values[code as usize].as_str())
    }

    /// The distinct values, in order of appearance.
    pub(crate) fn values(&self) -> &[String] {
        &self.values
    }

    pub(crate) fn contains(&self, value: &str) -> bool {
        self.index.contains_key(value)
    }
}

/// Columns of equal length.
#[derive(Debug, Default)]
pub(crate) struct Annotations {
    pub columns: Vec<Column>,
}

impl Annotations {
    pub(crate) fn read(path: &Path, label: &str) -> Result<Self> {
        let mut table = Table::open(path, label)?;
        let mut columns: Vec<_> = table.header.iter().map(|name| Column::new(name)).collect();
        let mut record = Record::default();
        while table.read(&mut record)? {
            if columns[0].len() == MAX_CELLS {
                refuse!("it has more than the limit of {MAX_CELLS} rows");
            }
            for (index, column) in columns.iter_mut().enumerate() {
                column.push(&record.field(index));
            }
        }
        Ok(Self { columns })
    }

    pub(crate) fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[position(self.columns.iter().map(|column| column.name.as_str()), name)?])
    }
}

/// Where the one column called `name` is. Case matters only when it tells two columns apart.
pub(crate) fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Result<usize> {
    let exact = names.clone().any(|other| other == name);
    let matches = |other: &str| if exact { other == name } else { other.eq_ignore_ascii_case(name) };
    let mut found = names.clone().enumerate().filter(|(_, other)| matches(other));
    match (found.next(), found.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some(_), Some(_)) => refuse!("it has two columns called {}", quoted(name)),
        (None, _) => {
            refuse!(
                "it has no column {}; it has {}",
                quoted(name),
                listed(names.filter(|name| !name.is_empty()))
            )
        }
    }
}
