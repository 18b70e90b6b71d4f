//! Assumption 2: a polynomial activation whose derivatives survive Gaussian smoothing.

/// What Assumption 2 asks about a polynomial activation σ.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothing {
    pub degree: usize,
    /// S⁽ᵏ⁾(0) = E[σ⁽ᵏ⁺¹⁾(G)] for k from 0 to the number of latent bits.
    pub derivatives: Vec<f64>,
    /// The least of their sizes: the assumption's c₀.
    pub least: f64,
}

impl Smoothing {
    /// `polynomial` has its lowest coefficient first, and `variance` is that of the normal G.
    pub(super) fn of(polynomial: &[f64], variance: f64, latents: usize) -> Self {
        let degree = polynomial.iter().rposition(|&coefficient| coefficient != 0.0).unwrap_or(0);
        let mut derivative = polynomial.to_vec();
        let next = |_| {
            derivative = derivative.iter().enumerate().skip(1).map(|(k, value)| k as f64 * value).collect();
            normal_mean(&derivative, variance)
        };
        let derivatives: Vec<_> = (0..=latents).map(next).collect();
        let least = derivatives.iter().fold(f64::INFINITY, |least, value| value.abs().min(least));
        Self { degree, derivatives, least }
    }
}

/// E[p(G)], from E[G^2k] = (2k-1)!! variance^k. Terms that cancel but for rounding give 0.
fn normal_mean(polynomial: &[f64], variance: f64) -> f64 {
    let (mut mean, mut size, mut moment) = (0.0, 0.0, 1.0);
    for (k, coefficient) in polynomial.iter().step_by(2).enumerate() {
        mean += coefficient * moment;
        size += coefficient.abs() * moment;
        moment *= (2 * k + 1) as f64 * variance;
    }
    if mean.abs() < 1e-13 * size { 0.0 } else { mean }
}
