//! A first pass over a table, to learn which columns hold numbers and how they are written.

use crate::error::{Result, quoted, refuse};
use crate::limits::MAX_CELLS;
use crate::recipe::DecimalMark;
use crate::text::delimited::{Record, Table};
use crate::text::{is_heading_of_names, is_missing, number};

pub(super) struct Survey {
    /// The column that would name the rows, if they have names.
    pub name_column: usize,
    /// What `name_column` holds in each row of the matrix.
    pub row_names: Vec<String>,
    /// The same for the rows that were set aside.
    pub aside: Vec<String>,
    columns: Vec<Seen>,
    semicolons: bool,
}

pub(super) enum Content<'a> {
    Numbers,
    NoNumbers,
    /// Numbers, but for this text on this line.
    Flawed(u64, &'a str),
}

/// A line, and a field on it.
type Example = Option<Box<(u64, String)>>;

#[derive(Default)]
struct Seen {
    any_number: bool,
    needs_point: bool,
    needs_comma: bool,
    /// Such as `1,234`.
    fits_both: Example,
    not_a_number: Example,
}

impl Seen {
    fn add(&mut self, text: &str, line: u64) {
        let example = || Box::new((line, text.to_owned()));
        let point = number::parse(text, DecimalMark::Point).filter(|_| !is_missing(text));
        let comma = if text.contains(['.', ',']) { number::parse(text, DecimalMark::Comma) } else { point };
        self.any_number |= point.or(comma).is_some();
        match (point, comma) {
            (None, None) => drop(self.not_a_number.get_or_insert_with(example)),
            (Some(_), None) => self.needs_point = true,
            (None, Some(_)) => self.needs_comma = true,
            _ if point != comma => drop(self.fits_both.get_or_insert_with(example)),
            _ => {}
        }
    }
}

impl Survey {
    pub(super) fn of(mut table: Table, is_aside: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut survey = Self {
            name_column: 0,
            row_names: Vec::new(),
            aside: Vec::new(),
            columns: table.header.iter().map(|_| Seen::default()).collect(),
            semicolons: table.delimiter() == b';',
        };
        let mut record = Record::default();
        while table.read(&mut record)? {
            let rows = survey.row_names.len() + survey.aside.len();
            if rows == 0 {
                survey.name_column = name_column(&table.header, &record);
            } else if rows == MAX_CELLS {
                refuse!("it has more than the limit of {MAX_CELLS} rows");
            }
            let name = record.field(survey.name_column).into_owned();
            if is_aside(&name) {
                survey.aside.push(name);
                continue;
            }
            survey.row_names.push(name);
            for (index, seen) in survey.columns.iter_mut().enumerate() {
                seen.add(&record.field(index), record.line());
            }
        }
        Ok(survey)
    }

    pub(super) fn content(&self, column: usize) -> Content<'_> {
        let seen = &self.columns[column];
        match seen.not_a_number.as_deref() {
            _ if !seen.any_number => Content::NoNumbers,
            Some((line, text)) => Content::Flawed(*line, text),
            None => Content::Numbers,
        }
    }

    /// The mark that some number in `columns` proves. Failing that, `1.234` is a fraction unless the file has semicolons.
    pub(super) fn decimal_mark(&self, columns: &[usize]) -> Result<DecimalMark> {
        let seen = || columns.iter().map(|&column| &self.columns[column]);
        if seen().any(|seen| seen.needs_point) {
            return Ok(DecimalMark::Point);
        }
        if seen().any(|seen| seen.needs_comma) {
            return Ok(DecimalMark::Comma);
        }
        match seen()
            .filter_map(|seen| seen.fits_both.as_deref())
            .find(|(_, text)| self.semicolons || text.contains(','))
        {
            Some((line, text)) => refuse!(
                "line {line} has {}, which could be a fraction or thousands; set `decimal` to \".\" or \",\"",
                quoted(text)
            ),
            None => Ok(DecimalMark::Point),
        }
    }
}

/// The first column, unless that starts with a number and a later one is headed as names.
fn name_column(header: &[String], first_row: &Record) -> usize {
    let holds_text = |index| {
        let field = first_row.field(index);
        number::parse(&field, DecimalMark::Point).or(number::parse(&field, DecimalMark::Comma)).is_none()
    };
    let names_rows =
        |&index: &usize| (index == 0 || is_heading_of_names(&header[index])) && holds_text(index);
    (0..header.len()).find(names_rows).unwrap_or(0)
}
