//! The median and its distribution-free interval.

use std::iter::successors;

use crate::summary::{CONFIDENCE, Estimate};

/// Binomial terms this much smaller than the central one cannot change their sum.
const NEGLIGIBLE: f64 = 1e-20;

/// The median of `count` trials, of which those not in `ascending` are infinite, and the exact
/// coverage of its interval. `None` for no trials. One trial has no interval.
pub(crate) fn median(ascending: &[u64], count: usize) -> Option<(Estimate, Option<f64>)> {
    let last = count.checked_sub(1)?;
    let at = |index: usize| ascending.get(index).map_or(f64::INFINITY, |&samples| samples as f64);
    let value = (at(last / 2) + at(count / 2)) / 2.0;
    let rank = (count > 1).then(|| lower_rank(count));
    let interval = rank.map(|(rank, _)| [at(rank - 1), at(count - rank)]);
    Some((Estimate { value, interval }, rank.map(|(_, coverage)| coverage)))
}

/// The largest k for which the k-th smallest and k-th largest of `count` ≥ 2 values enclose the median
/// with probability [`CONFIDENCE`], or 1 if there is none; and that probability.
///
/// It is P(k ≤ B ≤ count - k) for B ~ Binomial(count, ½). Terms are taken relative to the central one,
/// from there outward, so nothing overflows and only about √count of them matter.
fn lower_rank(count: usize) -> (usize, f64) {
    let outward = |&(k, term): &(usize, f64)| {
        (k > 0 && term > NEGLIGIBLE).then(|| (k - 1, term * k as f64 / (count - k + 1) as f64))
    };
    let both_sides = successors(Some((count / 2, 1.0)), outward)
        .map(|(k, term)| (k, if 2 * k == count { term } else { 2.0 * term }));
    let total: f64 = both_sides.clone().map(|(_, mass)| mass).sum();
    let mut covered = 0.0;
    for (k, mass) in both_sides.take_while(|&(k, _)| k > 0) {
        covered += mass;
        if covered >= CONFIDENCE * total {
            return (k, covered / total);
        }
    }
    (1, covered / total)
}
