//! The mean and its Student-t interval.
//!
//! The quantile is computed here because statistics libraries call the platform's maths, whose last
//! bits vary. Formulae are numbered as in Abramowitz and Stegun, Handbook of Mathematical Functions.

use std::f64::consts::FRAC_PI_2;

pub(crate) const CONFIDENCE: f64 = 0.95;

/// The standard normal quantile for [`CONFIDENCE`].
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// From here on the asymptotic expansion is good to eleven digits.
pub(crate) const MANY_DEGREES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    pub fn without_interval(self) -> Self {
        Self { interval: None, ..self }
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// It is 0 for one value, and for an infinite mean.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let (mean, degrees) = (mean(values), values.len() as f64 - 1.0);
    (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / degrees).max(0.0)
}

pub(crate) fn standard_error(values: &[f64]) -> f64 {
    libm::sqrt(variance(values) / values.len() as f64)
}

/// `None` for no values. One value has no interval.
pub(crate) fn estimate_mean(values: &[f64]) -> Option<Estimate> {
    let (value, degrees) = (mean(values), values.len().checked_sub(1)?);
    let margin = (degrees > 0).then(|| t_quantile(degrees) * standard_error(values));
    Some(Estimate { value, interval: margin.map(|margin| [value - margin, value + margin]) })
}

/// The t for which P(|T| < t) is [`CONFIDENCE`].
pub(crate) fn t_quantile(degrees: usize) -> f64 {
    if degrees >= MANY_DEGREES {
        return asymptotic_quantile(degrees as f64);
    }
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..f64::MANTISSA_DIGITS {
        let angle = f64::midpoint(low, high);
        if central_probability(angle, degrees) < CONFIDENCE {
            low = angle;
        } else {
            high = angle;
        }
    }
    libm::sqrt(degrees as f64) * libm::tan(high)
}

/// P(|T| > |t|). Beyond [`MANY_DEGREES`] it is a slight overestimate, which makes a test err on the safe side.
pub(crate) fn t_tails(t: f64, degrees: usize) -> f64 {
    let degrees = degrees.min(MANY_DEGREES);
    1.0 - central_probability(libm::atan(t.abs() / libm::sqrt(degrees as f64)), degrees)
}

/// P(|T| < √degrees · tan(angle)), by the finite series 26.7.3 and 26.7.4.
fn central_probability(angle: f64, degrees: usize) -> f64 {
    let (sin, cos) = libm::sincos(angle);
    let is_odd = degrees % 2 == 1;
    let (mut sum, mut term) = (0.0, if is_odd { cos } else { 1.0 });
    for power in (degrees % 2..degrees - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if is_odd { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum }
}

/// The expansion 26.7.5, in powers of 1 / `degrees`.
fn asymptotic_quantile(degrees: f64) -> f64 {
    let square = NORMAL_QUANTILE * NORMAL_QUANTILE;
    let terms = [
        1.0,
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
        ((((79.0 * square + 776.0) * square + 1482.0) * square - 1920.0) * square - 945.0) / 92160.0,
    ];
    NORMAL_QUANTILE * terms.iter().rev().fold(0.0, |sum, term| sum / degrees + term)
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, StudentsT};

    use super::*;

    fn assert_close(actual: f64, expected: f64) {
        assert!((actual / expected - 1.0).abs() < 1e-10, "{actual} is not {expected}");
    }

    /// From `scipy.stats.t.ppf(0.975, degrees)`.
    #[test]
    fn quantiles_match_scipy() {
        for (degrees, expected) in [
            (1, 12.706204736174694),
            (2, 4.302652729749462),
            (3, 3.1824463052837078),
            (4, 2.7764451051977934),
            (30, 2.0422724563012378),
            (199, 1.9719565442517533),
            (200, 1.9718962236339088),
            (9_999_999, 1.9599642217672286),
        ] {
            assert_close(t_quantile(degrees), expected);
        }
    }

    #[test]
    fn quantiles_invert_the_distribution_on_both_sides_of_the_switch() {
        for degrees in 1..2 * MANY_DEGREES {
            assert_close(StudentsT::new(0.0, 1.0, degrees as f64).unwrap().cdf(t_quantile(degrees)), 0.975);
        }
    }

    #[test]
    fn tails_match_the_distribution() {
        for (t, degrees) in [(0.3, 1), (-2.5, 2), (4.6, 4), (2.0, 9), (-2.4, 200)] {
            let tail = StudentsT::new(0.0, 1.0, degrees as f64).unwrap().cdf(-f64::abs(t));
            assert_close(t_tails(t, degrees), 2.0 * tail);
        }
    }

    /// From `scipy.stats.t.interval(0.95, 4, mean(x), sem(x))`.
    #[test]
    fn the_interval_matches_scipy() {
        let estimate = estimate_mean(&[61440.0, 70400.0, 58880.0, 66560.0, 81920.0]).unwrap();
        let [low, high] = estimate.interval.unwrap();
        assert_eq!(estimate.value, 67840.0);
        assert_close(low, 56601.74037651094);
        assert_close(high, 79078.25962348905);
    }
}
