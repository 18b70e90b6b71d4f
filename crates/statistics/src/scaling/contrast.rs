//! A weighted sum over cells, taken once for each seed. A slope, a bend and a log ratio are all such sums.
//!
//! Cells that share a seed are correlated, and seeds are independent. So the sums are a plain sample.

use super::costs::{Cost, Evidence, all_reached};
use crate::mean::{mean, standard_error, t_quantile, t_tails};

/// What the data say of an exponent or a ratio. Limits are the ends of a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Within {
        value: f64,
        low: f64,
        high: f64,
    },
    /// Trials whose cost is only bounded could only raise it.
    AtLeast(f64),
    /// Such trials could only lower it.
    AtMost(f64),
    /// The value from a single seed, which has no interval.
    OneSeed(f64),
    Withheld(Reason),
}

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TooFewValues,
    NoCommonSeed,
    /// Trials whose cost is only bounded could move the answer either way.
    Unbounded,
    /// A bound takes two seeds.
    OneSeedNeverReached,
    /// Some trials diverged, aim below the Bayes loss or lack the metric. Their budget says nothing of their cost.
    NoFiniteCost,
}

pub(super) type Term<'a> = (f64, &'a [Cost]);

/// The mean over seeds of the weighted sum.
pub(super) struct Contrast {
    pub(super) mean: f64,
    /// The sums on which the lower and the upper end of the interval rest. A program's reports can lie any distance
    /// apart, so for those they are the least and the most that each seed's sum can be.
    ends: [Vec<f64>; 2],
    /// The least and the most that the mean can be, given that a crossing is only seen at the next check.
    /// Seeds that tie all share that error, so it does not shrink with their number.
    unresolved: [f64; 2],
}

impl Contrast {
    /// There must be a term and a seed, and `scale` must be increasing.
    pub(super) fn new(terms: &[Term<'_>], scale: fn(f64) -> f64) -> Self {
        let seeds = terms[0].1.len();
        let [mut sums, mut least, mut most] = [(); 3].map(|()| vec![0.0; seeds]);
        let (mut below, mut above, mut is_reported) = (0.0, 0.0, false);
        for &(weight, costs) in terms.iter().filter(|(weight, _)| *weight != 0.0) {
            let mut gaps = 0.0;
            for (seed, cost) in costs.iter().enumerate() {
                let [earliest, value] = [cost.earliest, cost.samples].map(scale);
                sums[seed] += weight * value;
                least[seed] += (weight * value).min(weight * earliest);
                most[seed] += (weight * value).max(weight * earliest);
                gaps += value - earliest;
                is_reported |= cost.is_reported;
            }
            *(if weight > 0.0 { &mut below } else { &mut above }) += weight.abs() * gaps / seeds as f64;
        }
        let seen = mean(&sums);
        let ends = if is_reported { [least, most] } else { [sums.clone(), sums] };
        Self { mean: seen, ends, unresolved: [seen - below, seen + above] }
    }

    /// Takes two seeds.
    fn interval(&self) -> [f64; 2] {
        let ([low, high], quantile) = (&self.ends, t_quantile(self.ends[0].len() - 1));
        [
            self.unresolved[0].min(mean(low) - quantile * standard_error(low)),
            self.unresolved[1].max(mean(high) + quantile * standard_error(high)),
        ]
    }

    /// A t-test that errs with this `chance`. Takes two seeds.
    pub(super) fn differs_from_zero(&self, chance: f64) -> bool {
        let [least, most] = self.unresolved;
        let nearest = &self.ends[usize::from(most < 0.0)];
        (least > 0.0 || most < 0.0)
            && t_tails(mean(nearest) / standard_error(nearest), nearest.len() - 1) < chance
    }
}

/// Whether the gaps between a program's reports leave more doubt about the sum of logarithms than its seeds do.
pub(super) fn gaps_decide(terms: &[Term<'_>], evidence: Evidence) -> bool {
    if !terms.iter().flat_map(|&(_, costs)| costs).any(Cost::is_coarse) {
        return false;
    }
    let contrast = Contrast::new(terms, libm::log);
    let [least, most] = contrast.unresolved;
    let [low, high] = if evidence.has_spread() { contrast.interval() } else { contrast.unresolved };
    2.0 * (most - least) >= high - low
}

impl Answer {
    /// For the weighted sum of the logarithms of the samples.
    ///
    /// A trial that never reached counts at the samples that it used, which is too low, and one that passed at its
    /// first report may count too high. If they all push the sum one way, one end of the interval still holds.
    pub(super) fn of(terms: &[Term<'_>], evidence: Evidence) -> Self {
        if evidence.seeds == 0 {
            return Self::Withheld(Reason::NoCommonSeed);
        }
        if evidence.diverged + evidence.below_bayes + evidence.without_metric > 0 {
            return Self::Withheld(Reason::NoFiniteCost);
        }
        let contrast = Contrast::new(terms, libm::log);
        let cut_short = || terms.iter().filter(|(_, costs)| !all_reached(costs));
        let has_low = contrast.unresolved[0].is_finite() && cut_short().all(|&(weight, _)| weight > 0.0);
        let has_high = contrast.unresolved[1].is_finite() && cut_short().all(|&(weight, _)| weight < 0.0);
        match (evidence.has_spread().then(|| contrast.interval()), has_low, has_high) {
            (None, true, true) => Self::OneSeed(contrast.mean),
            (None, ..) => Self::Withheld(Reason::OneSeedNeverReached),
            (Some([low, high]), true, true) => Self::Within { value: contrast.mean, low, high },
            (Some([low, _]), true, false) => Self::AtLeast(low),
            (Some([_, high]), false, true) => Self::AtMost(high),
            (Some(_), false, false) => Self::Withheld(Reason::Unbounded),
        }
    }

    /// From a logarithm to its ratio.
    pub(super) fn exp(self) -> Self {
        use libm::exp;
        match self {
            Self::Within { value, low, high } => {
                Self::Within { value: exp(value), low: exp(low), high: exp(high) }
            }
            Self::AtLeast(low) => Self::AtLeast(exp(low)),
            Self::AtMost(high) => Self::AtMost(exp(high)),
            Self::OneSeed(value) => Self::OneSeed(exp(value)),
            Self::Withheld(_) => self,
        }
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Within { value, .. } | Self::OneSeed(value) => Some(value),
            _ => None,
        }
    }

    /// The open end of a bound is infinite.
    pub fn limits(self) -> Option<[f64; 2]> {
        match self {
            Self::Within { low, high, .. } => Some([low, high]),
            Self::AtLeast(low) => Some([low, f64::INFINITY]),
            Self::AtMost(high) => Some([f64::NEG_INFINITY, high]),
            Self::OneSeed(_) | Self::Withheld(_) => None,
        }
    }
}
