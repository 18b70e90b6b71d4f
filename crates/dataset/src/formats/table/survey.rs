//! A first pass over a table, to learn which columns hold numbers, how they are written, and which could hold ids.

use crate::annotations::{Annotations, Column, is_called};
use crate::error::{Result, quoted, refuse};
use crate::headings::{are_same_heading, is_heading_of_ids, is_heading_of_names, is_heading_of_row_numbers};
use crate::limits::MAX_EXAMPLES;
use crate::recipe::{DecimalMark, Recipe};
use crate::table::{Place, Record, Table, number};
use crate::text::is_missing;

/// Bounds the memory that a very wide table takes.
const MAX_ID_COLUMNS: usize = 32;

pub(super) struct Survey {
    pub header: Vec<String>,
    /// The column that would name the rows, if they have names.
    pub name_column: usize,
    /// What `name_column` holds in each row of the matrix.
    pub row_names: Vec<String>,
    /// The same for the rows that were set aside.
    pub aside: Vec<String>,
    /// The columns that could hold ids, with their positions. The first is `name_column`.
    pub id_columns: Vec<(usize, Column)>,
    columns: Vec<Seen>,
    semicolons: bool,
}

pub(super) enum Content<'a> {
    /// Perhaps with gaps.
    Numbers,
    NoNumbers,
    /// Numbers, but for this text in this place.
    Flawed(Place, &'a str),
}

/// How a column's numbers move from each row to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Trend {
    first: Option<f64>,
    last: f64,
    steps: usize,
    rises: usize,
    rises_by_one: usize,
    falls: usize,
}

impl Trend {
    /// A shorter run could be chance.
    const MIN_STEPS: usize = 8;

    fn add(&mut self, value: f64) {
        if self.first.is_some() {
            self.steps += 1;
            self.rises += usize::from(value > self.last);
            self.rises_by_one += usize::from(value == self.last + 1.0);
            self.falls += usize::from(value < self.last);
        }
        (self.first, self.last) = (self.first.or(Some(value)), value);
    }

    /// Whether it runs 0, 1, 2, … or 1, 2, 3, ….
    pub(super) fn counts_rows(&self) -> bool {
        matches!(self.first, Some(0.0 | 1.0))
            && self.steps >= Self::MIN_STEPS
            && self.rises_by_one == self.steps
    }

    /// Whether it moves one way only, or that way in nine steps of ten.
    pub(super) fn follows_the_order(&self) -> bool {
        let (with, against) = (self.rises.max(self.falls), self.rises.min(self.falls));
        with >= Self::MIN_STEPS && (against == 0 || 10 * with >= 9 * self.steps)
    }
}

/// A field, and where it is.
type Instance = Option<Box<(Place, String)>>;

#[derive(Default)]
struct Seen {
    any_number: bool,
    needs_point: bool,
    needs_comma: bool,
    /// Such as `1,234`.
    fits_both: Instance,
    not_a_number: Instance,
    trend: Trend,
}

/// Whether a field among numbers marks a missing one. The UCI repository's tables use `?`.
pub(super) fn is_gap(text: &str) -> bool {
    is_missing(text) || text == "?"
}

pub(super) fn is_number(text: &str) -> bool {
    !is_gap(text)
        && number::parse(text, DecimalMark::Point).or(number::parse(text, DecimalMark::Comma)).is_some()
}

impl Seen {
    fn add(&mut self, text: &str, place: Place) {
        if is_gap(text) {
            return;
        }
        let instance = || Box::new((place, text.to_owned()));
        let point = number::parse(text, DecimalMark::Point);
        let comma = if text.contains(['.', ',']) { number::parse(text, DecimalMark::Comma) } else { point };
        if let Some(value) = point.or(comma) {
            self.any_number = true;
            self.trend.add(value);
        }
        match (point, comma) {
            (None, None) => drop(self.not_a_number.get_or_insert_with(instance)),
            (Some(_), None) => self.needs_point = true,
            (None, Some(_)) => self.needs_comma = true,
            _ if point != comma => drop(self.fits_both.get_or_insert_with(instance)),
            _ => {}
        }
    }
}

impl Survey {
    pub(super) fn of(
        mut table: Table,
        recipe: &Recipe,
        annotations: Option<&Annotations>,
        is_aside: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut survey = Self {
            header: table.header().to_vec(),
            name_column: 0,
            row_names: Vec::new(),
            aside: Vec::new(),
            id_columns: Vec::new(),
            columns: table.header().iter().map(|_| Seen::default()).collect(),
            semicolons: table.has_semicolons(),
        };
        let mut record = Record::default();
        while table.read(&mut record)? {
            let rows = survey.row_names.len() + survey.aside.len();
            if rows == 0 {
                survey.find_ids(&record, recipe, annotations);
            } else if rows == MAX_EXAMPLES {
                refuse!("it has more than the limit of {MAX_EXAMPLES} rows");
            }
            let name = record.field(survey.name_column).to_owned();
            if is_aside(&name) {
                survey.aside.push(name);
                continue;
            }
            survey.row_names.push(name);
            survey.id_columns.iter_mut().for_each(|(index, column)| column.push(record.field(*index)));
            let place = record.place();
            for (index, seen) in survey.columns.iter_mut().enumerate() {
                seen.add(record.field(index), place);
            }
        }
        Ok(survey)
    }

    fn find_ids(&mut self, first_row: &Record, recipe: &Recipe, annotations: Option<&Annotations>) {
        let header = &self.header;
        let holds_text = |index| !is_number(first_row.field(index));
        let is_label = |index: usize| is_called(&header[index], &recipe.label);
        // R and pandas put their row numbers before the column that was first.
        let numbers_rows = |&index: &usize| is_heading_of_row_numbers(&header[index]) && !holds_text(index);
        let first = (0..header.len()).take_while(numbers_rows).count();
        let names_rows = |&index: &usize| {
            let is_first =
                index == 0 || index == first && !is_label(index) && !is_gap(first_row.field(index));
            (is_first || is_heading_of_names(&header[index])) && holds_text(index)
        };
        self.name_column = (0..header.len()).find(names_rows).unwrap_or(0);

        let is_named =
            |&index: &usize| recipe.matrix_id.as_ref().is_some_and(|id| is_called(&header[index], id));
        let could_hold_ids = |&index: &usize| {
            let name = &header[index];
            let could_join = |table: &Annotations| {
                index == first
                    || holds_text(index) && !is_gap(first_row.field(index))
                    || table.columns.iter().any(|column| are_same_heading(&column.name, name))
            };
            !is_label(index)
                && (is_heading_of_ids(name)
                    || is_heading_of_row_numbers(name)
                    || annotations.is_some_and(could_join))
        };
        let indices = [self.name_column].into_iter().chain((0..header.len()).filter(is_named));
        for index in indices.chain((0..header.len()).filter(could_hold_ids)).take(MAX_ID_COLUMNS) {
            if self.id_columns.iter().all(|(other, _)| *other != index) {
                self.id_columns.push((index, Column::new(&header[index])));
            }
        }
    }

    pub(super) fn content(&self, column: usize) -> Content<'_> {
        let seen = &self.columns[column];
        match seen.not_a_number.as_deref() {
            _ if !seen.any_number => Content::NoNumbers,
            Some((place, text)) => Content::Flawed(*place, text),
            None => Content::Numbers,
        }
    }

    pub(super) fn trend(&self, column: usize) -> Trend {
        self.columns[column].trend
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
            Some((place, text)) => refuse!(
                "{place} has {}, which could be a fraction or thousands; set `decimal` to \".\" or \",\"",
                quoted(text)
            ),
            None => Ok(DecimalMark::Point),
        }
    }
}
