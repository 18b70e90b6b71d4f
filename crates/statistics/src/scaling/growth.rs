//! The slope of a line of cells, and which forms of growth its shape rules out.
//!
//! Against log x, a power law is straight in log samples, and logarithmic growth is straight in samples.
//! Against x itself, exponential growth is straight in log samples.

use super::contrast::{Answer, Contrast, Reason, Term, gaps_decide};
use super::costs::{Cost, Evidence};
use crate::mean::mean;

/// The chances of seeing a bend, and an S, in a straight line. With the interval's 5%, they bound the error
/// of the verdict on a constant cost.
const BEND_CHANCES: [f64; 2] = [0.02, 0.005];

/// Logarithms nearer than this are one value, as those for δ = 0.2 and 0.8 are but for rounding.
const SAME: f64 = 1e-9;

/// Whether the data reject each form. `None` where they cannot test it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rejected {
    pub constant: Option<bool>,
    pub logarithmic: Option<bool>,
    pub power: Option<bool>,
    /// That the samples only rise, or only fall.
    pub monotone: Option<bool>,
    pub exponential: Option<bool>,
}

/// The exponent, the verdicts, and whether the gaps between a program's reports decide the exponent.
/// Each cell has its log x and its costs.
pub(super) fn growth(logs: &[f64], costs: &[Vec<Cost>], evidence: Evidence) -> (Answer, Rejected, bool) {
    // The weights that give the coefficient of each orthogonal polynomial.
    let weights = |polynomial: Vec<f64>| -> Vec<Term<'_>> {
        let squares = dot(&polynomial, &polynomial);
        polynomial.iter().zip(costs).map(|(value, costs)| (value / squares, &costs[..])).collect()
    };
    let coefficients: Vec<_> = orthogonal_polynomials(logs).into_iter().map(weights).collect();
    let [slope, bends @ ..] = &coefficients[..] else {
        return (Answer::Withheld(Reason::TooFewValues), Rejected::default(), false);
    };
    let exponent = Answer::of(slope, evidence);
    let slopes = exponent.limits().map(|[low, high]| low > 0.0 || high < 0.0);
    let mut rejected = Rejected { constant: slopes, ..Rejected::default() };
    if !bends.is_empty() && matches!(exponent, Answer::Within { .. }) {
        let is_bent = |scale: fn(f64) -> f64| {
            bends
                .iter()
                .zip(BEND_CHANCES)
                .any(|(bend, chance)| Contrast::new(bend, scale).differs_from_zero(chance))
        };
        // A constant is a case of both other forms, so they can be rejected only if it is.
        let power = is_bent(libm::log);
        let constant = power || slopes == Some(true);
        // A logarithm bends down on log-log axes. One noisy cell can hide an upward bend in the samples themselves.
        let curvature = Contrast::new(&bends[0], libm::log);
        let bends_up = curvature.mean > 0.0 && curvature.differs_from_zero(BEND_CHANCES[0]);
        let logarithmic = constant && (bends_up || is_bent(|samples| samples));
        [rejected.constant, rejected.logarithmic, rejected.power] = [constant, logarithmic, power].map(Some);
    }
    (exponent, rejected, gaps_decide(slope, evidence))
}

/// The values at `points` of the polynomials of degree 1 to 3, as far as the distinct points allow.
fn orthogonal_polynomials(points: &[f64]) -> Vec<Vec<f64>> {
    let mut sorted = points.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup_by(|later, earlier| *later - *earlier < SAME);
    let centre = mean(points);
    // A point at the centre has no weight in the slope, and rounding must not give it a sign.
    let centred =
        || points.iter().map(|point| point - centre).map(|x| if x.abs() < SAME / 4.0 { 0.0 } else { x });
    let mut polynomials = vec![vec![1.0; points.len()], centred().collect()];
    while polynomials.len() < sorted.len().min(2 + BEND_CHANCES.len()) {
        let last = &polynomials[polynomials.len() - 1];
        let mut next: Vec<f64> = last.iter().zip(centred()).map(|(value, x)| value * x).collect();
        for earlier in &polynomials {
            let share = dot(&next, earlier) / dot(earlier, earlier);
            next.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= share * earlier);
        }
        polynomials.push(next);
    }
    polynomials.into_iter().take(sorted.len()).skip(1).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
