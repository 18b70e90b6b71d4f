//! The lists of genes and barcodes that go with a Matrix Market file.

use std::path::Path;

use crate::annotations::Column;
use crate::error::{Result, reading, refuse};
use crate::features::{Features, is_gene_type};
use crate::headings::is_heading_of_names;
use crate::limits::MAX_EXAMPLES;
use crate::table::{Dialect, Record, Records};
use crate::text;

/// A row number, an id, a symbol and a type, at most.
type Row = [Box<str>; 4];

/// The first fields of each row, with any header.
pub(super) struct List(Vec<Row>);

impl List {
    pub(super) fn read(path: &Path) -> Result<Self> {
        reading(path, || {
            let list = Self::split(path, &b"\t;,".map(Dialect::Csv))?;
            if list.is_from_write_table() { Self::split(path, &[Dialect::Csv(b' ')]) } else { Ok(list) }
        })
    }

    fn split(path: &Path, dialects: &[Dialect]) -> Result<Self> {
        let mut records = Records::open(&|| text::lines(path, None), dialects)?;
        let (mut rows, mut record) = (Vec::new(), Record::default());
        while records.read(&mut record)? {
            if rows.len() > MAX_EXAMPLES {
                refuse!("it has more than the limit of {MAX_EXAMPLES} rows");
            }
            if !record.is_comment() {
                rows.push([0, 1, 2, 3].map(|index| record.field(index).into()));
            }
        }
        Ok(Self(rows))
    }

    /// R's `write.table` divides fields by spaces, which are otherwise part of a name. Its quotes or its row numbers
    /// show the difference.
    fn is_from_write_table(&self) -> bool {
        let is_split = |(number, row): (usize, &Row)| {
            row[1].is_empty() && (row[0].contains(" \"") || row[0].starts_with(&format!("{number} ")))
        };
        self.len() > 1 && self.0.iter().enumerate().skip(1).all(is_split)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has `length` names. An extra row must read as a header, or else every name could be off by one.
    pub(super) fn fits(&self, length: usize) -> bool {
        self.len() == length || self.len() == length + 1 && self.starts_with_a_header()
    }

    fn starts_with_a_header(&self) -> bool {
        let Some((first, rest)) = self.0.split_first() else { return false };
        let is_number = |field: &str| field.parse::<f64>().is_ok();
        let heads_numbers = |index: usize| {
            !is_number(&first[index]) && !rest.is_empty() && rest.iter().all(|row| is_number(&row[index]))
        };
        // R and pandas make up these names for a lone column.
        matches!(&*first[0], "" | "x" | "V1" | "0")
            || first.iter().any(|field| !field.is_empty() && is_heading_of_names(field))
            || (0..first.len()).any(heads_numbers)
    }

    /// The header, if there is one, and the last `length` rows. A first column that only numbers them is left out.
    fn rows(&self, length: usize) -> (Option<&[Box<str>]>, impl Iterator<Item = &[Box<str>]> + Clone) {
        let (header, rows) = self.0.split_at(self.len() - length);
        let numbered = |first| {
            (first..).zip(rows).all(|(n, row)| row[0].parse() == Ok::<usize, _>(n) && !row[1].is_empty())
        };
        let skip = usize::from(!header.is_empty() && (numbered(0) || numbered(1)));
        let unnamed = |header: &Row| usize::from(header[0].is_empty()).min(skip);
        (header.first().map(|header| &header[unnamed(header)..]), rows.iter().map(move |row| &row[skip..]))
    }

    /// The columns that could hold the barcodes: the first, and the second in case the first numbers the rows.
    pub(super) fn ids(&self, length: usize) -> Vec<Column> {
        let (_, rows) = self.rows(length);
        let column = |name, index: usize| Column::of(name, rows.clone().map(|row| &row[index]));
        let (first, second) = (column("barcode", 0), column("barcode", 1));
        if first.numbers_the_rows() && second.is_mostly_distinct() {
            vec![second, first]
        } else {
            vec![first]
        }
    }

    /// A row is a symbol, or an id and a symbol, or those and a type or a genome.
    pub(super) fn features(&self, length: usize) -> Features {
        let (header, rows) = self.rows(length);
        let has_symbol = |row: &[Box<str>]| !row[1].is_empty() && !is_gene_type(&row[1]);
        let names = rows.clone().map(|row| row[usize::from(has_symbol(row))].to_string()).collect();
        let third = rows.map(|row| row[2].to_string()).collect();
        if header.is_some_and(|header| header[2].eq_ignore_ascii_case("genome")) {
            Features { names, genomes: third, ..Features::default() }
        } else {
            Features { names, types: third, ..Features::default() }
        }
    }
}
