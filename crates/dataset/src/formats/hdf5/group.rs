//! A group of an HDF5 file, and the dense and sparse matrices in it.

use std::collections::HashMap;
use std::path::Path;

use hdf5_pure::AttrValue;
use latentsweep_common::quoted;

use super::array::Array;
use crate::error::{Result, refuse};
use crate::formats::raw::OnProgress;
use crate::limits::{MAX_DENSE_VALUES, MAX_ENTRIES, MAX_EXAMPLES};
use crate::matrix::Entries;

/// How many values are read at a time.
const WINDOW: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct Group<'a> {
    inner: hdf5_pure::Group,
    file: &'a Path,
}

impl<'a> Group<'a> {
    pub(super) fn root(file: &'a Path) -> Result<Self> {
        Ok(Self { inner: hdf5_pure::File::open_streaming(file)?.root(), file })
    }

    pub(super) fn group(&self, name: &str) -> Result<Self> {
        if !self.has_group(name)? {
            refuse!("it lacks the group {}", quoted(name));
        }
        Ok(Self { inner: self.inner.group(name)?, file: self.file })
    }

    /// The names of its groups and arrays, in order.
    pub(super) fn members(&self) -> Result<Vec<String>> {
        let mut names = [self.inner.groups()?, self.inner.datasets()?].concat();
        names.sort();
        Ok(names)
    }

    pub(super) fn has_group(&self, name: &str) -> Result<bool> {
        Ok(self.inner.groups()?.iter().any(|other| other == name))
    }

    pub(super) fn has_array(&self, name: &str) -> Result<bool> {
        Ok(self.inner.datasets()?.iter().any(|other| other == name))
    }

    pub(super) fn has(&self, name: &str) -> Result<bool> {
        Ok(self.has_group(name)? || self.has_array(name)?)
    }

    pub(super) fn attributes(&self) -> Result<HashMap<String, AttrValue>> {
        Ok(self.inner.attrs()?)
    }

    fn array(&self, name: &str, max_length: usize) -> Result<Array<'a>> {
        if !self.has_array(name)? {
            refuse!("it lacks the array {}", quoted(name));
        }
        Array::new(self.inner.dataset(name)?, name, self.file, max_length)
    }

    /// An array that is small enough to read at once.
    pub(super) fn list(&self, name: &str) -> Result<Array<'a>> {
        self.array(name, MAX_EXAMPLES + 1)
    }

    /// Reads `data`, `indices` and `indptr` as compressed rows.
    pub(super) fn sparse(&self, rows: u64, columns: u64, progress: OnProgress) -> Result<Entries> {
        let mut entries = Entries::new(rows, columns)?;
        let (values, indices) = (self.array("data", MAX_ENTRIES)?, self.array("indices", MAX_ENTRIES)?);
        let (starts, total) = (self.list("indptr")?.whole_numbers(0, u64::MAX)?, values.len());
        let spans_all = starts.first() == Some(&0) && starts.last() == Some(&total) && starts.is_sorted();
        if !spans_all || starts.len() as u64 != rows + 1 || [indices.shape(), values.shape()] != [[total]; 2]
        {
            refuse!("its `indptr`, `indices` and `data` do not make a {rows} × {columns} matrix");
        }
        let mut row = 0;
        for first in (0..total).step_by(WINDOW as usize) {
            progress(first, total);
            let window =
                indices.whole_numbers(first, WINDOW)?.into_iter().zip(values.numbers(first, WINDOW)?);
            for (position, (column, value)) in (first..).zip(window) {
                while starts[row + 1] <= position {
                    row += 1;
                }
                entries.push(row as u64, column, value)?;
            }
        }
        progress(total, total);
        Ok(entries)
    }

    pub(super) fn dense(&self, name: &str, progress: OnProgress) -> Result<Entries> {
        let values = self.array(name, MAX_DENSE_VALUES)?;
        let [rows, columns @ 1..=u64::MAX] = *values.shape() else {
            refuse!("{} is not a matrix", quoted(name))
        };
        let mut entries = Entries::new(rows, columns)?;
        // A window spans whole chunks where memory allows, so that none is unzipped twice.
        let window = WINDOW
            .div_ceil(columns)
            .next_multiple_of(values.chunk_rows())
            .min((16 * WINDOW).div_ceil(columns));
        for first in (0..rows).step_by(window as usize) {
            progress(first, rows);
            for (row, values) in (first..).zip(values.numbers(first, window)?.chunks(columns as usize)) {
                (0..).zip(values).try_for_each(|(column, &value)| entries.push(row, column, value))?;
            }
        }
        progress(rows, rows);
        Ok(entries)
    }
}
