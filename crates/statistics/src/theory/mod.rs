//! What theory says of a cell before any training.

mod bayes;
mod bounds;
mod fourier;
mod margin;
mod posterior;
mod signal;
mod smoothing;
mod unreachable;

use latentsweep_common::{Cell, LatentLaw, Trial};

pub use self::bayes::BayesLosses;
pub use self::bounds::{Bound, Scale};
pub use self::signal::Signal;
pub use self::smoothing::Smoothing;
pub(crate) use self::unreachable::is_plainly_unreachable;
pub use self::unreachable::threshold_warning;

/// The paper's quantities, assumptions and bounds for one cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub signal: Signal,
    /// What the paper assumes of all its data, and the cell lacks.
    pub departures: Vec<&'static str>,
    /// 1 - ρ_i for each latent bit: the least squared error in guessing it from the features. Empty with no formula.
    pub bit_errors: Vec<f64>,
    /// `None` for a trainer that predicts no label, and for data with no formula.
    pub bayes_loss: Option<f64>,
    /// The target's non-zero coefficients, largest first. Empty unless the latents are signs.
    pub fourier: Vec<Term>,
    pub target_variance: f64,
    /// NaN unless the latents are signs.
    pub majority_margin: f64,
    /// `None` unless the activation is a polynomial.
    pub smoothing: Option<Smoothing>,
    pub assumption_1: bool,
    pub assumption_2: bool,
    pub assumption_3: bool,
    pub bounds: Vec<Bound>,
}

/// A product of latent bits, which are numbered from 1, and its Fourier coefficient.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub bits: Vec<usize>,
    pub coefficient: f64,
}

impl Explanation {
    /// The seed matters only to a random activation.
    pub fn of(trial: &Trial) -> Self {
        let cell = &trial.cell;
        let (signal, labels) = (Signal::of(cell), cell.labels());
        let real_target = cell.real_target();
        let fourier = if real_target.is_none() { terms(&labels) } else { Vec::new() };
        let varying = fourier.iter().filter(|term| !term.bits.is_empty());
        let majority_margin = if real_target.is_none() { margin::majority_margin(&labels) } else { f64::NAN };
        let variance = signal.mu + signal.per_feature;
        let smoothing =
            trial.polynomial().map(|polynomial| Smoothing::of(&polynomial, variance, cell.latents));
        let mut losses = BayesLosses::default();
        let bit_errors =
            if bayes::has_bit_errors(cell) { losses.bit_errors(cell).to_vec() } else { Vec::new() };
        let mut facts = Self {
            departures: departures(cell),
            bit_errors,
            bayes_loss: losses.of(cell),
            target_variance: match real_target {
                Some(target) => target.variance(cell),
                None => varying.fold(0.0, |sum, term| sum + term.coefficient * term.coefficient),
            },
            assumption_1: signal.weakest_share > 0.0,
            assumption_2: smoothing.as_ref().is_some_and(|it| it.degree >= labels.len() && it.least > 0.0),
            assumption_3: majority_margin > 0.0,
            bounds: Vec::new(),
            signal,
            fourier,
            majority_margin,
            smoothing,
        };
        facts.bounds = bounds::bounds(cell, &facts);
        facts
    }
}

fn departures(cell: &Cell) -> Vec<&'static str> {
    bounds::unmet([
        (cell.law() == LatentLaw::Sign, "latents of ±1"),
        (cell.reassign == 0.0, "features that stay in their clusters"),
        (!cell.model.is_projected, "features that are a latent times noise"),
    ])
}

fn terms(labels: &[f64]) -> Vec<Term> {
    let tolerance = fourier::rounding_error(labels);
    let bits =
        |set: usize| (1..=labels.len().ilog2() as usize).filter(|bit| set >> (bit - 1) & 1 == 1).collect();
    let mut terms: Vec<_> = (fourier::coefficients(labels).into_iter().enumerate())
        .filter(|(_, coefficient)| coefficient.abs() > tolerance)
        .map(|(set, coefficient)| Term { bits: bits(set), coefficient })
        .collect();
    terms.sort_by(|a, b| {
        b.coefficient.abs().total_cmp(&a.coefficient.abs()).then(a.bits.len().cmp(&b.bits.len()))
    });
    terms
}
