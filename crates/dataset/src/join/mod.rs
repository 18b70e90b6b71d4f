//! Finding each example's row in a table of annotations.
//!
//! `pairing` decides which column of each file holds the ids, `spelling` matches ids that a program has rewritten,
//! and `samples` settles those that have several rows.

mod pairing;
mod samples;
mod spelling;

use std::collections::HashSet;

use latentsweep_common::{counted, quoted, some_of};

pub(crate) use self::pairing::{confidence, first_annotated};
pub(crate) use self::spelling::is_barcode;
use crate::annotations::{Annotations, Column};
use crate::error::{Result, refuse};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

const EXAMPLES_SHOWN: usize = 3;

pub(crate) struct Join<'a> {
    /// The row of each example, if it has one.
    pub rows: Vec<Option<usize>>,
    /// The column of the matrix that held the ids.
    pub ids: &'a Column,
}

/// `candidates` are the columns of the matrix that could hold ids, with the likeliest first.
pub(crate) fn join<'a>(
    candidates: &'a [Column],
    table: &'a Annotations,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Join<'a>> {
    let pair = pairing::choose(candidates, table, recipe, summary)?;
    let (ids, key) = (pair.matrix.column, pair.annotations.column);
    let repeated = (0..ids.len()).find_map(|row| ids.get(row).filter(|id| ids.first_row(id) != Some(row)));
    if let Some(id) = repeated {
        let (example, id) = (summary.nouns.example, quoted(id));
        refuse!("the matrix has two {example}s called {id}, so their rows here cannot be told apart");
    }
    let mut rewritten = pair.matches.iter().filter(|(ours, theirs)| ours != theirs);
    if let Some((ours, theirs)) = rewritten.next() {
        let count = counted(1 + rewritten.count(), "id");
        let [ours, theirs] = [*ours, theirs].map(quoted);
        summary.note(format!("matched {count} by another spelling, such as {theirs} for {ours}"));
    }
    let examples = pair.matches.iter().filter_map(|&(ours, theirs)| Some((theirs, ids.first_row(ours)?)));
    let rows = samples::rows_of(ids.len(), &examples.collect(), key, table, recipe, summary)?;
    note_unmatched(ids, key, &rows, summary);
    Ok(Join { rows, ids })
}

/// Shows ids from both sides, since a difference in their spelling is the usual cause.
fn note_unmatched(ids: &Column, key: &Column, rows: &[Option<usize>], summary: &mut ImportSummary) {
    let absent: Vec<_> = (0..ids.len()).filter(|&example| rows[example].is_none()).collect();
    if absent.is_empty() {
        return;
    }
    let used: HashSet<_> = rows.iter().flatten().collect();
    let unused: Vec<_> = (0..key.len()).filter(|row| !used.contains(row)).collect();
    let some = |column: &Column, rows: &[usize]| {
        some_of(rows.iter().take(EXAMPLES_SHOWN).map(|&row| column.get(row).unwrap_or_default()))
    };
    let others = match unused.len() {
        0 => "every row of the annotations was used".to_owned(),
        count => {
            format!("the annotations have {}, such as {}", counted(count, "unused row"), some(key, &unused))
        }
    };
    let reason = format!("with no row in the annotations, such as {}; {others}", some(ids, &absent));
    summary.dropped_examples(absent.len(), reason);
}
