//! The paper's guarantees for one cell, with every unstated constant taken as 1.

use latentsweep_common::{Activation, Cell, FeatureRun, Init, Model, Trainer};

use super::Explanation;

/// One of the paper's results.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub key: &'static str,
    pub title: &'static str,
    /// What it needs and the cell lacks.
    pub unmet: Vec<&'static str>,
    /// Empty where the formulas mean nothing for the cell's data.
    pub scales: Vec<Scale>,
}

/// A quantity in a bound.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    pub name: &'static str,
    pub formula: &'static str,
    pub value: f64,
}

const HOMOGENEOUS: &str = "model=bsc with equal clusters and one delta";

pub(super) fn bounds(cell: &Cell, facts: &Explanation) -> Vec<Bound> {
    let mut bounds = [theorem_1, theorem_2, covariance, spectral].map(|bound| bound(cell, facts));
    for (index, bound) in bounds.iter_mut().enumerate() {
        if !facts.departures.is_empty() {
            (bound.unmet, bound.scales) = (facts.departures.clone(), Vec::new());
        } else if index > 0 && cell.uniform_delta().is_none() {
            // All but Theorem 1 are stated for one noise level.
            bound.scales.clear();
        }
        // With no threshold, the quantities that divide by it have no value.
        bound.scales.retain(|scale| cell.has_threshold() || scale.value.is_finite());
    }
    bounds.into()
}

fn theorem_1(cell: &Cell, facts: &Explanation) -> Bound {
    let (log_d, inputs) = (log_d(cell), inputs(cell));
    let batch = cell.latents as f64 * log_d * log_d / facts.signal.per_feature;
    // The theorem bounds the absolute error, whose square is what `threshold` compares with.
    let steps = inputs * inputs / cell.threshold;
    Bound {
        key: "theorem_1",
        title: "Theorem 1",
        unmet: unmet([
            (facts.assumption_1, "Assumption 1"),
            (facts.assumption_2, "Assumption 2"),
            ((facts.target_variance - 1.0).abs() < 1e-9, "a target of variance 1"),
            (is_layerwise(cell, Init::Gaussian), "trainer=layerwise init=gaussian"),
        ]),
        scales: scales([
            ("width", "2^N", inputs),
            ("batch", "N·ln²d·d/v_sum", batch),
            ("steps", "4^N/ε", steps),
            ("samples", "batch·(1 + steps)", batch * (1.0 + steps)),
        ]),
    }
}

fn theorem_2(cell: &Cell, facts: &Explanation) -> Bound {
    let (log_d, inputs, margin) = (log_d(cell), inputs(cell), facts.majority_margin);
    let boundary = libm::pow(log_d, 4.0);
    let batch = log_d * log_d / facts.signal.per_feature;
    let steps = log_d * log_d * inputs / (cell.threshold * cell.threshold * libm::pow(margin, 4.0));
    let is_its_learner = is_layerwise(cell, Init::Constant) && cell.activation == Activation::Relu;
    Bound {
        key: "theorem_2",
        title: "Theorem 2",
        unmet: unmet([
            (is_homogeneous(cell), HOMOGENEOUS),
            (cell.uniform_delta().is_none_or(|delta| delta < 0.5), "delta below 0.5"),
            (cell.latents % 2 == 1, "an odd number of latent bits"),
            (facts.assumption_3, "Assumption 3"),
            (is_its_learner, "trainer=layerwise init=constant activation=relu"),
        ]),
        scales: scales([
            ("boundary", "ln⁴d, which v_sum must keep up with", boundary),
            ("width", "2^N·ln d/Δ", inputs * log_d / margin),
            ("batch", "ln²d/(1-2δ)²", batch),
            ("steps", "2^N·ln²d/(ε²Δ⁴)", steps),
            ("samples", "batch·(1 + steps)", batch * (1.0 + steps)),
        ]),
    }
}

fn covariance(cell: &Cell, facts: &Explanation) -> Bound {
    let samples = 16.0 * log_d(cell) / (facts.signal.per_feature * facts.signal.per_feature);
    Bound {
        key: "covariance",
        title: "Covariance thresholding",
        unmet: unmet_by_baseline(cell, facts, (cell.trainer == Trainer::Covariance, "trainer=covariance")),
        scales: scales([("samples", "16·ln d/(1-2δ)⁴", samples)]),
    }
}

fn spectral(cell: &Cell, facts: &Explanation) -> Bound {
    let spike = facts.signal.v_sum / cell.latents as f64;
    Bound {
        key: "spectral",
        title: "Spectral clustering",
        unmet: unmet_by_baseline(cell, facts, (cell.trainer == Trainer::Spectral, "trainer=spectral")),
        scales: scales([
            ("spike", "v_sum/N, which must be well above 1", spike),
            ("samples", "d", cell.d as f64),
        ]),
    }
}

fn unmet_by_baseline(cell: &Cell, facts: &Explanation, trainer: (bool, &'static str)) -> Vec<&'static str> {
    unmet([(is_homogeneous(cell), HOMOGENEOUS), (facts.assumption_1, "Assumption 1"), trainer])
}

/// At least ln 2, so that one feature does not make a bound 0.
fn log_d(cell: &Cell) -> f64 {
    libm::log(cell.d.max(2) as f64)
}

fn inputs(cell: &Cell) -> f64 {
    f64::from(1_u32 << cell.latents)
}

fn is_layerwise(cell: &Cell, init: Init) -> bool {
    cell.trainer == Trainer::Layerwise && cell.init == init
}

fn is_homogeneous(cell: &Cell) -> bool {
    let is_equal_share = |run: &FeatureRun| run.features.len() * cell.latents == cell.d;
    cell.model == Model::Bsc
        && cell.uniform_delta().is_some()
        && cell.feature_runs().iter().all(is_equal_share)
}

pub(super) fn unmet<const N: usize>(conditions: [(bool, &'static str); N]) -> Vec<&'static str> {
    conditions.into_iter().filter(|(holds, _)| !holds).map(|(_, need)| need).collect()
}

fn scales<const N: usize>(rows: [(&'static str, &'static str, f64); N]) -> Vec<Scale> {
    rows.into_iter().map(|(name, formula, value)| Scale { name, formula, value }).collect()
}
