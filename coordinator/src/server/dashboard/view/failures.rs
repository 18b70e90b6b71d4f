//! A campaign's failed trials, by cause and by cell.

use std::{cmp::Reverse, collections::BTreeMap};

use latentsweep_common::{counted, shortened_to, with_separators};
use maud::{Markup, html};

use crate::Failure;

const CAUSES_SHOWN: usize = 10;
const CELLS_SHOWN: usize = 12;
const MAX_CELL_CHARS: usize = 200;

/// `read` are some or all of the `count` failures. `notes` say what Retry would do.
pub(super) fn failures(read: &[Failure], count: u64, notes: &[&str]) -> Markup {
    let mut causes: BTreeMap<String, Vec<&Failure>> = BTreeMap::new();
    for failure in read {
        // One fault often gives messages that differ only in a size, an index or the host.
        let reason = failure.reason.rsplit_once(" (attempt ").map_or(&*failure.reason, |(reason, _)| reason);
        causes.entry(reason.replace(|c: char| c.is_ascii_digit(), "")).or_default().push(failure);
    }
    let mut causes = Vec::from_iter(causes.into_values());
    causes.sort_by_key(|failures| Reverse(failures.len()));
    html! {
        section #failures {
            div.heading {
                h2 { "Failures" }
                span.hint {
                    (counted(causes.len(), "cause"))
                    @if count > read.len() as u64 { " among " (with_separators(read.len() as u64)) " of " (with_separators(count)) }
                    @if causes.len() > CAUSES_SHOWN { ", of which these are the commonest" }
                    "; " code { "latentsweep logs" } " prints each"
                }
            }
            @for note in notes { p.warning.note { (note) } }
            @for failures in causes.iter().take(CAUSES_SHOWN) { (cause(failures)) }
        }
    }
}

fn cause(failures: &[&Failure]) -> Markup {
    let mut cells: BTreeMap<Vec<&str>, u64> = BTreeMap::new();
    for failure in failures {
        *cells
            .entry(failure.trial.split(' ').filter(|word| !word.starts_with("seed=")).collect())
            .or_default() += 1;
    }
    let is_shared = |word: &str| cells.keys().all(|cell| cell.contains(&word));
    let Failure { trial, reason, log } = failures[0];
    html! {
        article.card.cause {
            p.reason { (reason) }
            p.hint { (counted(failures.len(), "trial")) " in " (counted(cells.len(), "cell")) }
            @if cells.len() > 1 {
                ul.cells {
                    @for (cell, count) in cells.iter().take(CELLS_SHOWN) {
                        @let differences = Vec::from_iter(cell.iter().copied().filter(|word| !is_shared(word)));
                        li { code { (shortened_to(&differences.join(" "), MAX_CELL_CHARS)) } " × " (count) }
                    }
                    @if cells.len() > CELLS_SHOWN { li { "and " (with_separators((cells.len() - CELLS_SHOWN) as u64)) " more" } }
                }
            }
            p.hint { @if failures.len() > 1 { "For example, " } code { (trial) } }
            @if !log.is_empty() { pre { code { (log) } } }
        }
    }
}
