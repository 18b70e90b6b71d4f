//! Signs that a matrix is not what the recipe takes it for. Each gives a warning with its remedy, and changes nothing.

use std::collections::{BTreeMap, HashSet};

use latentsweep_common::counted;

use crate::error::{listed, quoted};
use crate::matrix::Rows;
use crate::prepare::moments;
use crate::summary::ImportSummary;

/// A table with fewer columns than this is more likely to hold measurements than genes.
const MIN_GENES: usize = 100;
/// In real counts, small numbers are the commonest after zero.
const MAX_COMMONEST_COUNT: usize = 5;
const MAX_DOMINANT_FEATURES: usize = 200;
/// How many times the next feature's total the last dominant one must have.
const DOMINANT_GAP: f64 = 5.0;
/// How many times the median standard deviation the largest may be.
const MAX_SPREAD_RATIO: f64 = 10.0;

/// Why whole numbers do not look like counts of genes, if they do not.
fn unlike_counts(rows: &Rows, features: usize) -> Option<String> {
    if features < MIN_GENES {
        return Some(format!("it has only {}", counted(features, "column")));
    }
    let mut tally = [0_usize; 1 << 10];
    for &value in rows.values() {
        tally.get_mut(value as usize).into_iter().for_each(|count| *count += 1);
    }
    let (commonest, &times) = tally.iter().enumerate().rev().max_by_key(|&(_, count)| count)?;
    if times == rows.values().len() || times == 0 || commonest > MAX_COMMONEST_COUNT {
        return Some("its values do not thin out from 1 upwards".to_owned());
    }
    None
}

pub(crate) fn before_normalising_a_table(rows: &Rows, features: usize, summary: &mut ImportSummary) {
    if let Some(sign) = unlike_counts(rows, features) {
        summary.warn(format_args!(
            "the table holds whole numbers, so it was normalised as counts of genes, but {sign}. Set \
             `normalize = false` to take the values as they are, or `normalize = true` to silence this"
        ));
    }
}

pub(crate) fn of_a_table_taken_as_it_is(rows: &Rows, features: usize, summary: &mut ImportSummary) {
    let is_count = |value: &f32| *value > 0.0 && value.fract() == 0.0;
    if rows.values().iter().all(is_count) && unlike_counts(rows, features).is_none() {
        summary.warn(
            "the values were taken as they are, but look like counts. If they are, set `normalize = true`",
        );
    }
}

/// A pipeline's summary rows, or antibodies, would decide the totals that every cell is scaled by.
pub(crate) fn of_dominant_features(
    rows: &Rows,
    names: &[String],
    kept: &[usize],
    summary: &mut ImportSummary,
) {
    let mut totals = vec![0.0; names.len()];
    rows.entries().for_each(|(feature, value)| totals[feature] += f64::from(value));
    let mut ranked = kept.to_vec();
    ranked.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let stands_apart = |&count: &usize| totals[ranked[count - 1]] > DOMINANT_GAP * totals[ranked[count]];
    let Some(count) = (1..=MAX_DOMINANT_FEATURES.min(ranked.len() / 3)).rfind(stands_apart) else { return };
    let share =
        ranked[..count].iter().map(|&feature| totals[feature]).sum::<f64>() / totals.iter().sum::<f64>();
    if share > 0.5 {
        summary.warn(format_args!(
            "{:.0}% of all counts are in {} of {}: {}. If these are not genes, such as a pipeline's summary rows or \
             antibodies, list them under `ignore`",
            100.0 * share,
            counted(count, "feature"),
            kept.len(),
            listed(ranked[..count].iter().map(|&feature| &names[feature])),
        ));
    }
}

/// Some pipelines count each gene in parts, such as `A`, `A-U` and `A-A` for spliced, unspliced and ambiguous reads.
pub(crate) fn of_genes_in_parts(names: &[String], wanted: &[usize], summary: &mut ImportSummary) {
    let names: HashSet<_> = wanted.iter().map(|&feature| names[feature].as_str()).collect();
    let mut suffixes = BTreeMap::new();
    for name in &names {
        if let Some((stem, suffix)) = name.rfind(['-', '_']).map(|at| name.split_at(at))
            && names.contains(stem)
        {
            *suffixes.entry(suffix).or_insert(0) += 1;
        }
    }
    suffixes.retain(|suffix, count| {
        *count > 1 && 5 * *count >= names.len() && suffix[1..].parse::<u32>().is_err()
    });
    if !suffixes.is_empty() {
        let patterns: Vec<_> = suffixes.keys().map(|suffix| format!("\"*{suffix}\"")).collect();
        summary.warn(format_args!(
            "many genes appear again with {} added, as if counted in parts. Add each gene's parts up before the \
             import, or keep only the first with {}",
            listed(suffixes.keys()),
            quoted(&format!("ignore = [{}]", patterns.join(", "))),
        ));
    }
}

/// A network learns mostly from the features with the largest numbers.
pub(crate) fn of_scales(rows: &Rows, names: &[String], kept: &[usize], summary: &mut ImportSummary) {
    let spreads: Vec<_> = moments(rows, names.len()).map(|(_, variance)| variance.sqrt()).collect();
    let mut varying: Vec<_> = kept.iter().copied().filter(|&feature| spreads[feature] > 0.0).collect();
    varying.sort_by(|&a, &b| spreads[a].total_cmp(&spreads[b]));
    let Some(&widest) = varying.last() else { return };
    let ratio = spreads[widest] / spreads[varying[(varying.len() - 1) / 2]];
    if ratio > MAX_SPREAD_RATIO {
        summary.warn(format_args!(
            "the features' scales differ widely: {} varies {ratio:.0} times as much as the median one, and will \
             drown out the others. Set `standardize = true`, or `standardize = false` to silence this",
            quoted(&names[widest])
        ));
    }
}
