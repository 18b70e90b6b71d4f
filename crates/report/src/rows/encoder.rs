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
    /// A row of `start` and then `rest`, after the header. If it `repeats` the start of the row before, that need not be spelt again.
    fn row_from(&mut self, start: &[Column], _repeats: bool, rest: Vec<Column>) {
        self.row([start, &rest].concat());
    }
    fn take(&mut self) -> Vec<u8>;
    fn finish(&mut self) -> Vec<u8>;
}

impl Format {
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Table | Self::Terminal)
    }
}
