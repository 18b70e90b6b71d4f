//! A first pass over a table, to learn what its columns hold, and which could hold ids.

use latentsweep_common::quoted;

use super::seen::Seen;
use crate::annotations::{Annotations, Column, is_called, position};
use crate::error::{Result, refuse};
use crate::headings::{are_same_heading, is_heading_of_ids, is_heading_of_names, is_heading_of_row_numbers};
use crate::limits::MAX_EXAMPLES;
use crate::recipe::{DecimalMark, Recipe};
use crate::table::number::is_number;
use crate::table::{Record, Table};
use crate::text::is_missing;

/// Bounds the memory that a very wide table takes.
const MAX_ID_COLUMNS: usize = 32;
/// A table with fewer columns than this is more likely to hold measurements than genes.
const MIN_GENES: usize = 100;

#[derive(Default)]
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
    pub columns: Vec<Seen>,
    /// Empty unless a column holds them.
    pub labels: Column,
    /// How many numbers of the whole table are at least 0, 1, 2, … and less than the next.
    tally: Vec<usize>,
}

impl Survey {
    pub(super) fn of(
        table: &mut Table,
        recipe: &Recipe,
        annotations: Option<&Annotations>,
        is_aside: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let columns = table.header.iter().map(|_| Seen::default()).collect();
        let mut survey =
            Self { header: table.header.clone(), columns, tally: vec![0; 256], ..Self::default() };
        let label_column = position(&table.header, &recipe.label).ok();
        let mut record = Record::default();
        while (table.read)(&mut record)? {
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
            label_column.inspect(|&index| survey.labels.push(record.field(index)));
            let is_new_label = survey.labels.ends_with_a_change();
            for (index, seen) in survey.columns.iter_mut().enumerate() {
                if let Some(number @ 0.0..256.0) = seen.add(record.field(index), record.place, is_new_label) {
                    survey.tally[number as usize] += 1;
                }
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
                index == 0 || index == first && !is_label(index) && !is_missing(first_row.field(index));
            (is_first || is_heading_of_names(&header[index])) && holds_text(index)
        };
        self.name_column = (0..header.len()).find(names_rows).unwrap_or(0);

        let is_named =
            |&index: &usize| recipe.matrix_id.as_ref().is_some_and(|id| is_called(&header[index], id));
        let could_hold_ids = |&index: &usize| {
            let name = &header[index];
            let could_join = |table: &Annotations| {
                index == first
                    || holds_text(index) && !is_missing(first_row.field(index))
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

    pub(super) fn is_wide(&self) -> bool {
        self.columns.iter().filter(|seen| seen.has_numbers()).count() >= MIN_GENES
    }

    /// Whether the numbers are like those of genes in cells: counts, of which small ones are the commonest after zero,
    /// or fractions among many zeros. Scores on a short scale and pixels are neither.
    pub(super) fn is_like_genes(&self) -> bool {
        let most = |tally: &[usize]| tally.iter().copied().max().unwrap_or(0);
        let are_small = most(&self.tally[1..=5]) > most(&self.tally[6..]) && most(&self.tally[11..]) > 0;
        let fractions = || self.columns.iter().filter(|seen| seen.has_fractions);
        let are_counts = are_small && 10 * fractions().count() < self.columns.len();
        let are_sparse =
            2 * fractions().filter(|seen| seen.numbers.least == 0.0).count() > self.columns.len();
        self.is_wide() && (are_counts || are_sparse)
    }

    /// The mark that some number in `columns` proves. Failing that, `1.234` is a fraction unless the file has semicolons.
    pub(super) fn decimal_mark(&self, columns: &[usize], semicolons: bool) -> Result<DecimalMark> {
        let seen = || columns.iter().map(|&column| &self.columns[column]);
        if seen().any(|seen| seen.needs_point) {
            return Ok(DecimalMark::Point);
        }
        if seen().any(|seen| seen.needs_comma) {
            return Ok(DecimalMark::Comma);
        }
        let mut doubtful = seen().filter_map(|seen| seen.fits_both.as_deref());
        let Some((place, text)) = doubtful.find(|(_, text)| semicolons || text.contains(',')) else {
            return Ok(DecimalMark::Point);
        };
        refuse!(
            "{place} has {}, which could be a fraction or thousands; set `decimal` to \".\" or \",\"",
            quoted(text)
        )
    }
}
