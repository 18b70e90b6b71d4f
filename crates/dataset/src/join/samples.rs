//! Choosing among several rows for one id.
//!
//! Barcodes recur between samples. A table of several samples either repeats them, or renames the later copies by
//! adding a number: `…-1` becomes `…-11`, `…-1.1` or `…-1-1`. The row with a cell's exact barcode may therefore be
//! another cell's.

use std::collections::{HashMap, HashSet};

use latentsweep_common::{counted, quoted, some_of};

use super::spelling::is_barcode;
use crate::annotations::{Annotations, Column};
use crate::error::{Result, refuse};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

/// With fewer examples than this, a column may be constant by chance.
const MIN_WITNESSES: usize = 20;

/// The row of each of `count` examples, if it has one. `examples` gives the example that a value of `key` names.
pub(super) fn rows_of(
    count: usize,
    examples: &HashMap<&str, usize>,
    key: &Column,
    table: &Annotations,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Vec<Option<usize>>> {
    let mut candidates = vec![Vec::new(); count];
    for row in 0..key.len() {
        let Some(name) = key.get(row) else { continue };
        let renamed = || originals(name).find_map(|original| examples.get(original));
        if let Some(&example) = examples.get(name).or_else(|| renamed().filter(|_| !recipe.exact_barcodes)) {
            candidates[example].push(row);
        }
    }

    // Rows that say the same need not be told apart.
    let used = recipe.columns().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let agree = |rows: &[usize]| {
        used.iter().all(|column| rows.iter().all(|&row| column.get(row) == column.get(rows[0])))
    };
    let Some(disputed) = candidates.iter().position(|rows| !agree(rows)) else {
        return Ok(candidates.iter().map(|rows| rows.first().copied()).collect());
    };
    let shared = counted(candidates.iter().filter(|rows| rows.len() > 1).count(), "barcode");
    let choices: Vec<_> = sample_columns(table, &candidates, recipe)?
        .filter_map(|(column, sample)| Some((column, sample, choose(&candidates, column, sample)?)))
        .collect();
    match choices.split_first() {
        Some(((column, sample, rows), others)) if others.iter().all(|other| other.2 == *rows) => {
            let (column, sample) = (quoted(&column.name), quoted(sample));
            summary.note(format!("matched {shared} that other samples share to the rows whose {column} is {sample}, as for all other cells"));
            Ok(rows.clone())
        }
        _ => refuse!(
            "it has several rows for {shared} of the matrix, such as {}, and no column shows which sample the matrix \
             holds. Keep only that sample's rows, under the matrix's barcodes; or, if a barcode with a number added \
             is not a renamed copy, set `exact_barcodes = true`",
            some_of(candidates[disputed].iter().filter_map(|&row| key.get(row))),
        ),
    }
}

/// The barcodes that `name` could be a renamed copy of. Other names do not recur: `cell11` is no copy of `cell1`.
fn originals(name: &str) -> impl Iterator<Item = &str> {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count().min(2);
    let stems = (1..=digits).map(move |cut| &name[..name.len() - cut]);
    stems.map(|stem| stem.strip_suffix(['.', '-', '_']).unwrap_or(stem)).filter(|stem| is_barcode(stem))
}

/// The columns that have one value for all examples whose row is certain, with that value.
fn sample_columns<'a>(
    table: &'a Annotations,
    candidates: &[Vec<usize>],
    recipe: &Recipe,
) -> Result<impl Iterator<Item = (&'a Column, &'a str)>> {
    let certain: Vec<_> = candidates.iter().filter(|rows| rows.len() == 1).map(|rows| rows[0]).collect();
    let label = &table.column(&recipe.label)?.name;
    let kept =
        recipe.keep.keys().map(|name| Ok(&table.column(name)?.name)).collect::<Result<HashSet<_>>>()?;
    Ok(table.columns.iter().filter_map(move |column| {
        let trusted = certain.len() >= MIN_WITNESSES || kept.contains(&column.name);
        let sample = column.get(*certain.first()?)?;
        let constant = certain.iter().all(|&row| column.get(row) == Some(sample));
        (trusted && constant && column.name != *label).then_some((column, sample))
    }))
}

/// Each example's row in `sample`, provided that this leaves exactly one for every example that had any.
fn choose(candidates: &[Vec<usize>], column: &Column, sample: &str) -> Option<Vec<Option<usize>>> {
    let only = |rows: &Vec<usize>| {
        let mut matching = rows.iter().copied().filter(|&row| column.get(row) == Some(sample));
        let first = matching.next();
        (first.is_none() == rows.is_empty() && matching.next().is_none()).then_some(first)
    };
    candidates.iter().map(only).collect()
}
