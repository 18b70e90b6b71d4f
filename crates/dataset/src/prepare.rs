//! Filtering, normalising and ranking. Sums run in `f64` in a fixed order, since the result is hashed.

use std::collections::{HashMap, HashSet};

use latentsweep_common::{counted, quoted};

use crate::error::{Result, refuse};
use crate::limits::MAX_NAME_BYTES;
use crate::matrix::Rows;
use crate::recipe::Recipe;
use crate::summary::ImportSummary;
use crate::text;

const COUNTS_PER_CELL: f64 = 1e4;

/// Empties every feature but those in `kept`, so that they count towards no total.
pub(crate) fn keep_features(rows: &mut Rows, features: usize, kept: &[usize]) {
    if kept.len() < features {
        renumber(rows, features, kept.iter().map(|&feature| (feature, feature)));
    }
}

/// `numbers` gives the old and the new number of each feature that stays.
pub(crate) fn renumber(rows: &mut Rows, features: usize, numbers: impl Iterator<Item = (usize, usize)>) {
    let mut new_numbers = vec![None; features];
    numbers.for_each(|(old, new)| new_numbers[old] = Some(new as u32));
    rows.edit(|_, row| {
        row.retain_mut(|(feature, _)| new_numbers[*feature as usize].map(|new| *feature = new).is_some());
        row.sort_unstable_by_key(|&(feature, _)| feature);
        true
    });
}

/// Whether the values are counts to be normalised. Normalising twice would pass unnoticed, so doubt is refused.
pub(crate) fn holds_counts(rows: &Rows, recipe: &Recipe, summary: &mut ImportSummary) -> Result<bool> {
    const OTHER_LAYER: &str = "If an .h5ad has the counts elsewhere, name their `layer`";
    if recipe.normalize == Some(false) {
        return Ok(false);
    }
    if let Some(value) = rows.values().iter().find(|value| **value < 0.0) {
        refuse!(
            "the matrix has negative values, such as {value}, so it does not hold counts. Set `normalize = false` to take them as they are. {OTHER_LAYER}"
        );
    }
    let Some(value) = rows.values().iter().find(|value| value.fract() != 0.0) else { return Ok(true) };
    match (is_log_normalised(rows), recipe.normalize) {
        (true, None) if recipe.min_counts == 0 => {
            summary.note("found the matrix log-normalised already, and took its values as they are");
            Ok(false)
        }
        (true, _) => refuse!(
            "the matrix is log-normalised already, so neither `normalize = true` nor `min_counts` applies. {OTHER_LAYER}"
        ),
        (false, Some(_)) => Ok(true),
        (false, None) => refuse!(
            "the matrix has fractions, such as {value}, so it may be log-normalised already. Set `normalize = false` \
             to take the values as they are, or `normalize = true` if they are estimated counts. {OTHER_LAYER}"
        ),
    }
}

/// Whether undoing a logarithm, to base e, 2 or 10, gives every example the same total.
fn is_log_normalised(rows: &Rows) -> bool {
    [1.0, std::f64::consts::LN_2, std::f64::consts::LN_10].into_iter().any(|ln_base| {
        let total = |example| {
            rows.row(example).1.iter().map(|&value| libm::expm1(f64::from(value) * ln_base)).sum::<f64>()
        };
        let mut totals = (0..rows.len()).map(total).filter(|&total| total > 0.0);
        totals.next().is_some_and(|first| totals.all(|total| (total / first - 1.0).abs() < 0.01))
    })
}

/// Takes the class from each example that has too few counts.
pub(crate) fn filter_examples(
    rows: &Rows,
    classes: &mut [Option<&str>],
    min_counts: u64,
    summary: &mut ImportSummary,
) {
    if min_counts > 0 {
        let is_poor = |example| total(rows.row(example).1.iter()) < min_counts as f64;
        let dropped =
            (0..).zip(classes).filter_map(|(example, class)| class.take_if(|_| is_poor(example))).count();
        summary.dropped_examples(dropped, format_args!("with fewer than {}", counted(min_counts, "count")));
    }
}

/// Empties the `wanted` features that too few examples have, and returns the rest.
pub(crate) fn filter_features(
    rows: &mut Rows,
    features: usize,
    wanted: &[usize],
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Vec<usize>> {
    let (least, nouns) = (recipe.min_examples.unwrap_or(1), summary.nouns);
    let mut examples = vec![0; features];
    rows.entries().for_each(|(feature, _)| examples[feature] += 1);
    let kept: Vec<_> = wanted.iter().copied().filter(|&feature| examples[feature] >= least).collect();
    let dropped = counted(wanted.len() - kept.len(), nouns.feature);
    if least > 1 {
        summary.note(format!("dropped {dropped} detected in fewer than {}", counted(least, nouns.example)));
    } else if kept.len() < wanted.len() {
        summary.note(format!("dropped {dropped} with a zero in every {}", nouns.example));
    }
    if kept.is_empty() {
        refuse!("no {} passes `min_cells = {least}`", nouns.feature);
    }
    keep_features(rows, features, &kept);
    if rows.values().is_empty() {
        refuse!("every value is zero, so there is nothing to learn from");
    }
    Ok(kept)
}

pub(crate) fn normalize(rows: &mut Rows, summary: &mut ImportSummary) {
    rows.edit(|_, row| {
        let scale = COUNTS_PER_CELL / total(row.iter().map(|(_, value)| value));
        row.iter_mut().for_each(|(_, value)| *value = libm::log1p(f64::from(*value) * scale) as f32);
        true
    });
    summary.note(format!("scaled each cell to {COUNTS_PER_CELL} counts, and took log1p"));
}

/// Sorts the `kept` features by falling dispersion or variance, with ties in the file's order.
pub(crate) fn rank(
    rows: &Rows,
    features: usize,
    kept: &mut [usize],
    by_variance: bool,
    summary: &mut ImportSummary,
) {
    let measure = if by_variance { "variance, since some values are negative" } else { "dispersion" };
    summary.note(format!("ranked the {}s by {measure}", summary.nouns.feature));
    let examples = rows.len() as f64;
    let (mut means, mut zeros, mut squares) =
        (vec![0.0; features], vec![examples; features], vec![0.0; features]);
    rows.entries().for_each(|(feature, value)| means[feature] += f64::from(value));
    means.iter_mut().for_each(|sum| *sum /= examples);
    for (feature, value) in rows.entries() {
        let deviation = f64::from(value) - means[feature];
        squares[feature] += deviation * deviation;
        zeros[feature] -= 1.0;
    }
    let score = |feature: usize| {
        let mean = means[feature];
        let variance = (squares[feature] + zeros[feature] * mean * mean) / examples;
        if by_variance || mean == 0.0 { variance } else { variance / mean }
    };
    kept.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
}

/// Tells repeated symbols apart as scanpy does: `A`, `A-1`, `A-2`.
pub(crate) fn distinct_names(names: &[String], summary: &mut ImportSummary) -> Result<Vec<String>> {
    let names = names.iter().map(|name| text::plain(if name.is_empty() { "unnamed" } else { name }));
    let mut names: Vec<_> = names.collect();
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let repeats = names.len() - taken.len();
    let mut last_suffix = HashMap::new();
    for name in &mut names {
        if let Some(suffix) = last_suffix.get_mut(name) {
            let symbol = name.clone();
            while !taken.insert(name.clone()) {
                *suffix += 1;
                *name = format!("{symbol}-{suffix}");
            }
        } else {
            last_suffix.insert(name.clone(), 0);
        }
        if name.len() > MAX_NAME_BYTES {
            refuse!("the name {} is longer than {MAX_NAME_BYTES} bytes", quoted(name));
        }
    }
    if repeats > 0 {
        summary.note(format!("added -1, -2, … to {}", counted(repeats, "repeated name")));
    }
    Ok(names)
}

fn total<'a>(values: impl Iterator<Item = &'a f32>) -> f64 {
    values.map(|&value| f64::from(value)).sum()
}
