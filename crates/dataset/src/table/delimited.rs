//! CSV and its relatives: finding the delimiter and the header, and checking each row against them.

use std::collections::HashSet;
use std::io::{BufRead, Read};

use super::record::Record;
use crate::error::{ImportError, Result, refuse};
use crate::headings::is_heading_of_names;
use crate::limits::{MAX_LINE_BYTES, MIN_CLASS_EXAMPLES};
use crate::text::TextFile;

const SAMPLE_ROWS: usize = 50;
const SAMPLE_BYTES: usize = 1 << 20;

/// The rows of a file that are not blank.
pub(crate) struct Records<R = Box<dyn BufRead>> {
    reader: csv::Reader<std::io::Take<R>>,
    delimiter: u8,
}

impl Records {
    /// Uses whichever of `delimiters` splits the first rows most evenly, preferring the earlier.
    pub(crate) fn open(file: &TextFile, delimiters: &[u8]) -> Result<Self> {
        let mut text = file.read()?;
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
        Ok(Self::new(file.read()?, best.1))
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
            if !self.reader.read_record(&mut record.raw).map_err(ImportError::new)? {
                return Ok(false);
            }
            if self.reader.get_ref().limit() == 0 {
                refuse!("{} opens a quote that is never closed", record.place());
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
            fields += record.raw.len();
            sample.push(record.clone());
        }
        Ok(sample)
    }
}

/// The commonest number of fields, and how many rows have it. Titles come first, so the later row wins a tie.
fn usual_length(sample: &[Record]) -> (usize, usize) {
    let lengths = || sample.iter().filter(|record| !record.is_comment()).map(|record| record.raw.len());
    let counted = lengths().map(|length| (length, lengths().filter(|&other| other == length).count()));
    counted.max_by_key(|&(_, rows)| rows).unwrap_or_default()
}

/// The first row that is full enough to be the header, or better, the first such row that holds `known_column`.
fn find_header(sample: &[Record], width: usize, known_column: &str) -> Option<usize> {
    let filled = |record: &Record| record.fields().filter(|field| !field.is_empty()).count();
    // A title fills only the first field, which the header of row numbers leaves empty.
    let is_full = |record: &Record| filled(record) + 1 >= width && record.width() >= 2;
    let full = sample.iter().position(is_full);
    // In a table with a column for each example, the known name starts a row instead.
    let skip = usize::from(width > 2 * MIN_CLASS_EXAMPLES);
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

/// The rows below the header, each checked against it.
pub(super) struct Delimited {
    pub(super) header: Vec<String>,
    has_header: bool,
    sample: std::vec::IntoIter<Record>,
    records: Records,
}

impl Delimited {
    /// Skips any title above the header. A row that holds `known_column` is taken for the header first.
    ///
    /// Without a header, the columns are named by their positions.
    pub(super) fn open(file: &TextFile, known_column: &str, has_header: bool) -> Result<Self> {
        let mut records = Records::open(file, b"\t;,| ")?;
        let mut sample = records.sample()?;
        let (length, _) = usual_length(&sample);
        let usual = sample.iter().filter(|record| record.raw.len() == length);
        let width = usual.map(Record::width).max().unwrap_or(0);
        if width < 2 {
            refuse!("it is not a table: no tabs, commas or semicolons divide its rows into columns");
        }
        if !has_header {
            let header = (1..=width).map(|position| position.to_string()).collect();
            return Ok(Self { header, has_header, sample: sample.into_iter(), records });
        }
        let Some(position) = find_header(&sample, width, known_column) else {
            refuse!("it has no header that names its columns");
        };
        let rows = sample.split_off(position + 1);
        let names = &sample[position];
        let mut header: Vec<_> = names.fields().map(str::to_owned).collect();
        let (is_short, lacks_a_name) = (names.raw.len() < length, header.len() + 1 == width);
        if is_short && lacks_a_name {
            header.insert(0, String::new());
        } else if (is_short || lacks_a_name)
            && has_row_names(&rows)
            && !names_its_rows(&header[0], known_column)
        {
            // R's short header, padded by a spreadsheet or above an empty last column, would shift every name.
            refuse!(
                "the header on {} has fewer names than the rows have fields, and it is not clear which column \
                 lacks one; give every column a name",
                names.place()
            );
        }
        header.resize(header.len().max(width), String::new());
        Ok(Self { header, has_header, sample: rows.into_iter(), records })
    }

    pub(super) fn delimiter(&self) -> u8 {
        self.records.delimiter
    }

    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool> {
        let columns = self.header.len();
        loop {
            match self.sample.next() {
                Some(next) => *record = next,
                None if self.records.read(record)? => {}
                None => return Ok(false),
            }
            let (line, fields) = (record.place(), record.raw.len());
            let repeats_header =
                self.has_header && record.fields().eq(self.header.iter().map(String::as_str));
            if repeats_header || record.is_comment() && (fields < columns || record.width() == 1) {
                continue;
            }
            if record.raw.as_slice().contains('\n')
                && record.raw.iter().any(|field| self.swallows_a_row(field))
            {
                refuse!("{line} opens a quote that is not closed on that row");
            }
            if fields < columns {
                refuse!("{line} has {fields} of the table's {columns} fields; is the file truncated?");
            }
            if record.width() > columns {
                refuse!("{line} has {} fields, but the table has {columns} columns", record.width());
            }
            return Ok(true);
        }
    }

    fn swallows_a_row(&self, field: &str) -> bool {
        let mut later_lines = field.lines().skip(1);
        later_lines.any(|line| line.split(char::from(self.delimiter())).count() >= self.header.len())
    }
}
