//! CSV and its relatives: finding the delimiter and the header, and checking each row against them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{BufRead, Read};
use std::path::Path;

use csv::ByteRecord;

use super::{decode, is_heading_of_names, open};
use crate::error::{ImportError, Result, refuse};
use crate::limits::{MAX_LINE_BYTES, MIN_CLASS_CELLS};

const SAMPLE_ROWS: usize = 50;
const SAMPLE_BYTES: usize = 1 << 20;

/// A row, as its fields.
#[derive(Clone, Default)]
pub(crate) struct Record(ByteRecord);

impl Record {
    pub(crate) fn line(&self) -> u64 {
        self.0.position().map_or(0, csv::Position::line)
    }

    /// Trimmed, and empty beyond the row's end.
    pub(crate) fn field(&self, index: usize) -> Cow<'_, str> {
        match decode(self.0.get(index).unwrap_or_default()) {
            Cow::Borrowed(text) => Cow::Borrowed(unquoted(text)),
            Cow::Owned(text) => Cow::Owned(unquoted(&text).to_owned()),
        }
    }

    /// The fields up to the last that is not empty.
    pub(crate) fn fields(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.width()).map(|index| self.field(index))
    }

    fn width(&self) -> usize {
        (0..self.0.len()).rfind(|&index| !self.field(index).is_empty()).map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        self.field(0).starts_with('#')
    }
}

/// The CSV parser leaves quotes alone when a space comes before them.
fn unquoted(field: &str) -> &str {
    let field = field.trim();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
}

/// The rows of a file that are not blank.
pub(crate) struct Records<R = Box<dyn BufRead>> {
    reader: csv::Reader<std::io::Take<R>>,
    delimiter: u8,
}

impl Records {
    /// Uses whichever of `delimiters` splits the first rows most evenly, preferring the earlier.
    pub(crate) fn open(path: &Path, delimiters: &[u8]) -> Result<Self> {
        let mut text = open(path)?;
        let mut start = Vec::new();
        for line in 0.. {
            let enough =
                line >= SAMPLE_ROWS && start.len() >= 1 << 14 || line >= 5 && start.len() >= SAMPLE_BYTES;
            if enough || text.by_ref().take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut start)? == 0 {
                break;
            }
        }
        if start.contains(&0) {
            refuse!("it is not a text file");
        }
        let mut best = (0, b'\t');
        for &delimiter in delimiters {
            let sample = Records::new(&start[..], delimiter).sample()?;
            let (length, rows) = usual_length(&sample);
            // A short header costs the true delimiter one row, and labels with spaces must not outvote it.
            let better = best.0 == 0 || delimiter != b' ' && rows > best.0 + 1;
            if length > 1 && better {
                best = (rows, delimiter);
            }
        }
        Ok(Self::new(open(path)?, best.1))
    }
}

impl<R: Read> Records<R> {
    fn new(text: R, delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text.take(0)), delimiter }
    }

    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            // A quoted field can span lines, so the bound on lines does not bound a row.
            self.reader.get_mut().set_limit(2 * MAX_LINE_BYTES as u64);
            if !self.reader.read_byte_record(&mut record.0).map_err(ImportError::new)? {
                return Ok(false);
            }
            if self.reader.get_ref().limit() == 0 {
                refuse!("line {} opens a quote that is never closed", record.line());
            }
            if record.width() > 0 {
                return Ok(true);
            }
        }
    }

    fn sample(&mut self) -> Result<Vec<Record>> {
        let (mut sample, mut record) = (Vec::new(), Record::default());
        let mut fields = 0;
        while sample.len() < SAMPLE_ROWS
            && (sample.len() < 5 || fields < SAMPLE_BYTES)
            && self.read(&mut record)?
        {
            fields += record.0.len();
            sample.push(record.clone());
        }
        Ok(sample)
    }
}

/// The commonest number of fields, and how many rows have it. Titles come first, so the later row wins a tie.
fn usual_length(sample: &[Record]) -> (usize, usize) {
    let lengths = || sample.iter().filter(|record| !record.is_comment()).map(|record| record.0.len());
    let counted = lengths().map(|length| (length, lengths().filter(|&other| other == length).count()));
    counted.max_by_key(|&(_, rows)| rows).unwrap_or_default()
}

/// The first row that is full enough to be the header, or better, the first such row that holds `known_column`.
fn find_header(sample: &[Record], width: usize, known_column: &str) -> Option<usize> {
    let filled = |record: &Record| record.fields().filter(|field| !field.is_empty()).count();
    let full = sample.iter().position(|record| filled(record) >= (width - 1).max(2));
    // In a table with a column for each cell, the known name starts a row instead.
    let skip = usize::from(width > 2 * MIN_CLASS_CELLS);
    let has_known =
        |record: &Record| record.fields().skip(skip).any(|field| field.eq_ignore_ascii_case(known_column));
    sample.iter().position(|record| record.width() + 1 >= width && has_known(record)).or(full)
}

/// Whether the rows start with distinct values.
fn has_row_names(rows: &[Record]) -> bool {
    let names: HashSet<_> = rows.iter().map(|row| row.field(0)).collect();
    names.len() == rows.len()
}

fn names_its_rows(first_heading: &str, known_column: &str) -> bool {
    is_heading_of_names(first_heading) && first_heading != known_column
}

/// A file with a header.
pub(crate) struct Table {
    /// A name for every column. That of the row names is empty if the header leaves it out, as R's does.
    pub header: Vec<String>,
    sample: std::vec::IntoIter<Record>,
    records: Records,
}

impl Table {
    /// Skips any title above the header. A row that holds `known_column` is taken for the header first.
    pub(crate) fn open(path: &Path, known_column: &str) -> Result<Self> {
        let mut records = Records::open(path, b"\t;,| ")?;
        let mut sample = records.sample()?;
        let (length, _) = usual_length(&sample);
        let usual = sample.iter().filter(|record| record.0.len() == length);
        let width = usual.map(Record::width).max().unwrap_or(0);
        if width < 2 {
            refuse!("it is not a table: no tabs, commas or semicolons divide its rows into columns");
        }
        let Some(position) = find_header(&sample, width, known_column) else {
            refuse!("it has no header that names its columns");
        };
        let rows = sample.split_off(position + 1);
        let names = &sample[position];
        let mut header: Vec<_> = names.fields().map(Cow::into_owned).collect();
        let (is_short, lacks_a_name) = (names.0.len() < length, header.len() + 1 == width);
        if is_short && lacks_a_name {
            header.insert(0, String::new());
        } else if (is_short || lacks_a_name)
            && has_row_names(&rows)
            && !names_its_rows(&header[0], known_column)
        {
            // R's short header, padded by a spreadsheet or above an empty last column, would shift every name.
            refuse!(
                "the header on line {} has fewer names than the rows have fields, and it is not clear which column \
                 lacks one; give every column a name",
                names.line()
            );
        }
        header.resize(header.len().max(width), String::new());
        Ok(Self { header, sample: rows.into_iter(), records })
    }

    pub(crate) fn delimiter(&self) -> u8 {
        self.records.delimiter
    }

    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        let columns = self.header.len();
        loop {
            match self.sample.next() {
                Some(next) => *record = next,
                None if self.records.read(record)? => {}
                None => return Ok(false),
            }
            let (line, fields) = (record.line(), record.0.len());
            let repeats_header = record.fields().eq(self.header.iter().map(String::as_str));
            if repeats_header || record.is_comment() && (fields < columns || record.width() == 1) {
                continue;
            }
            if record.0.as_slice().contains(&b'\n') && record.0.iter().any(|field| self.swallows_a_row(field))
            {
                refuse!("line {line} opens a quote that is not closed on that row");
            }
            if fields < columns {
                refuse!("line {line} has {fields} of the table's {columns} fields; is the file truncated?");
            }
            if record.width() > columns {
                refuse!("line {line} has {} fields, but the table has {columns} columns", record.width());
            }
            return Ok(true);
        }
    }

    fn swallows_a_row(&self, field: &[u8]) -> bool {
        let mut later_lines = field.split(|&byte| byte == b'\n').skip(1);
        later_lines.any(|line| line.split(|&byte| byte == self.delimiter()).count() >= self.header.len())
    }
}
