//! The second pass over a table, which turns its fields into features.

use std::collections::{BTreeMap, BTreeSet};

use latentsweep_common::{quoted, shortened_to};

use super::seen::Seen;
use super::survey::Survey;
use crate::annotations::{Annotations, Column, position};
use crate::error::{Result, refuse};
use crate::features::Features;
use crate::formats::raw::{OnProgress, RawMatrix};
use crate::matrix::{Entries, GAP};
use crate::recipe::{DecimalMark, Recipe, Side};
use crate::summary::ImportSummary;
use crate::table::{Record, Table, number};
use crate::text::{category, is_missing};

pub(super) struct Layout<'a> {
    pub survey: &'a Survey,
    pub examples_in: Side,
    /// The columns that make up the matrix.
    pub values: &'a [usize],
    pub is_ordinary: bool,
    pub mark: DecimalMark,
}

/// Where one column's fields go in the matrix: its numbers, its gaps' flag, and each of its words.
struct Places<'a> {
    number: Option<u64>,
    gap: Option<u64>,
    words: BTreeMap<&'a String, u64>,
}

impl Layout<'_> {
    fn places(&self, summary: &mut ImportSummary) -> (Vec<Places<'_>>, Vec<String>) {
        let columns =
            || self.values.iter().map(|&index| (&self.survey.header[index], &self.survey.columns[index]));
        let (is_encoded, mut names) = (self.is_ordinary && self.examples_in == Side::Rows, Vec::new());
        let mut add = |name: String| {
            names.push(name);
            names.len() as u64 - 1
        };
        let mut places = Vec::new();
        for (name, seen) in columns() {
            let number = seen.has_numbers().then(|| add(name.clone()));
            let gap = (is_encoded && seen.has_gaps).then(|| add(format!("{name} is missing")));
            let words = seen.words.keys().map(|word| add(format!("{name}={}", shortened_to(word, 100))));
            places.push(Places { number, gap, words: seen.words.keys().zip(words).collect() });
        }
        let mut note = |what, test: fn(&Seen) -> bool| {
            let chosen = columns().filter(|(_, seen)| is_encoded && test(seen));
            summary.note_names(what, chosen.map(|(name, _)| name));
        };
        note("numbers, which each trial standardises by its own training rows", Seen::has_numbers);
        note("text, with a feature for each value", |seen| !seen.words.is_empty());
        note("gaps, which are filled and flagged", |seen| seen.has_gaps);
        (places, names)
    }

    pub(super) fn read(
        &self,
        mut table: Table,
        recipe: &Recipe,
        is_aside: &dyn Fn(&str) -> bool,
        summary: &mut ImportSummary,
        progress: OnProgress,
    ) -> Result<RawMatrix> {
        let Survey { header, row_names, name_column, id_columns, .. } = self.survey;
        let ((places, names), rows) = (self.places(summary), row_names.len() as u64);
        let mut entries = Entries::new(rows, names.len() as u64)?;
        let has_labels = self.examples_in == Side::Rows && recipe.annotations.is_none();
        let described = recipe.columns().filter(|_| has_labels).map(|name| position(header, name));
        let described = described.collect::<Result<BTreeSet<_>>>()?;
        let mut columns: Vec<_> = described.iter().map(|&index| Column::new(&header[index])).collect();
        let (mut record, mut row, mut gaps) = (Record::default(), 0, BTreeMap::new());
        while (table.read)(&mut record)? {
            let name = record.field(*name_column);
            if is_aside(name) {
                if self.examples_in == Side::Columns {
                    columns.push(Column::of(name, self.values.iter().map(|&index| record.field(index))));
                }
                continue;
            }
            described.iter().zip(&mut columns).for_each(|(&index, column)| column.push(record.field(index)));
            for ((column, &index), places) in self.values.iter().enumerate().zip(&places) {
                let text = record.field(index);
                if let Some((place, value)) = places.number.zip(number::parse(text, self.mark)) {
                    entries.push(row, place, value)?;
                    continue;
                }
                let value = || if text.is_empty() { "no value".to_owned() } else { quoted(text) };
                let found =
                    || format!("{} has {} in the column {}", record.place, value(), quoted(&header[index]));
                let word = places.words.get(&category(text)).copied();
                if word.is_none() && !is_missing(text) {
                    refuse!("{}, which does not fit the decimal mark of the rest", found());
                } else if word.is_none() && (!self.is_ordinary || recipe.drop_incomplete) {
                    let example = if self.examples_in == Side::Rows { row as usize } else { column };
                    gaps.entry(example).or_insert_with(found);
                    continue;
                }
                word.or(places.gap).map_or(Ok(()), |place| entries.store(row, place, 1.0))?;
                places.number.map_or(Ok(()), |place| entries.store(row, place, GAP))?;
            }
            row += 1;
            progress(row, rows);
        }
        if row != rows {
            refuse!("it changed while it was being read");
        }
        let (entries, names, ids) = match self.examples_in {
            Side::Rows => (entries, names, id_columns.iter().map(|(_, column)| column.clone()).collect()),
            Side::Columns => (entries.transposed(), row_names.clone(), vec![Column::of("id", names)]),
        };
        let matrix = RawMatrix::new(entries, Features { names, ..Features::default() }, ids);
        Ok(RawMatrix { annotations: Some(Annotations { columns }), gaps, ..matrix })
    }
}
