//! A weighted sum over cells, taken once for each seed. A slope, a bend and a log ratio are all such sums.
//!
//! Cells that share a seed are correlated, and seeds are independent. So the sums are a plain sample.

use super::costs::{Costs, Evidence};
use crate::mean::{t_quantile, t_tails};

/// What the data say of an exponent or a ratio. Limits are the ends of a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Within {
        value: f64,
        low: f64,
        high: f64,
    },
    /// Trials that ran out of budget could only raise it.
    AtLeast(f64),
    /// Trials that ran out of budget could only lower it.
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
    /// Trials that ran out of budget could move the answer either way.
    Unbounded,
    /// A bound takes two seeds.
    OneSeedNeverReached,
    /// Some trials diverged or aim below the Bayes loss. Their budget says nothing of their cost.
    NoFiniteCost,
}

pub(super) type Term<'a> = (f64, &'a Costs);

/// The mean over seeds of the weighted sum.
pub(super) struct Contrast {
    pub(super) mean: f64,
    standard_error: f64,
    seeds: usize,
    /// The least and the most that the mean can be, given that a crossing is only seen at the next check.
    /// Seeds that tie all share that error, so it does not shrink with their number.
    unresolved: [f64; 2],
}

impl Contrast {
    /// `seeds` must be at least 1, and `scale` increasing.
    pub(super) fn new(terms: &[Term<'_>], seeds: usize, scale: fn(f64) -> f64) -> Self {
        let count = seeds as f64;
        let (mut sums, mut below, mut above) = (vec![0.0; seeds], 0.0, 0.0);
        for &(weight, costs) in terms {
            let mut gaps = 0.0;
            for (sum, cost) in sums.iter_mut().zip(&costs.trials) {
                let value = scale(cost.samples);
                *sum += weight * value;
                gaps += value - scale(cost.earliest);
            }
            *(if weight > 0.0 { &mut below } else { &mut above }) += weight.abs() * gaps / count;
        }
        let mean = sums.iter().sum::<f64>() / count;
        let squares: f64 = sums.iter().map(|sum| (sum - mean) * (sum - mean)).sum();
        let standard_error = libm::sqrt(squares / (count - 1.0) / count);
        Self { mean, standard_error, seeds, unresolved: [mean - below, mean + above] }
    }

    /// Takes two seeds.
    fn interval(&self) -> [f64; 2] {
        let margin = t_quantile(self.seeds - 1) * self.standard_error;
        [self.unresolved[0].min(self.mean - margin), self.unresolved[1].max(self.mean + margin)]
    }

    /// A t-test that errs with this `chance`. Takes two seeds.
    pub(super) fn differs_from_zero(&self, chance: f64) -> bool {
        let [least, most] = self.unresolved;
        (least > 0.0 || most < 0.0) && t_tails(self.mean / self.standard_error, self.seeds - 1) < chance
    }
}

impl Answer {
    /// For the weighted sum of the logarithms of the samples.
    ///
    /// A trial that ran out of budget counts at its budget, which is too low. If all such trials have weights of
    /// one sign, each seed's sum errs in a known direction, and one end of the interval still holds.
    pub(super) fn of(terms: &[Term<'_>], evidence: Evidence) -> Self {
        let Evidence { seeds, never_reached, .. } = evidence;
        if seeds == 0 {
            return Self::Withheld(Reason::NoCommonSeed);
        }
        if evidence.diverged + evidence.below_bayes > 0 {
            return Self::Withheld(Reason::NoFiniteCost);
        }
        let contrast = Contrast::new(terms, seeds, libm::log);
        if seeds == 1 {
            return match never_reached {
                0 => Self::OneSeed(contrast.mean),
                _ => Self::Withheld(Reason::OneSeedNeverReached),
            };
        }
        let [low, high] = contrast.interval();
        let cut_short = || terms.iter().filter(|(_, costs)| costs.shortfalls(seeds).next().is_some());
        if never_reached == 0 {
            Self::Within { value: contrast.mean, low, high }
        } else if cut_short().all(|&(weight, _)| weight > 0.0) {
            Self::AtLeast(low)
        } else if cut_short().all(|&(weight, _)| weight < 0.0) {
            Self::AtMost(high)
        } else {
            Self::Withheld(Reason::Unbounded)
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
