//! The encoder of each format.

use super::encoder::{Encoder, Format};
use super::field::Column;
use super::kind::{Kind, Kinds};
use super::{csv, json, parquet, table, terminal};

/// `may_fold` lets a terminal's table move constant columns into its heading.
pub(super) fn encoder(format: Format, may_fold: bool, kinds: impl FnOnce() -> Kinds) -> Box<dyn Encoder> {
    match format {
        Format::Table => Box::<table::Table>::default(),
        Format::Terminal => Box::new(terminal::Terminal::new(may_fold)),
        Format::Csv => Box::new(csv::Csv::new()),
        Format::Json => Box::<json::Json>::default(),
        Format::Parquet => Box::new(parquet::Parquet::new(kinds())),
    }
}

/// Spells rows that are all known at once.
pub(super) fn encode(format: Format, rows: impl Iterator<Item = Vec<Column>>) -> Vec<u8> {
    let rows: Vec<_> = rows.collect();
    let kind = |(index, &(name, _)): (usize, &Column)| {
        (name, Kind::for_all(rows.iter().filter_map(|row| Kind::of_field(&row[index].1))))
    };
    let mut encoder =
        encoder(format, true, || rows.first().into_iter().flatten().enumerate().map(kind).collect());
    rows.into_iter().for_each(|row| encoder.row(row));
    encoder.finish()
}
