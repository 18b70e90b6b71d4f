//! Tables with named columns, from CSV and its relatives or from Parquet.

mod delimited;
pub(crate) mod number;
mod parquet;
mod record;

use std::path::{Path, PathBuf};

pub(crate) use self::delimited::Records;
pub(crate) use self::record::{Place, Record};
use self::{delimited::Delimited, parquet::Parquet};
use crate::error::{Result, refuse};
use crate::text::{self, TextFile};

/// A file that holds a table, which may be read more than once.
pub(crate) enum TableFile {
    Text(TextFile),
    Parquet(PathBuf),
}

impl TableFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if text::unzipped(path)?.fill_buf()?.starts_with(b"PAR1") {
            return Ok(Self::Parquet(path.to_owned()));
        }
        TextFile::open(path).map(Self::Text)
    }

    /// `known_column` helps to find the header below a title.
    pub(crate) fn read(&self, known_column: &str, has_header: bool) -> Result<Table> {
        Ok(match self {
            Self::Text(file) => {
                Table(Rows::Delimited(Box::new(Delimited::open(file, known_column, has_header)?)))
            }
            Self::Parquet(_) if !has_header => {
                refuse!("a Parquet file always names its columns; remove `header`")
            }
            Self::Parquet(path) => Table(Rows::Parquet(Box::new(Parquet::open(path)?))),
        })
    }
}

/// One pass over a table.
pub(crate) struct Table(Rows);

enum Rows {
    Delimited(Box<Delimited>),
    Parquet(Box<Parquet>),
}

impl Table {
    /// A name for every column. That of the row names is empty if the file leaves it out, as R's and pandas's do.
    pub(crate) fn header(&self) -> &[String] {
        match &self.0 {
            Rows::Delimited(rows) => &rows.header,
            Rows::Parquet(rows) => &rows.header,
        }
    }

    /// Semicolons suggest a country that writes a decimal comma.
    pub(crate) fn has_semicolons(&self) -> bool {
        matches!(&self.0, Rows::Delimited(rows) if rows.delimiter() == b';')
    }

    /// Reads the next row into `record`, and says whether there was one.
    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        match &mut self.0 {
            Rows::Delimited(rows) => rows.read(record),
            Rows::Parquet(rows) => rows.read(record),
        }
    }
}
