//! Filtering, normalising and ranking. Sums run in `f64` in a fixed order, since the result is hashed.

use std::collections::{HashMap, HashSet};

use latentsweep_common::counted;

use crate::error::{Result, quoted, refuse};
use crate::limits::MAX_NAME_BYTES;
use crate::matrix::Rows;
use crate::recipe::Recipe;
use crate::report::Report;
use crate::text;

const COUNTS_PER_CELL: f64 = 1e4;

/// Empties the features that are not the genes wanted, before they count towards any total.
pub(crate) fn drop_foreign(rows: &mut Rows, foreign: &[usize], report: &mut Report) {
    if !foreign.is_empty() {
        rows.edit(|_, row| {
            row.retain(|&(gene, _)| foreign.binary_search(&(gene as usize)).is_err());
            true
        });
        report.dropped(
            foreign.len(),
            "feature",
            "of another genome, or of another type than gene expression",
        );
    }
}

/// Whether the values are counts to be normalised. Normalising twice would pass unnoticed, so doubt is refused.
pub(crate) fn holds_counts(rows: &Rows, recipe: &Recipe, report: &mut Report) -> Result<bool> {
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
            report.note("found the matrix log-normalised already, and took its values as they are");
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

/// Whether undoing a logarithm, to base e, 2 or 10, gives every cell the same total.
fn is_log_normalised(rows: &Rows) -> bool {
    [1.0, std::f64::consts::LN_2, std::f64::consts::LN_10].into_iter().any(|ln_base| {
        let total =
            |cell| rows.row(cell).1.iter().map(|&value| libm::expm1(f64::from(value) * ln_base)).sum::<f64>();
        let mut totals = (0..rows.len()).map(total).filter(|&total| total > 0.0);
        totals.next().is_some_and(|first| totals.all(|total| (total / first - 1.0).abs() < 0.01))
    })
}

/// Drops the cells that have no class or too few counts, and returns the classes of the rest.
pub(crate) fn filter_cells<'a>(
    rows: &mut Rows,
    classes: &[Option<&'a str>],
    min_counts: u64,
    report: &mut Report,
) -> Vec<&'a str> {
    let mut kept = Vec::new();
    rows.edit(|cell, row| {
        let class = classes[cell].filter(|_| min_counts == 0 || total(row) >= min_counts as f64);
        kept.extend(class);
        class.is_some()
    });
    if min_counts > 0 {
        let dropped = classes.iter().flatten().count() - kept.len();
        report.dropped(
            dropped,
            "cell",
            format_args!("with fewer than {}", counted(min_counts as usize, "count")),
        );
    }
    kept
}

/// Empties the genes that too few cells have, and returns the rest.
pub(crate) fn filter_genes(
    rows: &mut Rows,
    genes: usize,
    foreign: &[usize],
    min_cells: usize,
    report: &mut Report,
) -> Result<Vec<usize>> {
    let mut cells = vec![0; genes];
    rows.entries().for_each(|(gene, _)| cells[gene] += 1);
    let kept: Vec<_> =
        (0..genes).filter(|gene| cells[*gene] >= min_cells && foreign.binary_search(gene).is_err()).collect();
    report.dropped(
        genes - foreign.len() - kept.len(),
        "gene",
        format_args!("detected in fewer than {}", counted(min_cells, "cell")),
    );
    if kept.is_empty() {
        refuse!("no gene passes `min_cells = {min_cells}`");
    }
    rows.edit(|_, row| {
        row.retain(|&(gene, _)| cells[gene as usize] >= min_cells);
        true
    });
    Ok(kept)
}

pub(crate) fn normalize(rows: &mut Rows, report: &mut Report) {
    rows.edit(|_, row| {
        let scale = COUNTS_PER_CELL / total(row);
        row.iter_mut().for_each(|(_, value)| *value = libm::log1p(f64::from(*value) * scale) as f32);
        true
    });
    report.note(format!("scaled each cell to {COUNTS_PER_CELL} counts, and took log1p"));
}

/// Renumbers the `kept` genes by falling dispersion, with ties in the file's order, and returns them in that order.
pub(crate) fn rank(rows: &mut Rows, genes: usize, mut kept: Vec<usize>, report: &mut Report) -> Vec<usize> {
    let signed = rows.values().iter().any(|value| *value < 0.0);
    report.note(if signed {
        "ranked the genes by variance, since dispersion has no meaning with negative values"
    } else {
        "ranked the genes by dispersion"
    });
    let score = |(mean, variance)| if signed || mean == 0.0 { variance } else { variance / mean };
    let scores: Vec<f64> = moments(rows, genes).map(score).collect();
    kept.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut ranks = vec![0; genes];
    (0..).zip(&kept).for_each(|(rank, &gene)| ranks[gene] = rank);
    rows.edit(|_, row| {
        row.iter_mut().for_each(|(gene, _)| *gene = ranks[*gene as usize]);
        row.sort_unstable_by_key(|&(rank, _)| rank);
        true
    });
    kept
}

/// Each gene's mean and variance.
fn moments(rows: &Rows, genes: usize) -> impl Iterator<Item = (f64, f64)> + use<> {
    let cells = rows.len() as f64;
    let (mut means, mut zeros, mut squares) = (vec![0.0; genes], vec![cells; genes], vec![0.0; genes]);
    rows.entries().for_each(|(gene, value)| means[gene] += f64::from(value));
    means.iter_mut().for_each(|sum| *sum /= cells);
    for (gene, value) in rows.entries() {
        let deviation = f64::from(value) - means[gene];
        squares[gene] += deviation * deviation;
        zeros[gene] -= 1.0;
    }
    (0..genes)
        .map(move |gene| (means[gene], (squares[gene] + zeros[gene] * means[gene] * means[gene]) / cells))
}

/// Tells repeated symbols apart as scanpy does: `A`, `A-1`, `A-2`.
pub(crate) fn distinct_names(names: &[String], report: &mut Report) -> Result<Vec<String>> {
    let printable = |name: &String| {
        if name.is_empty() { "unnamed".to_owned() } else { text::plain(name) }
    };
    let mut names: Vec<_> = names.iter().map(printable).collect();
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
            refuse!("the name of the gene {} is longer than {MAX_NAME_BYTES} bytes", quoted(name));
        }
    }
    if repeats > 0 {
        report.note(format!("added -1, -2, … to {}", counted(repeats, "repeated gene name")));
    }
    Ok(names)
}

fn total(row: &[(u32, f32)]) -> f64 {
    row.iter().map(|&(_, value)| f64::from(value)).sum()
}
