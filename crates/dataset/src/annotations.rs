//! What is known of each example: its id, its label, its sample and so on.

use std::collections::HashMap;
use std::path::Path;

use latentsweep_common::{quoted, some_of};

use crate::error::{Result, refuse};
use crate::limits::MAX_EXAMPLES;
use crate::recipe::Recipe;
use crate::table::{self, Record};
use crate::text::{category, is_missing, plain};

/// A column of text, in which each distinct value is held once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub name: String,
    values: Vec<String>,
    /// The position of each value in `values`, and the first row that has it.
    index: HashMap<String, (u32, u32)>,
    codes: Vec<Option<u32>>,
}

impl Column {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn of(name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut column = Self::new(name);
        texts.into_iter().for_each(|text| column.push(text.as_ref()));
        column
    }

    pub(crate) fn push(&mut self, text: &str) {
        let value = category(text);
        let code = (!is_missing(&value)).then(|| {
            let entry = self.index.entry(value).or_insert_with_key(|value| {
                self.values.push(value.clone());
                (self.values.len() as u32 - 1, self.codes.len() as u32)
            });
            entry.0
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

    pub(crate) fn first_row(&self, value: &str) -> Option<usize> {
        self.index.get(value).map(|&(_, row)| row as usize)
    }

    pub(crate) fn ends_with_a_change(&self) -> bool {
        matches!(self.codes[..], [.., before, last] if before != last)
    }

    pub(crate) fn is_whole_numbers(&self) -> bool {
        self.values.iter().all(|value| value.parse::<f64>().is_ok_and(|number| number.fract() == 0.0))
    }

    /// Whether nine rows in ten, or more, bring a new value.
    pub(crate) fn is_mostly_distinct(&self) -> bool {
        10 * self.values.len() >= 9 * self.len()
    }

    /// Whether it holds the numbers of the rows, from 0 or from 1, in any order.
    pub(crate) fn numbers_the_rows(&self) -> bool {
        let all_from = |first: usize| {
            let rows = first as f64..(first + self.len()) as f64;
            self.values.iter().all(|value| value.parse().is_ok_and(|number| rows.contains(&number)))
        };
        self.values.len() == self.len() && self.is_whole_numbers() && (all_from(0) || all_from(1))
    }
}

/// Columns of equal length.
#[derive(Debug, Default)]
pub(crate) struct Annotations {
    pub columns: Vec<Column>,
}

impl Annotations {
    pub(crate) fn read(path: &Path, recipe: &Recipe) -> Result<Self> {
        let mut table = table::open(path, &recipe.label, Some(true))?;
        for name in recipe.columns().chain(recipe.annotations_id.as_deref()) {
            position(&table.header, name)?;
        }
        let mut columns: Vec<_> = table.header.iter().map(|name| Column::new(name)).collect();
        let mut record = Record::default();
        while (table.read)(&mut record)? {
            if columns[0].len() == MAX_EXAMPLES {
                refuse!("it has more than the limit of {MAX_EXAMPLES} rows");
            }
            for (index, column) in columns.iter_mut().enumerate() {
                column.push(record.field(index));
            }
        }
        Ok(Self { columns })
    }

    pub(crate) fn column(&self, name: &str) -> Result<&Column> {
        column_named(&self.columns, name)
    }
}

pub(crate) fn column_named<'a>(columns: &'a [Column], name: &str) -> Result<&'a Column> {
    Ok(&columns[position(&Vec::from_iter(columns.iter().map(|column| &column.name)), name)?])
}

/// Whether a recipe that says `name` could mean this heading.
pub(crate) fn is_called(heading: &str, name: &str) -> bool {
    let is_ascii = heading.is_ascii() && name.is_ascii();
    heading.eq_ignore_ascii_case(name) || !is_ascii && plain(heading).eq_ignore_ascii_case(&plain(name))
}

/// Where the one column called `name` is. Case matters only when it tells two columns apart.
pub(crate) fn position(names: &[impl AsRef<str>], name: &str) -> Result<usize> {
    let names = || names.iter().map(AsRef::as_ref);
    let exact = names().any(|other| other == name);
    let matches = |other: &str| if exact { other == name } else { is_called(other, name) };
    let mut found = names().enumerate().filter(|(_, other)| matches(other));
    let named = names().filter(|name| !name.is_empty());
    match (found.next(), found.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some(_), Some(_)) => refuse!("it has two columns called {}", quoted(name)),
        (None, _) => refuse!("it has no column {}; it has {}", quoted(name), some_of(named)),
    }
}
