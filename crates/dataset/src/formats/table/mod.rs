//! A matrix as CSV, TSV or Parquet. It is read twice: to see what each column holds, and then for the values.

mod columns;
mod survey;

use std::collections::BTreeMap;

use latentsweep_common::Nouns;

use self::columns::{is_annotation, is_ignored};
use self::survey::{Survey, is_gap, is_number};
use super::{OnProgress, Source};
use crate::annotations::{Annotations, Column, is_called, position};
use crate::error::{Result, listed, quoted, refuse};
use crate::features::Features;
use crate::join;
use crate::matrix::Entries;
use crate::recipe::{DecimalMark, Recipe, Side};
use crate::summary::ImportSummary;
use crate::table::{Record, Table, TableFile, number};
use crate::text::category;

const NO_HEADER: &str =
    "it seems to have no header. Set `header = false`, and give `label` as a column's position";

/// What the survey showed.
struct Layout {
    examples_in: Side,
    /// The columns that make up the matrix.
    values: Vec<usize>,
    name_column: usize,
    mark: DecimalMark,
    rows: usize,
}

pub(super) fn read(
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    summary: &mut ImportSummary,
    progress: OnProgress,
) -> Result<Source> {
    progress(0, 1);
    let file = TableFile::open(&recipe.matrix)?;
    let open = || file.read(&recipe.label, recipe.header != Some(false));
    let table = open()?;
    if let Some(id) = &recipe.matrix_id {
        position(table.header().iter().map(String::as_str), id)?;
    }
    // Without annotations, the examples lie along the label, which is a column or else a row.
    let has_label = table.header().iter().any(|name| is_called(name, &recipe.label));
    let own_side = if has_label { Side::Rows } else { Side::Columns };
    let must_be_rows = recipe.matrix_id.is_some() || recipe.header == Some(false);
    let known_side = recipe
        .examples_in
        .or(annotations.is_none().then_some(own_side))
        .or(must_be_rows.then_some(Side::Rows));

    let is_aside = |name: &str| {
        known_side == Some(Side::Columns) && is_annotation(name, recipe) || is_ignored(name, recipe)
    };
    let survey = Survey::of(table, recipe, annotations, &is_aside)?;
    check_names(&survey, recipe)?;
    let examples_in = match (known_side, annotations) {
        (None, Some(annotations)) => side_of_ids(&survey, annotations, recipe)?,
        _ => known_side.unwrap_or(own_side),
    };
    if examples_in == Side::Rows && recipe.normalize == Some(false) {
        summary.nouns = Nouns::ROWS;
    }
    let values = match examples_in {
        Side::Rows => columns::of_features(&survey, recipe, summary)?,
        Side::Columns => columns::of_examples(&survey, recipe, annotations, summary)?,
    };
    if values.is_empty() || survey.row_names.is_empty() {
        refuse!("it has no matrix: no column below the header holds numbers");
    }
    let mark = recipe.decimal.map_or_else(|| survey.decimal_mark(&values), Ok)?;
    let Survey { header, name_column, row_names, id_columns, .. } = survey;
    let column_names: Vec<_> = values.iter().map(|&index| header[index].clone()).collect();
    let layout = Layout { examples_in, values, name_column, mark, rows: row_names.len() };
    let (entries, own, gaps) = read_values(open()?, recipe, &layout, &is_aside, progress)?;
    if has_label && annotations.is_none() && recipe.header.is_none() {
        refuse_a_row_as_header(&column_names, own.column(&recipe.label)?, header.len())?;
    }
    let (entries, names, ids) = match examples_in {
        Side::Rows => (entries, column_names, id_columns.into_iter().map(|(_, column)| column).collect()),
        Side::Columns => (entries.transposed(), row_names, vec![Column::of("id", column_names)]),
    };
    let source = Source::new(entries, Features { names, ..Features::default() }, ids);
    Ok(Source { annotations: Some(own), gaps, is_plain_table: examples_in == Side::Rows, ..source })
}

/// Refuses a recipe that names a column or row that the table lacks.
fn check_names(survey: &Survey, recipe: &Recipe) -> Result<()> {
    let (header, label) = (&survey.header, quoted(&recipe.label));
    let names = header.iter().chain(&survey.row_names).chain(&survey.aside);
    // Without a header, a row that starts with the label's position is only a row.
    let labels = names.clone().take(if recipe.header == Some(false) { header.len() } else { usize::MAX });
    if recipe.annotations.is_none() && !labels.clone().any(|name| is_called(name, &recipe.label)) {
        let columns = header.len();
        if recipe.header == Some(false) {
            refuse!("without a header, `label` must be a column's position from 1 to {columns}, not {label}");
        }
        if recipe.header.is_none() && 2 * header.iter().filter(|name| is_number(name)).count() >= columns {
            refuse!("it has no column {label}, and {NO_HEADER} from 1 to {columns}");
        }
        refuse!(
            "it has no column or row {label}, and the recipe has no `annotations`; its columns are {}",
            listed(header)
        );
    }
    for (patterns, verb) in [(&recipe.ignore, "ignore"), (&recipe.include, "include")] {
        if let Some(idle) = patterns.iter().find(|pattern| !names.clone().any(|name| pattern.matches(name))) {
            refuse!("it has no column or row {} to {verb}", quoted(&idle.0));
        }
    }
    Ok(())
}

/// Refuses a header that is the first row of data, whose label the recipe took for the column's name.
fn refuse_a_row_as_header(features: &[String], labels: &Column, columns: usize) -> Result<()> {
    // pandas heads columns 0, 1, 2, … when they have no names.
    let counts = |first: usize| (first..).zip(features).all(|(position, name)| *name == position.to_string());
    let are_numbers = features.iter().all(|name| is_number(name) || is_gap(name));
    if are_numbers && !counts(0) && !counts(1) && labels.contains(&category(&labels.name)) {
        refuse!(
            "{} is one of the labels, so {NO_HEADER} from 1 to {columns}. If it has one, set `header = true`",
            quoted(&labels.name)
        );
    }
    Ok(())
}

fn side_of_ids(survey: &Survey, annotations: &Annotations, recipe: &Recipe) -> Result<Side> {
    let in_rows: Vec<_> = survey.id_columns.iter().map(|(_, column)| column.clone()).collect();
    let headings = &survey.header[1..];
    let confidence = |ids: &[Column]| join::confidence(ids, annotations, recipe);
    match (confidence(&in_rows)?, confidence(&[Column::of("id", headings)])?) {
        (rows, columns) if rows > 2.0 * columns => Ok(Side::Rows),
        (rows, columns) if columns > 2.0 * rows => Ok(Side::Columns),
        (0.0, _) => refuse!(
            "the annotations, which start with {}, name neither its rows, such as {}, nor its columns, such as {}",
            listed(annotations.columns.iter().filter_map(|column| column.values().first()).take(3)),
            listed(survey.row_names.iter().take(2)),
            listed(headings.iter().take(2)),
        ),
        _ => refuse!(
            "the annotations name both its rows and its columns; set `cells_in` to \"rows\" or \"columns\""
        ),
    }
}

/// The matrix as it lies in the file, the columns or rows beside it that describe the examples, and the first gap of
/// each example that has one.
fn read_values(
    mut table: Table,
    recipe: &Recipe,
    layout: &Layout,
    is_aside: &dyn Fn(&str) -> bool,
    progress: OnProgress,
) -> Result<(Entries, Annotations, BTreeMap<usize, String>)> {
    let mut entries = Entries::new(layout.rows as u64, layout.values.len() as u64)?;
    let mut described = Vec::new();
    if layout.examples_in == Side::Rows && recipe.annotations.is_none() {
        let header = table.header().iter().map(String::as_str);
        described = recipe.columns().map(|name| position(header.clone(), name)).collect::<Result<_>>()?;
        described.sort_unstable();
        described.dedup();
    }
    let mut columns: Vec<_> = described.iter().map(|&index| Column::new(&table.header()[index])).collect();
    let (mut record, mut row, mut gaps) = (Record::default(), 0, BTreeMap::new());
    while table.read(&mut record)? {
        let name = record.field(layout.name_column);
        if is_aside(name) {
            if layout.examples_in == Side::Columns {
                columns.push(Column::of(name, layout.values.iter().map(|&index| record.field(index))));
            }
            continue;
        }
        described.iter().zip(&mut columns).for_each(|(&index, column)| column.push(record.field(index)));
        for (column, &index) in (0..).zip(&layout.values) {
            let text = record.field(index);
            if is_gap(text) {
                let example = if layout.examples_in == Side::Rows { row } else { column };
                gaps.entry(example as usize).or_insert_with(|| {
                    let found = if text.is_empty() { "no value".to_owned() } else { quoted(text) };
                    format!("{} has {found} in the column {}", record.place(), quoted(&table.header()[index]))
                });
                continue;
            }
            let Some(value) = number::parse(text, layout.mark) else {
                refuse!(
                    "{} has {}, which does not fit the decimal mark of the rest",
                    record.place(),
                    quoted(text)
                );
            };
            entries.push(row, column, value)?;
        }
        row += 1;
        progress(row, layout.rows as u64);
    }
    if row != layout.rows as u64 {
        refuse!("it changed while it was being read");
    }
    Ok((entries, Annotations { columns }, gaps))
}
