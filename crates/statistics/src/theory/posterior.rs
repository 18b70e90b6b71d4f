//! How well one cluster's features reveal its latent bit.
//!
//! The log-likelihood ratio L of the bit is a sum over the features, and the least squared error in
//! guessing the bit is E[e^(-L/2) sech(L/2)]. Writing sech as a Fourier integral turns that into
//! ∫ sech(πt) Π_j φ_j(t) dt, where φ_j(t) = E[e^(-L_j/2) cos(t L_j)] has a closed form in every model.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use latentsweep_common::{FeatureRun, Model};

/// The trapezoid rule with this step is off by about e^(-π/STEP), which is 1e-21.
const STEP: f64 = TAU / 96.0;
/// Past these, sech(πt) is below 1e-16.
pub(super) const NODES: usize = 184;
/// An error that is certainly below e^this, about 1e-20, is taken as zero.
const NEGLIGIBLE_LOG: f64 = -46.0;
/// Up to this |L_j|, the series below stands in for cos(t L_j), so that a million features cost one term.
const WEAK_RATIO: f64 = 0.1;
/// The coefficients of x², x⁴, … in -ln cos x.
const LOG_COSINE: [f64; 6] =
    [1.0 / 2.0, 1.0 / 12.0, 1.0 / 45.0, 17.0 / 2520.0, 31.0 / 14175.0, 691.0 / 935550.0];

/// Each node t ≥ 0 with its weight, which counts -t as well.
static QUADRATURE: LazyLock<[(f64, f64); NODES]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let t = index as f64 * STEP;
        (t, if index == 0 { STEP } else { 2.0 * STEP / libm::cosh(PI * t) })
    })
});

/// Π_j φ_j(t) for one cluster, as exp(log_overlap - Σ_k decay_k t^(2k+2)) Π cos(t ratio)^count.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Evidence {
    /// The log of the Bhattacharyya coefficient, which bounds the error from above.
    log_overlap: f64,
    decay: [f64; LOG_COSINE.len()],
    /// The |L_j| of strong binary features, each with how many have it.
    ratios: Vec<(f64, f64)>,
}

impl Evidence {
    pub(super) fn add(&mut self, model: Model, run: &FeatureRun) {
        let (count, mean) = (run.features.len() as f64, run.mean.abs());
        if mean == 0.0 || self.is_conclusive() {
            return;
        }
        match model {
            Model::Bsc => self.add_flips(count, mean),
            Model::Gaussian => {
                let deviations = mean / libm::sqrt(run.variance);
                let power = count * deviations * deviations;
                self.log_overlap -= power / 2.0;
                self.decay[0] += 2.0 * power;
            }
            // A value either fits one sign alone, or fits both equally well.
            Model::Uniform => self.add_erasures(count, (mean / libm::sqrt(3.0 * run.variance)).min(1.0)),
            // Only 0 can fit both signs. Features are `f32`, so that precision decides whether m - τ is 0.
            Model::Rademacher if mean as f32 == libm::sqrt(run.variance) as f32 => {
                self.add_erasures(count, 0.5)
            }
            Model::Rademacher => self.add_erasures(count, 1.0),
            _ => unreachable!("the Bayes loss opts in to the models above"),
        }
    }

    fn add_flips(&mut self, count: f64, mean: f64) {
        self.log_overlap += count * libm::log1p(-mean * mean) / 2.0;
        let ratio = 2.0 * libm::atanh(mean);
        if ratio > WEAK_RATIO {
            return self.ratios.push((ratio, count));
        }
        let mut power = count;
        for (decay, coefficient) in self.decay.iter_mut().zip(LOG_COSINE) {
            power *= ratio * ratio;
            *decay += coefficient * power;
        }
    }

    fn add_erasures(&mut self, count: f64, chance_to_reveal: f64) {
        self.log_overlap += count * libm::log1p(-chance_to_reveal);
    }

    fn is_conclusive(&self) -> bool {
        self.log_overlap < NEGLIGIBLE_LOG
    }

    /// The factors that [`Self::bit_error`] evaluates at each node.
    pub(super) fn factors(&self) -> usize {
        if self.is_conclusive() { 0 } else { 1 + self.ratios.len() }
    }

    /// E[(s - E[s | x])²]: 0 where the features reveal the bit s, and 1 where they say nothing.
    pub(super) fn bit_error(&self) -> f64 {
        if self.is_conclusive() {
            return 0.0;
        }
        let is_constant = self.ratios.is_empty() && self.decay[0] == 0.0;
        let integral = if is_constant {
            1.0
        } else {
            QUADRATURE.iter().map(|&(t, weight)| weight * self.shape(t)).sum()
        };
        (libm::exp(self.log_overlap) * integral).clamp(0.0, 1.0)
    }

    fn shape(&self, t: f64) -> f64 {
        let exponent = self.decay.iter().rev().fold(0.0, |sum, decay| (sum + decay) * t * t);
        let waves = self.ratios.iter().map(|&(ratio, count)| power(libm::cos(t * ratio), count as u32));
        libm::exp(-exponent) * waves.product::<f64>()
    }
}

/// By squaring: `powi` may round differently on another platform, and `libm::pow` is far slower.
fn power(mut base: f64, mut exponent: u32) -> f64 {
    let mut result = 1.0;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result *= base;
        }
        (base, exponent) = (base * base, exponent / 2);
    }
    result
}
