//! The formats of rows, and what each must do.

use super::field::Column;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Every column, aligned. Scripts may read it, so it keeps its layout.
    #[default]
    Table,
    /// A narrower table, for a person.
    Terminal,
    Csv,
    Json,
    Parquet,
}

/// Spells rows in one format. All rows have the same columns, so the first gives the header.
pub(super) trait Encoder: Send {
    /// Begins with the columns of `row` and not its entries, unless it has begun.
    fn header(&mut self, row: &[Column]);
    fn row(&mut self, row: Vec<Column>);
    fn take(&mut self) -> Vec<u8>;
    fn finish(&mut self) -> Vec<u8>;
}

impl Format {
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Table | Self::Terminal)
    }
}
