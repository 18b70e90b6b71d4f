//! The slope of a line of cells, and which forms of growth its shape rules out.
//!
//! Against log x, a power law is straight in log samples, and logarithmic growth is straight in samples.
//! Against x itself, exponential growth is straight in log samples.

use super::contrast::{Answer, Contrast, Reason, Term, gaps_decide};
use super::costs::{Costs, Evidence};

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

/// The exponent and the verdicts, from each cell's log x and costs.
pub(super) fn growth(points: &[(f64, &Costs)], evidence: Evidence) -> (Answer, Rejected) {
    let logs: Vec<f64> = points.iter().map(|&(log, _)| log).collect();
    let polynomials = orthogonal_polynomials(&logs);
    let [slope, bends @ ..] = &polynomials[..] else {
        return (Answer::Withheld(Reason::TooFewValues), Rejected::default());
    };
    let terms = |polynomial: &[f64]| terms(polynomial, points);
    let exponent = Answer::of(&terms(slope), evidence);
    let slopes = exponent.limits().map(|[low, high]| low > 0.0 || high < 0.0);
    if bends.is_empty() || !matches!(exponent, Answer::Within { .. }) {
        return (exponent, Rejected { constant: slopes, ..Rejected::default() });
    }
    let is_bent = |scale: fn(f64) -> f64| {
        let mut tests = bends.iter().zip(BEND_CHANCES);
        tests.any(|(bend, chance)| {
            Contrast::new(&terms(bend), evidence.seeds, scale).differs_from_zero(chance)
        })
    };
    // A constant is a case of both other forms, so neither falls while it stands.
    let power = is_bent(libm::log);
    let constant = power || slopes == Some(true);
    // A logarithm bends down on log-log axes. One noisy cell can hide an upward bend in the samples themselves.
    let curvature = Contrast::new(&terms(&bends[0]), evidence.seeds, libm::log);
    let bends_up = curvature.mean > 0.0 && curvature.differs_from_zero(BEND_CHANCES[0]);
    let logarithmic = constant && (bends_up || is_bent(|samples| samples));
    let [constant, logarithmic, power] = [constant, logarithmic, power].map(Some);
    (exponent, Rejected { constant, logarithmic, power, ..Rejected::default() })
}

/// Whether the gaps between a program's reports decide the exponent.
pub(super) fn is_blurred(points: &[(f64, &Costs)], evidence: Evidence) -> bool {
    let polynomials = orthogonal_polynomials(&points.iter().map(|&(log, _)| log).collect::<Vec<_>>());
    polynomials.first().is_some_and(|slope| gaps_decide(&terms(slope, points), evidence))
}

/// The weights that give the coefficient of one of the orthogonal polynomials.
fn terms<'a>(polynomial: &[f64], points: &[(f64, &'a Costs)]) -> Vec<Term<'a>> {
    let squares = dot(polynomial, polynomial);
    polynomial.iter().zip(points).map(|(value, &(_, costs))| (value / squares, costs)).collect()
}

/// The factor on the samples for each unit of x, and whether the data reject one such factor for all of them.
pub(super) fn exponential(points: &[(f64, &Costs)], evidence: Evidence) -> (Answer, Option<bool>) {
    // The samples are a power of e^x.
    let (rate, rejected) = growth(points, evidence);
    (rate.exp(), rejected.power)
}

/// The values at `points` of the polynomials of degree 1 to 3, as far as the distinct points allow.
fn orthogonal_polynomials(points: &[f64]) -> Vec<Vec<f64>> {
    let mut sorted = points.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup_by(|later, earlier| *later - *earlier < SAME);
    let centre = points.iter().sum::<f64>() / points.len() as f64;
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
