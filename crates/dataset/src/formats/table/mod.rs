//! A matrix in a table. It is read twice: to see what each column holds, and then for the values.

mod columns;
mod seen;
mod survey;
mod values;

use latentsweep_common::{Content, Nouns, quoted, some_of};

use self::columns::{is_annotation, is_ignored};
use self::survey::Survey;
use self::values::Layout;
use super::raw::{OnProgress, RawMatrix};
use crate::annotations::{Annotations, Column, is_called, position};
use crate::error::{Result, refuse};
use crate::headings::is_heading_of_sums;
use crate::join;
use crate::recipe::{Recipe, Side};
use crate::summary::ImportSummary;
use crate::table::{self, number::is_number};

pub(super) fn read(
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    summary: &mut ImportSummary,
    progress: OnProgress,
) -> Result<RawMatrix> {
    progress(0, 1);
    let open = || table::open(&recipe.matrix, &recipe.label, recipe.header.or(annotations.map(|_| true)));
    let mut table = open()?;
    let (header, label) = (table.header.clone(), quoted(&recipe.label));
    recipe.matrix_id.as_ref().map(|id| position(&header, id)).transpose()?;
    // Without annotations, the examples lie along the label, which is a column or else a row.
    let has_label = header.iter().any(|name| is_called(name, &recipe.label));
    let own_side = if has_label || is_number(&recipe.label) { Side::Rows } else { Side::Columns };
    if !table.has_header && !has_label && annotations.is_none() {
        refuse!(
            "it seems to have no header, so give `label` as a column's position from 1 to {}, not {label}. If it has \
             one, set `header = true`",
            header.len()
        );
    } else if !table.has_header {
        summary.note("found no header, so the columns are called 1, 2, 3, …");
    }
    let must_be_rows = recipe.matrix_id.is_some() || !table.has_header;
    let likely_side = if must_be_rows { Some(Side::Rows) } else { annotations.is_none().then_some(own_side) };
    let known_side = recipe.examples_in.or(likely_side);

    // `ignore = 2` means the column of that name if there is one, and not the rows that start with a 2.
    let is_column = |name: &str| header.iter().any(|heading| heading == name);
    let is_aside = |name: &str| {
        known_side == Some(Side::Columns) && is_annotation(name, recipe)
            || is_ignored(name, recipe) && (is_heading_of_sums(name) || !is_column(name))
    };
    let survey = Survey::of(&mut table, recipe, annotations, &is_aside)?;
    let examples_in = match (known_side, annotations) {
        (None, Some(annotations)) => side_of_ids(&survey, annotations, recipe)?,
        _ => known_side.unwrap_or(own_side),
    };
    let labels = if examples_in == Side::Rows { &header } else { &survey.aside };
    if annotations.is_none() && !labels.iter().any(|name| is_called(name, &recipe.label)) {
        refuse!("it has no column {label}; its columns are {}", some_of(&header));
    }
    recipe
        .refuse_idle_patterns(header.iter().chain(&survey.row_names).chain(&survey.aside), "column or row")?;
    let content = content(&survey, examples_in, recipe, summary);
    let is_ordinary = content == Some(Content::Ordinary);
    let values = match examples_in {
        Side::Rows => columns::of_features(&survey, &table, is_ordinary, recipe, summary)?,
        Side::Columns => columns::of_examples(&survey, recipe, annotations, summary)?,
    };
    if values.is_empty() || survey.row_names.is_empty() {
        refuse!("it has no rows, or no column that can be a feature");
    }
    let mark = recipe.decimal.map_or_else(|| survey.decimal_mark(&values, table.has_semicolons), Ok)?;
    let layout = Layout { survey: &survey, examples_in, values: &values, is_ordinary, mark };
    let columns = (is_ordinary && examples_in == Side::Rows).then_some(values.len() as u64);
    Ok(RawMatrix { content, columns, ..layout.read(open()?, recipe, &is_aside, summary, progress)? })
}

/// What the table holds, unless that is genes. Scaling each row to one total would ruin any other table, so it takes a
/// word from the user or a clear sign.
fn content(
    survey: &Survey,
    examples_in: Side,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Option<Content> {
    let ids = survey.id_columns.iter().filter_map(|(_, column)| column.values().first());
    let has_barcodes = ids.chain(survey.header.last()).any(|id| join::is_barcode(id));
    let is_like_genes = recipe.normalize.is_none() && survey.is_like_genes();
    let holds_genes = match examples_in {
        Side::Columns => has_barcodes || !recipe.is_implied,
        Side::Rows if recipe.is_implied => has_barcodes && survey.is_wide(),
        Side::Rows => has_barcodes || is_like_genes,
    };
    if holds_genes || recipe.normalize == Some(true) || recipe.min_counts > 0 {
        return None;
    }
    if is_like_genes {
        summary.note("took it for an ordinary table; `normalize = true` would scale each row as counts");
    }
    summary.nouns = Nouns::ROWS;
    Some(if recipe.standardize == Some(false) { Content::Table } else { Content::Ordinary })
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
            some_of(annotations.columns.iter().filter_map(|column| column.values().first()).take(3)),
            some_of(survey.row_names.iter().take(2)),
            some_of(headings.iter().take(2)),
        ),
        _ => refuse!(
            "the annotations name both its rows and its columns; set `cells_in` to \"rows\" or \"columns\""
        ),
    }
}
