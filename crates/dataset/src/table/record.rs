//! One row of a table, as text.

use std::fmt;

use csv::StringRecord;

#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(super) raw: StringRecord,
    /// Counted from 1, in a file that has no lines.
    pub(super) row: Option<u64>,
}

/// Where a row is in its file.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Line(u64),
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
        }
    }
}

impl Record {
    pub(crate) fn place(&self) -> Place {
        self.row.map_or_else(|| Place::Line(self.raw.position().map_or(0, csv::Position::line)), Place::Row)
    }

    /// Trimmed, and empty beyond the row's end.
    pub(crate) fn field(&self, index: usize) -> &str {
        // The CSV parser leaves quotes alone when a space comes before them.
        let field = self.raw.get(index).unwrap_or_default().trim();
        field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
    }

    /// The fields up to the last that is not empty.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.field(index))
    }

    pub(crate) fn is_comment(&self) -> bool {
        self.field(0).starts_with('#')
    }

    pub(super) fn width(&self) -> usize {
        (0..self.raw.len()).rfind(|&index| !self.field(index).is_empty()).map_or(0, |last| last + 1)
    }
}
