//! The median and its distribution-free interval.

use std::iter::successors;

use crate::estimate::Estimate;

/// Binomial terms this much smaller than the central one cannot change their sum.
const NEGLIGIBLE: f64 = 1e-20;

/// The median of `count` trials, of which those not in `ascending` are infinite, and the exact
/// coverage of its interval. `None` for no trials. One trial has no interval.
pub(crate) fn median(ascending: &[u64], count: usize, confidence: f64) -> Option<(Estimate, Option<f64>)> {
    let last = count.checked_sub(1)?;
    let at = |index: usize| ascending.get(index).map_or(f64::INFINITY, |&samples| samples as f64);
    let value = (at(last / 2) + at(count / 2)) / 2.0;
    let rank = (count > 1).then(|| lower_rank(count, confidence));
    let interval = rank.map(|(rank, _)| [at(rank - 1), at(count - rank)]);
    Some((Estimate { value, interval }, rank.map(|(_, coverage)| coverage)))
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
    use crate::estimate::CONFIDENCE;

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

    #[test]
    fn missing_trials_are_infinite() {
        let estimate = |ascending, count| median(ascending, count, CONFIDENCE).unwrap().0;
        assert_eq!(estimate(&[1, 2, 3], 4), Estimate { value: 2.5, interval: Some([1.0, f64::INFINITY]) });
        assert_eq!(estimate(&[1, 2], 4).value, f64::INFINITY);
        assert_eq!(estimate(&[1, 2, 3, 4, 5, 6, 7, 8, 9], 10).interval, Some([2.0, 9.0]));
    }
}
