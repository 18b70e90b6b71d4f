//! Order statistics: the range, the median, and its distribution-free interval.

use std::iter::successors;

use itertools::Itertools;

/// Binomial terms this much smaller than the central one cannot change their sum.
const NEGLIGIBLE: f64 = 1e-20;

/// The least and the greatest of those that are finite.
pub fn range(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.minmax().into_option().map(Into::into)
}

/// A trial that never reached is missing from `ascending`, and counts as infinite.
pub(crate) fn nth(ascending: &[f64], index: usize) -> f64 {
    ascending.get(index).copied().unwrap_or(f64::INFINITY)
}

/// That of `count` ≥ 1 trials, of which those not in `ascending` are infinite.
pub(crate) fn median(ascending: &[f64], count: usize) -> f64 {
    (nth(ascending, (count - 1) / 2) + nth(ascending, count / 2)) / 2.0
}

/// The largest k for which the k-th smallest and k-th largest of `count` ≥ 2 values enclose the median
/// with probability `confidence`, or 1 if there is none; and that probability.
///
/// It is P(k ≤ B ≤ count - k) for B ~ Binomial(count, ½). Terms are taken relative to the central one,
/// from there outward, so nothing overflows and only about √count of them matter.
pub(crate) fn lower_rank(count: usize, confidence: f64) -> (usize, f64) {
    let outward = |&(k, term): &(usize, f64)| {
        (k > 0 && term > NEGLIGIBLE).then(|| (k - 1, term * k as f64 / (count - k + 1) as f64))
    };
    let both_sides = successors(Some((count / 2, 1.0)), outward)
        .map(|(k, term)| (k, if 2 * k == count { term } else { 2.0 * term }));
    let total: f64 = both_sides.clone().map(|(_, mass)| mass).sum();
    let mut covered = 0.0;
    for (k, mass) in both_sides.take_while(|&(k, _)| k > 0) {
        covered += mass;
        if covered >= confidence * total {
            return (k, covered / total);
        }
    }
    (1, covered / total)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, DiscreteCDF};

    use super::*;
    use crate::mean::CONFIDENCE;

    /// Coverage is `1 - 2 * scipy.stats.binom.cdf(rank - 1, count, 0.5)`.
    #[test]
    fn ranks_and_coverage_match_scipy() {
        for (count, rank, coverage) in [
            (2, 1, 0.5),
            (5, 1, 0.9375),
            (6, 1, 0.96875),
            (9, 2, 0.9609375),
            (17, 5, 0.950958251953125),
            (100, 40, 0.9647997997822951),
            (1001, 470, 0.9500154764972456),
            (10_000_000, 4_996_901, 0.9500387929673899),
        ] {
            let actual = lower_rank(count, CONFIDENCE);
            assert!(actual.0 == rank && (actual.1 - coverage).abs() < 1e-10, "{count}: {actual:?}");
        }
    }

    #[test]
    fn no_narrower_pair_would_cover() {
        for count in 6..500 {
            let binomial = Binomial::new(0.5, count as u64).unwrap();
            let coverage = |rank: usize| 1.0 - 2.0 * binomial.cdf(rank as u64 - 1);
            let (rank, _) = lower_rank(count, CONFIDENCE);
            assert!(coverage(rank) >= CONFIDENCE && coverage(rank + 1) < CONFIDENCE, "{count}");
        }
    }
}
