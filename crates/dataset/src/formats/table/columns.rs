//! Which columns of a table make up the matrix.

use std::collections::BTreeMap;

use latentsweep_common::quoted;

use super::survey::Survey;
use crate::annotations::{Annotations, is_called};
use crate::error::{Result, refuse};
use crate::headings::{self, is_heading_of_names, is_heading_of_row_numbers, is_heading_of_sums};
use crate::join;
use crate::limits::{MAX_INCLUDED_WORDS, MAX_WORDS};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;
use crate::table::Table;

const LEFT_OUT: &str = "left out of the matrix";
const IDS: &str = "left out as ids or row numbers, unless listed under `include`";
const ORDERED: &str = "left out for following the order of the rows, unless listed under `include`";
const MANY_WORDS: &str = "left out as text with many values, unless listed under `include`";

pub(super) fn is_annotation(name: &str, recipe: &Recipe) -> bool {
    recipe.columns().any(|column| is_called(name, column))
}

pub(super) fn is_ignored(name: &str, recipe: &Recipe) -> bool {
    is_heading_of_sums(name) && !recipe.includes(name) || recipe.ignores(name)
}

/// The columns that give features, in a table with a row for each example. Only an ordinary table's text does.
pub(super) fn of_features(
    survey: &Survey,
    table: &Table,
    is_ordinary: bool,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Vec<usize>> {
    let (mut values, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (index, (name, seen)) in survey.header.iter().zip(&survey.columns).enumerate() {
        let is_included = recipe.includes(name);
        let holds_ids = match &recipe.matrix_id {
            Some(id) => is_called(name, id),
            None => recipe.annotations.is_some() && index == survey.name_column,
        };
        if holds_ids && !is_included || is_annotation(name, recipe) {
            continue;
        }
        let is_ordered = seen.follows_the_order(survey.labels.values().len());
        let is_unnamed = name.is_empty() && index >= table.index_columns.max(1);
        if is_unnamed && seen.has_numbers() && !seen.has_serial_numbers() && !is_ordered {
            refuse!("column {} has numbers but no name in the header", index + 1);
        }
        let is_unwanted = if is_ordinary { recipe.ignores(name) } else { is_ignored(name, recipe) };
        let reason = match seen.words.len() {
            words if is_unwanted || !seen.has_numbers() && (words == 0 || !is_ordinary) => LEFT_OUT,
            _ if !is_included && is_like_ids(survey, table, index) => IDS,
            words if is_ordinary && !is_included && (words > MAX_WORDS || !seen.has_few_words()) => {
                MANY_WORDS
            }
            _ if !is_included && is_ordered => ORDERED,
            words if is_ordinary && words > MAX_INCLUDED_WORDS => {
                refuse!("the column {} has more than the limit of {MAX_INCLUDED_WORDS} words", quoted(name))
            }
            _ => {
                values.push(if is_ordinary { index } else { checked(survey, index)? });
                continue;
            }
        };
        left_out.entry(reason).or_default().push(name);
    }
    left_out.entry(LEFT_OUT).or_default().extend(&survey.aside);
    left_out.into_iter().for_each(|(reason, names)| summary.note_names(reason, names));
    Ok(values)
}

/// An id can give the label away, since ids are often handed out class by class.
fn is_like_ids(survey: &Survey, table: &Table, index: usize) -> bool {
    let (name, seen) = (&survey.header[index], &survey.columns[index]);
    let kept = survey.id_columns.iter().find(|(other, _)| *other == index).map(|(_, column)| column);
    let is_headed_as_ids = headings::is_heading_of_ids(name)
        || headings::is_heading_of_people(name)
        || !table.has_header && kept.is_some_and(|column| index == 0 && column.is_mostly_distinct());
    index < table.index_columns
        || is_heading_of_names(name)
        || is_headed_as_ids && !seen.has_fractions
        || seen.has_serial_numbers()
        || seen.has_distinct_whole_numbers() && headings::is_heading_of_serials(name)
        || is_heading_of_row_numbers(name) && kept.is_some_and(|column| column.numbers_the_rows())
}

/// The examples, in a table with a row for each feature.
pub(super) fn of_examples(
    survey: &Survey,
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    summary: &mut ImportSummary,
) -> Result<Vec<usize>> {
    let (header, first) = (&survey.header, &survey.header[survey.name_column]);
    let holds_numbers =
        |index: usize| survey.columns[index].has_numbers() && survey.columns[index].words.is_empty();
    if !is_heading_of_names(first) && holds_numbers(survey.name_column) {
        refuse!(
            "its first column, {}, holds numbers where the rows' names belong; head it `id` if they are names",
            quoted(first)
        );
    }
    // Columns such as `Chr` and `Length` describe the features. They come before the first example, and some hold text.
    let first_example =
        annotations.and_then(|table| join::first_annotated(header, table, recipe)).unwrap_or(0);
    let is_text = |index| index != survey.name_column && !holds_numbers(index);
    let described = if (0..first_example).any(is_text) { first_example } else { 0 };

    let (mut values, mut left_out) = (Vec::new(), Vec::new());
    for (index, name) in header.iter().enumerate().filter(|&(index, _)| index != survey.name_column) {
        let numbers_rows = index < survey.name_column && is_heading_of_row_numbers(name);
        if !survey.columns[index].has_numbers()
            || numbers_rows
            || index < described
            || is_ignored(name, recipe)
        {
            left_out.push(name);
        } else if name.is_empty() {
            refuse!("column {} has numbers but no name in the header", index + 1);
        } else {
            values.push(checked(survey, index)?);
        }
    }
    left_out.extend(survey.aside.iter().filter(|name| !is_annotation(name, recipe)));
    summary.note_names(LEFT_OUT, left_out);
    Ok(values)
}

/// Refuses a column that has a stray word among its numbers.
fn checked(survey: &Survey, index: usize) -> Result<usize> {
    if let Some((place, text)) = survey.columns[index].first_word.as_deref() {
        refuse!(
            "{place} has {} in the column {}, where other rows have numbers. Mend it, or list the column under `ignore`",
            quoted(text),
            quoted(&survey.header[index]),
        );
    }
    Ok(index)
}
