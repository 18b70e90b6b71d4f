//! Which columns of a table make up the matrix.

use super::survey::{Content, Survey};
use crate::annotations::{Annotations, is_called};
use crate::error::{Result, listed, quoted, refuse};
use crate::headings::{is_heading_of_ids, is_heading_of_names, is_heading_of_row_numbers};
use crate::join;
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

pub(super) fn is_annotation(name: &str, recipe: &Recipe) -> bool {
    recipe.columns().any(|column| is_called(name, column))
}

pub(super) fn is_ignored(name: &str, recipe: &Recipe) -> bool {
    name.eq_ignore_ascii_case("total") && !recipe.includes(name) || recipe.ignores(name)
}

/// The features, in a table with a row for each example.
pub(super) fn of_features(
    survey: &Survey,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Vec<usize>> {
    let (mut values, mut left_out, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    for (index, name) in survey.header.iter().enumerate() {
        let is_included = recipe.includes(name);
        let holds_ids = match &recipe.matrix_id {
            Some(id) => is_called(name, id),
            None => recipe.annotations.is_some() && index == survey.name_column,
        };
        if holds_ids && !is_included || is_annotation(name, recipe) {
            continue;
        }
        match survey.content(index) {
            Content::Numbers | Content::Flawed(..)
                if name.is_empty() && index > 0 && !numbers_rows(survey, index) =>
            {
                refuse!("column {} has numbers but no name in the header", index + 1)
            }
            Content::NoNumbers => left_out.push(name),
            _ if is_ignored(name, recipe) || !is_included && is_heading_of_names(name) => left_out.push(name),
            Content::Flawed(..) if is_heading_of_ids(name) => left_out.push(name),
            _ if !is_included && numbers_rows(survey, index) => counters.push(name),
            _ => values.push(checked(survey, index)?),
        }
    }
    note_left_out(survey, left_out, recipe, summary);
    if !counters.is_empty() {
        let names = listed(counters);
        summary.note(format!(
            "left out as ids or row numbers: {names}. List any that is a measurement under `include`"
        ));
    }
    let doubted = || values.iter().filter(|&&index| !recipe.includes(&survey.header[index]));
    let mut warn = |sign, indices: Vec<&usize>| {
        if !indices.is_empty() {
            summary.warn(format_args!(
                "kept as a feature, although {sign}: {}. An id can give the label away, so list it under `ignore`, or \
                 under `include` if it is a measurement",
                listed(indices.into_iter().map(|&index| &survey.header[index]))
            ));
        }
    };
    let (ordered, others): (_, Vec<_>) =
        doubted().partition(|&&index| survey.trend(index).follows_the_order());
    warn("it follows the order of the rows", ordered);
    let is_headed_as_ids = |&&index: &&usize| {
        is_heading_of_ids(&survey.header[index])
            && survey.id_columns.iter().any(|(other, column)| *other == index && column.is_whole_numbers())
    };
    warn("it is headed like an id", others.into_iter().filter(is_headed_as_ids).collect());
    Ok(values)
}

/// Whether the column counts the rows, or gives each a whole number of its own under a heading that says so.
fn numbers_rows(survey: &Survey, index: usize) -> bool {
    let name = &survey.header[index];
    let kept = survey.id_columns.iter().find(|(other, _)| *other == index);
    survey.trend(index).counts_rows()
        || kept.is_some_and(|(_, column)| {
            is_heading_of_ids(name) && column.is_whole_numbers() && column.is_mostly_distinct()
                || is_heading_of_row_numbers(name) && column.numbers_the_rows()
        })
}

/// The examples, in a table with a row for each feature.
pub(super) fn of_examples(
    survey: &Survey,
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    summary: &mut ImportSummary,
) -> Result<Vec<usize>> {
    let (header, first) = (&survey.header, &survey.header[survey.name_column]);
    if !is_heading_of_names(first) && matches!(survey.content(survey.name_column), Content::Numbers) {
        refuse!(
            "its first column, {}, holds numbers where the genes' names belong; head it `gene` if they are ids",
            quoted(first)
        );
    }
    // Columns such as `Chr` and `Length` describe the features. They come before the first example, and some hold text.
    let first_example =
        annotations.and_then(|table| join::first_annotated(header, table, recipe)).unwrap_or(0);
    let is_text = |index| index != survey.name_column && !matches!(survey.content(index), Content::Numbers);
    let described = if (0..first_example).any(is_text) { first_example } else { 0 };

    let (mut values, mut left_out) = (Vec::new(), Vec::new());
    for (index, name) in header.iter().enumerate().filter(|&(index, _)| index != survey.name_column) {
        let numbers_rows = index < survey.name_column && is_heading_of_row_numbers(name);
        match survey.content(index) {
            Content::NoNumbers => left_out.push(name),
            _ if numbers_rows || index < described || is_ignored(name, recipe) => left_out.push(name),
            _ if name.is_empty() => refuse!("column {} has numbers but no name in the header", index + 1),
            _ => values.push(checked(survey, index)?),
        }
    }
    note_left_out(survey, left_out, recipe, summary);
    Ok(values)
}

/// Refuses a column that has a stray word among its numbers.
fn checked(survey: &Survey, index: usize) -> Result<usize> {
    if let Content::Flawed(place, text) = survey.content(index) {
        refuse!(
            "{place} has {} in the column {}, where other rows have numbers. Mend it, or list the column under `ignore`",
            quoted(text),
            quoted(&survey.header[index]),
        );
    }
    Ok(index)
}

fn note_left_out<'a>(
    survey: &'a Survey,
    mut names: Vec<&'a String>,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) {
    names.retain(|name| !name.is_empty());
    names.extend(survey.aside.iter().filter(|name| !is_annotation(name, recipe)));
    if !names.is_empty() {
        summary.note(format!("left out of the matrix: {}", listed(names)));
    }
}
