//! Matching ids that R, Seurat or a spreadsheet has rewritten in one of the two files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::annotations::Column;

const MIN_BARCODE_BASES: usize = 8;

/// An id as the matrix spells it, and as the annotations do.
pub(super) type Match<'a> = (&'a str, &'a str);

/// The ids that the two columns share. A rewritten id counts only if it can stand for no other.
pub(super) fn matches<'a>(ours: &'a Column, theirs: &'a Column, exact_barcodes: bool) -> Vec<Match<'a>> {
    let exact = ours.values().iter().filter(|id| theirs.contains(id));
    let exact: Vec<Match> = exact.map(|id| (id.as_str(), id.as_str())).collect();
    let is_fraction = |id: &String| id.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
    if exact.len() == ours.values().len() || theirs.values().first().is_none_or(is_fraction) {
        return exact;
    }
    let (our_spellings, their_spellings) = (by_bare_spelling(ours), by_bare_spelling(theirs));
    let loose = ours.values().iter().filter_map(|id| {
        if theirs.contains(id) {
            return Some((id.as_str(), id.as_str()));
        }
        let bare = bare_spelling(id);
        our_spellings[&bare].zip(*their_spellings.get(&bare)?)
    });
    let loose: Vec<_> = loose.collect();
    match with_other_affixes(ours, theirs) {
        Some(affixed) if !exact_barcodes && affixed.len() > 2 * loose.len() => affixed,
        _ => loose,
    }
}

/// The id that has each bare spelling, or none if several have it.
fn by_bare_spelling(column: &Column) -> HashMap<String, Option<&str>> {
    let mut ids = HashMap::new();
    for id in column.values() {
        ids.entry(bare_spelling(id)).and_modify(|only| *only = None).or_insert(Some(id.as_str()));
    }
    ids
}

/// What is left of an id after R has made it a name, as `24h-A` becomes `X24h.A`, or after it has passed through a
/// number, as `007` becomes `7` and `100000` becomes `1e+05`.
fn bare_spelling(id: &str) -> String {
    let id = id.strip_prefix('X').filter(|rest| !rest.starts_with(char::is_alphabetic)).unwrap_or(id);
    match id.parse::<f64>() {
        Ok(number) if number.fract() == 0.0 && number.abs() < 1e15 => number.to_string(),
        _ => id.replace(|c: char| !c.is_alphanumeric(), "."),
    }
}

/// Matches barcodes by their bases, as Seurat adds `sample_` or `_2` to a sample's barcodes or strips their `-1`.
///
/// The matrix must be of one sample, and one sample of the annotations must fit it far better than any other, since
/// any two samples share a few barcodes.
fn with_other_affixes<'a>(ours: &'a Column, theirs: &'a Column) -> Option<Vec<Match<'a>>> {
    let (our_affixes, _) = split_barcode(ours.values().first()?)?;
    let by_bases = ours.values().iter().map(|id| {
        split_barcode(id)
            .filter(|(affixes, _)| *affixes == our_affixes)
            .map(|(_, bases)| (bases, id.as_str()))
    });
    let by_bases = by_bases.collect::<Option<HashMap<_, _>>>()?;
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for id in theirs.values() {
        if let Some((affixes, bases)) = split_barcode(id)
            && let Some(&ours) = by_bases.get(bases)
        {
            samples.entry(affixes).or_default().push((ours, id.as_str()));
        }
    }
    let mut samples: Vec<_> = samples.into_values().collect();
    samples.sort_by_key(|matches| Reverse(matches.len()));
    let mut samples = samples.into_iter();
    let best = samples.next()?;
    let covers = 2 * best.len() >= ours.values().len().min(theirs.values().len());
    (covers && samples.all(|other| best.len() > 2 * other.len())).then_some(best)
}

pub(crate) fn is_barcode(id: &str) -> bool {
    split_barcode(id).is_some()
}

/// The text before and after the longest run of bases, and that run.
fn split_barcode(id: &str) -> Option<((&str, &str), &str)> {
    let runs = id.split(|c| !matches!(c, 'A' | 'C' | 'G' | 'T'));
    let bases = runs.max_by_key(|run| run.len()).filter(|run| run.len() >= MIN_BARCODE_BASES)?;
    Some((id.split_once(bases)?, bases))
}
