//! Signs that some counts are not those of genes. Each is refused with its remedy, unless `include` overrules it.

use std::collections::{BTreeMap, HashSet};

use latentsweep_common::{shortened_to, some_of};

use crate::error::{Result, refuse};
use crate::matrix::Rows;
use crate::recipe::Recipe;

const MAX_DOMINANT_FEATURES: usize = 200;
/// How many times the next feature's total the last dominant one must have.
const DOMINANT_GAP: f64 = 5.0;

/// A pipeline's summary rows, or antibodies, would decide the totals that every cell is scaled by.
pub(crate) fn of_dominant_features(
    rows: &Rows,
    names: &[String],
    kept: &[usize],
    recipe: &Recipe,
) -> Result<()> {
    let mut totals = vec![0.0; names.len()];
    rows.entries().for_each(|(feature, value)| totals[feature] += f64::from(value));
    let mut ranked = kept.to_vec();
    ranked.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    let stands_apart = |&count: &usize| totals[ranked[count - 1]] > DOMINANT_GAP * totals[ranked[count]];
    let Some(count) = (1..=MAX_DOMINANT_FEATURES.min(ranked.len() / 3)).rfind(stands_apart) else {
        return Ok(());
    };
    let share =
        ranked[..count].iter().map(|&feature| totals[feature]).sum::<f64>() / totals.iter().sum::<f64>();
    let dominant = || ranked[..count].iter().map(|&feature| &names[feature]);
    if share > 0.5 && !dominant().all(|name| recipe.includes(name)) {
        refuse!(
            "{:.0}% of all counts are in {count} of the {} features: {}. List them under `ignore` if they are a \
             pipeline's summary rows or antibodies, or under `include` if they are genes",
            100.0 * share,
            kept.len(),
            some_of(dominant()),
        );
    }
    Ok(())
}

/// Some pipelines count each gene in parts, such as `A`, `A-U` and `A-A` for spliced, unspliced and ambiguous reads.
pub(crate) fn of_genes_in_parts(names: &[String], wanted: &[usize], recipe: &Recipe) -> Result<()> {
    let names: HashSet<_> = wanted.iter().map(|&feature| names[feature].as_str()).collect();
    let mut suffixes = BTreeMap::new();
    for name in &names {
        if let Some((stem, suffix)) = name.rfind(['-', '_']).map(|at| name.split_at(at))
            && names.contains(stem)
            && !recipe.includes(name)
        {
            *suffixes.entry(suffix).or_insert(0) += 1;
        }
    }
    suffixes.retain(|suffix, count| {
        *count > 1 && 5 * *count >= names.len() && suffix[1..].parse::<u32>().is_err()
    });
    if !suffixes.is_empty() {
        let patterns: Vec<_> = suffixes.keys().map(|suffix| format!("\"*{suffix}\"")).collect();
        refuse!(
            "many genes appear again with {} added, as if counted in parts. Add each gene's parts up before the \
             import, or keep only the first with `ignore = [{}]`, or keep all by listing the same under `include`",
            some_of(suffixes.keys()),
            shortened_to(&patterns.join(", "), 200),
        );
    }
    Ok(())
}
