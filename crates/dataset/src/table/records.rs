//! Dividing text into rows and fields.

use std::io::{BufRead, Read};

use csv::StringRecord;
use latentsweep_common::decode_text;

use super::record::{Place, Record};
use crate::error::{ImportError, Result, refuse};
use crate::limits::MAX_LINE_BYTES;

const SAMPLE_ROWS: usize = 50;
const SAMPLE_BYTES: usize = 1 << 20;

/// Gives some text from its start, as often as it is called.
pub(super) type Reopen<'a> = &'a dyn Fn() -> Result<Box<dyn BufRead>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// With this delimiter.
    Csv(u8),
    /// Any run of spaces and tabs is one delimiter.
    Aligned,
    /// Weka's format, whose attributes make the header.
    Arff,
}

/// The rows of a file that are not blank.
pub(crate) struct Records<R = Box<dyn BufRead>> {
    reader: csv::Reader<std::io::Take<R>>,
    pub(super) dialect: Dialect,
    attributes: StringRecord,
}

impl Records {
    /// Uses whichever of `dialects` splits the first rows most evenly, preferring the earlier.
    pub(crate) fn open(reopen: Reopen, dialects: &[Dialect]) -> Result<Self> {
        let (mut text, mut start) = (reopen()?, Vec::new());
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
        let mut best = (0, dialects[0]);
        for &dialect in dialects {
            let (length, rows) = usual_length(&Records::new(&start[..], dialect).sample()?);
            // A short header costs the true delimiter one row, and labels with spaces must not outvote it.
            let is_better = match (best.1, dialect) {
                (Dialect::Aligned, _) => rows > best.0,
                (Dialect::Csv(b';' | b',' | b'|'), Dialect::Aligned) | (_, Dialect::Csv(b' ')) => false,
                _ => rows > best.0 + 1,
            };
            if length > 1 && (best.0 == 0 || is_better) {
                best = (rows, dialect);
            }
        }
        Ok(Self::new(reopen()?, best.1))
    }
}

impl<R: Read> Records<R> {
    pub(super) fn new(text: R, dialect: Dialect) -> Self {
        // The library gives the other dialects their lines whole, since text has no zero bytes.
        let delimiter = if let Dialect::Csv(delimiter) = dialect { delimiter } else { 0 };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).quoting(delimiter != 0).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text.take(0)), dialect, attributes: StringRecord::new() }
    }

    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            // A quoted field can span lines, so the bound on lines does not bound a row.
            self.reader.get_mut().set_limit(2 * MAX_LINE_BYTES as u64);
            let mut bytes = std::mem::take(&mut record.raw).into_byte_record();
            if !self.reader.read_byte_record(&mut bytes).map_err(ImportError::new)? {
                return Ok(false);
            }
            record.place = Place("line", bytes.position().map_or(0, csv::Position::line));
            record.raw = StringRecord::from_byte_record(bytes)
                .unwrap_or_else(|error| error.into_byte_record().iter().map(decode_text).collect());
            if self.reader.get_ref().limit() == 0 {
                refuse!("{} opens a quote that is never closed", record.place);
            }
            match self.dialect {
                Dialect::Csv(_) => {}
                Dialect::Aligned => record.raw = words(record.raw.as_slice(), &[' ', '\t']),
                Dialect::Arff => record.raw = self.arff_fields(record)?,
            }
            if record.width() > 0 {
                return Ok(true);
            }
        }
    }

    fn arff_fields(&mut self, line: &Record) -> Result<StringRecord> {
        let fields = words(line.raw.as_slice(), &[' ', '\t', ',']);
        match fields.get(0).unwrap_or_default().to_lowercase().as_str() {
            "@attribute" => self.attributes.extend(fields.get(1).and_then(|name| name.split('{').next())),
            "@data" => return Ok(std::mem::take(&mut self.attributes)),
            first if first.starts_with('{') => refuse!("{} is sparse ARFF; save it as CSV", line.place),
            first if first == "@relation" || first.starts_with('%') || !self.attributes.is_empty() => {}
            _ => return Ok(fields),
        }
        Ok(StringRecord::new())
    }

    pub(super) fn sample(&mut self) -> Result<Vec<Record>> {
        let (mut sample, mut record, mut fields) = (Vec::new(), Record::default(), 0);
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

/// What lies between runs of `delimiters`, or between quotes of either kind.
fn words(line: &str, delimiters: &[char]) -> StringRecord {
    let (mut words, mut rest) = (StringRecord::new(), line.trim_start_matches(delimiters));
    while let Some(first) = rest.chars().next() {
        let closes =
            |end: &usize| rest[end + 1..].chars().next().is_none_or(|next| delimiters.contains(&next));
        let quotes = matches!(first, '"' | '\'').then(|| rest.match_indices(first).skip(1).map(|(at, _)| at));
        let (word, after) = match quotes.and_then(|mut quotes| quotes.find(closes)) {
            Some(end) => (&rest[1..end], &rest[end + 1..]),
            None => rest.split_once(delimiters).unwrap_or((rest, "")),
        };
        words.push_field(word);
        rest = after.trim_start_matches(delimiters);
    }
    words
}

/// The commonest number of fields, and how many rows have it. Titles come first, so the later row wins a tie.
pub(super) fn usual_length(sample: &[Record]) -> (usize, usize) {
    let lengths = || sample.iter().filter(|record| !record.is_comment()).map(|record| record.raw.len());
    let counted = lengths().map(|length| (length, lengths().filter(|&other| other == length).count()));
    counted.max_by_key(|&(_, rows)| rows).unwrap_or_default()
}
