//! The lists of genes and barcodes that go with a Matrix Market file.

use std::path::Path;

use crate::error::{Result, reading, refuse};
use crate::limits::MAX_CELLS;
use crate::text::delimited::{Record, Records};
use crate::text::is_heading_of_names;

/// The first three fields of each row, below any header.
pub(super) struct List(Vec<[Box<str>; 3]>);

impl List {
    pub(super) fn read(path: &Path) -> Result<Self> {
        reading(path, || {
            let mut records = Records::open(path, b"\t;,")?;
            let (mut rows, mut record) = (Vec::new(), Record::default());
            while records.read(&mut record)? {
                if rows.len() > MAX_CELLS {
                    refuse!("it has more than the limit of {MAX_CELLS} rows");
                }
                if !record.field(0).starts_with('#') {
                    rows.push([0, 1, 2].map(|index| Box::<str>::from(record.field(index))));
                }
            }
            Ok(Self(rows))
        })
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has `length` names. An extra row passes only if it reads as a header, lest every name be off by one.
    pub(super) fn fits(&self, length: usize) -> bool {
        // R and pandas make up these names for a lone column.
        let is_header =
            |row: &[Box<str>; 3]| is_heading_of_names(&row[0]) || matches!(&*row[0], "x" | "V1" | "0");
        self.len() == length || self.len() == length + 1 && is_header(&self.0[0])
    }

    /// The last `length` rows, less a first column that only numbers them, as R and pandas write it.
    fn rows(&self, length: usize) -> impl Iterator<Item = &[Box<str>]> + Clone {
        let rows = &self.0[self.len() - length..];
        let numbered = |first| {
            (first..).zip(rows).all(|(n, row)| row[0].parse() == Ok::<usize, _>(n) && !row[1].is_empty())
        };
        let skip = usize::from(self.len() > length && (numbered(0) || numbered(1)));
        rows.iter().map(move |row| &row[skip..])
    }

    pub(super) fn barcodes(&self, length: usize) -> Vec<String> {
        self.rows(length).map(|row| row[0].to_string()).collect()
    }

    /// A row is a symbol, or an id and a symbol, or those and a type.
    pub(super) fn symbols(&self, length: usize) -> Vec<String> {
        let has_symbol = |row: &[Box<str>]| !row[1].is_empty() && !super::is_gene_type(&row[1]);
        self.rows(length).map(|row| row[usize::from(has_symbol(row))].to_string()).collect()
    }

    pub(super) fn types(&self, length: usize) -> impl Iterator<Item = &str> {
        self.rows(length).map(|row| row.get(2).map_or("", |kind| kind))
    }
}
