//! The label as a function of latents that are not signs.

use crate::cell::Cell;
use crate::cell::latent_law::LatentLaw;
use crate::cell::target::Target;
use crate::values::custom_target::Powers;

/// A target after any scaling.
#[derive(Clone, Debug, PartialEq)]
pub enum RealTarget {
    /// The powers and the coefficient of each term.
    Polynomial(Vec<(Powers, f64)>),
    /// This size, with the sign of the latents' sum, or + for a tie.
    Majority(f64),
}

impl Cell {
    /// `None` if its latents are signs, or if its target has no meaning for other values.
    pub fn real_target(&self) -> Option<RealTarget> {
        if self.law() == LatentLaw::Sign {
            return None;
        }
        let target = match self.target {
            Target::Majority => RealTarget::Majority(1.0),
            _ => RealTarget::Polynomial(self.target.terms(self.latents)?),
        };
        if !self.normalise {
            return Some(target);
        }
        // In units of the largest coefficient, so that the squares of tiny ones do not vanish.
        let unit = target.largest();
        let target = target.divided_by(unit);
        let deviation = libm::sqrt(target.variance(self));
        Some(if deviation > 0.0 { target.divided_by(deviation) } else { target })
    }

    pub(crate) fn has_constant_label(&self) -> bool {
        self.real_target().map_or(self.target.is_constant(), |target| target.variance(self) == 0.0)
    }
}

impl RealTarget {
    fn largest(&self) -> f64 {
        match self {
            Self::Polynomial(terms) => {
                terms.iter().fold(f64::MIN_POSITIVE, |most, term| term.1.abs().max(most))
            }
            Self::Majority(size) => *size,
        }
    }

    fn divided_by(self, divisor: f64) -> Self {
        match self {
            Self::Polynomial(terms) => {
                Self::Polynomial(terms.into_iter().map(|(powers, c)| (powers, c / divisor)).collect())
            }
            Self::Majority(size) => Self::Majority(size / divisor),
        }
    }

    /// From the moments of the latents of `cell`. Terms that cancel but for rounding give 0.
    pub fn variance(&self, cell: &Cell) -> f64 {
        let terms = match self {
            Self::Polynomial(terms) => terms,
            Self::Majority(size) => {
                let mean = chance_of_tie(cell);
                return size * size * (1.0 - mean * mean);
            }
        };
        let highest = terms.iter().flat_map(|(powers, _)| *powers).max().unwrap_or(0);
        let moments: Vec<_> = (0..=2 * highest).map(|power| cell.law().moment(power)).collect();
        let mean = |monomial: u128| {
            monomial.to_le_bytes().iter().map(|&power| moments[usize::from(power)]).product::<f64>()
        };
        let terms: Vec<_> =
            terms.iter().map(|&(powers, factor)| (u128::from_le_bytes(powers), factor)).collect();
        let (mut variance, mut size) = (0.0, 0.0);
        for &(one, factor) in &terms {
            // Two terms are uncorrelated unless the same latents have odd powers in both.
            for &(other, by) in terms.iter().filter(|(other, _)| (one ^ other) & (u128::MAX / 255) == 0) {
                let covariance = factor * by * (mean(one + other) - mean(one) * mean(other));
                (variance, size) = (variance + covariance, size + covariance.abs());
            }
        }
        if variance > 1e-13 * size { variance } else { 0.0 }
    }
}

/// The chance that the latents sum to 0.
fn chance_of_tie(cell: &Cell) -> f64 {
    let LatentLaw::Levels(levels) = cell.law() else { return 0.0 };
    let levels = levels as usize;
    // The chance of each sum of the levels' indices so far.
    let mut chances = vec![1.0];
    for _ in 0..cell.latents {
        let mut window = 0.0;
        let next = (0..chances.len() + levels - 1).map(|sum| {
            window +=
                chances.get(sum).unwrap_or(&0.0) - sum.checked_sub(levels).map_or(0.0, |left| chances[left]);
            window / levels as f64
        });
        chances = next.collect();
    }
    if chances.len() % 2 == 1 { chances[chances.len() / 2] } else { 0.0 }
}
