//! A table and its rows, as text.

use std::fmt;

use csv::StringRecord;

use crate::error::Result;

type ReadRow = Box<dyn FnMut(&mut Record) -> Result<bool>>;

/// One pass over a table.
pub(crate) struct Table {
    /// A name for every column. That of the row names is empty if the file leaves it out, as R's and pandas's do.
    pub header: Vec<String>,
    /// False if the columns are named by their positions.
    pub has_header: bool,
    /// How many of the first columns are the index of a pandas data frame.
    pub index_columns: usize,
    /// Semicolons suggest a country that writes a decimal comma.
    pub has_semicolons: bool,
    /// Reads the next row into the record, and says whether there was one.
    pub read: ReadRow,
}

#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(super) raw: StringRecord,
    pub place: Place,
}

/// Where a row is in its file, such as line 7.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place(pub &'static str, pub u64);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

impl Record {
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
