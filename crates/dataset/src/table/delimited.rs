//! CSV and its relatives: finding the header, and checking each row against it.

use std::collections::HashSet;

use super::number::is_number;
use super::record::{Record, Table};
use super::records::{Dialect, Records, usual_length};
use crate::error::{Result, refuse};
use crate::headings::is_heading_of_names;
use crate::limits::MIN_CLASS_EXAMPLES;
use crate::text::is_missing;

/// The first row that is full enough to be the header, or better, the first such row that holds `known_column`.
fn find_header(sample: &[Record], width: usize, known_column: &str) -> Option<usize> {
    let filled = |record: &Record| record.fields().filter(|field| !field.is_empty()).count();
    // A title fills only the first field, which the header of row numbers leaves empty.
    let is_full = |record: &Record| filled(record) + 1 >= width && record.width() >= 2;
    let full = sample.iter().position(is_full);
    if is_number(known_column) {
        return full;
    }
    // In a table with a column for each example, the known name starts a row instead.
    let skip = usize::from(width > 2 * MIN_CLASS_EXAMPLES);
    let has_known =
        |record: &Record| record.fields().skip(skip).any(|field| field.eq_ignore_ascii_case(known_column));
    sample.iter().position(|record| record.width() + 1 >= width && has_known(record)).or(full)
}

/// Whether `first` is a row like the `others`, and not their header.
fn is_data(first: &Record, others: &[Record]) -> bool {
    let below = |index| others.iter().map(move |row| row.field(index)).filter(|field| !is_missing(field));
    let fields = || first.fields().enumerate().filter(|(_, field)| !is_missing(field));
    let heads_numbers = |(index, field)| !is_number(field) && below(index).all(is_number);
    let fits = |(index, field)| is_number(field) || below(index).any(|other| other == field);
    // pandas heads columns 0, 1, 2, … when they have no names.
    let counts =
        |start: usize| (start..).zip(fields()).all(|(number, (_, field))| field.parse() == Ok(number));
    fields().any(fits) && !fields().any(heads_numbers) && !counts(0) && !counts(1)
}

/// A name for each of `width` columns, from a header that may lack the first, as R's does.
fn header(
    names: &Record,
    rows: &[Record],
    (length, width): (usize, usize),
    known_column: &str,
) -> Result<Vec<String>> {
    let mut header: Vec<_> = names.fields().map(str::to_owned).collect();
    let (is_short, lacks_a_name) = (names.raw.len() < length, header.len() + 1 == width);
    let has_row_names = rows.iter().map(|row| row.field(0)).collect::<HashSet<_>>().len() == rows.len();
    let names_its_rows = is_heading_of_names(&header[0]) && header[0] != known_column;
    if is_short && lacks_a_name {
        header.insert(0, String::new());
    } else if (is_short || lacks_a_name) && has_row_names && !names_its_rows {
        // R's short header, padded by a spreadsheet or above an empty last column, would shift every name.
        refuse!(
            "the header on {} has fewer names than the rows have fields, and it is not clear which column lacks \
             one; give every column a name",
            names.place
        );
    }
    header.resize(header.len().max(width), String::new());
    Ok(header)
}

/// Skips any title. Unless `has_header` says, a first row that is like the others is data, provided that
/// `known_column` does not stand out as a heading.
pub(super) fn open(mut records: Records, known_column: &str, has_header: Option<bool>) -> Result<Table> {
    let mut sample = records.sample()?;
    let (length, _) = usual_length(&sample);
    let width =
        sample.iter().filter(|record| record.raw.len() == length).map(Record::width).max().unwrap_or(0);
    let (Some(full), 2..) = (find_header(&sample, width, known_column), width) else {
        refuse!("it is not a table: no tabs, commas, semicolons or spaces divide its rows into columns");
    };
    let titles = sample.iter().take_while(|row| row.width() == 1 || row.is_comment()).count().min(full);
    let has_known = |row: &&Record| row.fields().any(|field| field.eq_ignore_ascii_case(known_column));
    let mut mentions = sample.iter().filter(has_known);
    let is_heading = mentions.next().is_some_and(|first| mentions.all(|row| row.raw == first.raw));
    let is_heading = is_heading && !is_number(known_column);
    let has_header =
        has_header.unwrap_or_else(|| is_heading || !is_data(&sample[titles], &sample[titles + 1..]));
    let header = match has_header {
        true => header(&sample[full], &sample[full + 1..], (length, width), known_column)?,
        false => (1..=width).map(|position| position.to_string()).collect(),
    };
    let (names, has_semicolons) = (header.clone(), records.dialect == Dialect::Csv(b';'));
    let mut sample = sample.split_off(if has_header { full + 1 } else { titles }).into_iter();
    let read = move |record: &mut Record| loop {
        match sample.next() {
            Some(next) => *record = next,
            None if records.read(record)? => {}
            None => return Ok(false),
        }
        let repeats_header = has_header && record.fields().eq(names.iter().map(String::as_str));
        let is_note = record.is_comment() && (record.raw.len() < names.len() || record.width() == 1);
        if !repeats_header && !is_note {
            return check_row(record, names.len(), records.dialect).map(|()| true);
        }
    };
    Ok(Table { header, has_header, index_columns: 0, has_semicolons, read: Box::new(read) })
}

fn check_row(record: &Record, columns: usize, dialect: Dialect) -> Result<()> {
    let (line, fields) = (record.place, record.raw.len());
    if let Dialect::Csv(delimiter) = dialect
        && record.raw.as_slice().contains('\n')
    {
        let mut later_lines = record.raw.iter().flat_map(|field| field.lines().skip(1));
        if later_lines.any(|line| line.split(char::from(delimiter)).count() >= columns) {
            refuse!("{line} opens a quote that is not closed on that row");
        }
    }
    if fields < columns {
        refuse!("{line} has {fields} of the table's {columns} fields; is the file truncated?");
    } else if record.width() > columns {
        refuse!("{line} has {} fields, but the table has {columns} columns", record.width());
    }
    Ok(())
}
