//! An explanation for programs.

use latentsweep_common::Cell;
use latentsweep_statistics::{Bound, Explanation};
use serde_json::{Map, Value, json};

pub(super) fn object(cell: &Cell, facts: &Explanation) -> Value {
    let Explanation { signal, smoothing, .. } = facts;
    let fourier =
        facts.fourier.iter().map(|term| json!({ "bits": term.bits, "coefficient": term.coefficient }));
    let threshold = cell.has_threshold().then_some(cell.threshold);
    json!({
        "d": cell.d,
        "latents": cell.latents,
        "delta": cell.uniform_delta(),
        "sizes": signal.sizes,
        "v": signal.v,
        "v_sum": signal.v_sum,
        "mu": signal.mu,
        "snr": signal.snr,
        "bit_errors": facts.bit_errors,
        "bayes_loss": facts.bayes_loss,
        "threshold": threshold,
        "reachable": facts.bayes_loss.zip(threshold).map(|(loss, threshold)| loss < threshold),
        "target_variance": facts.target_variance,
        "majority_margin": real(facts.majority_margin),
        "assumption_1": {
            "holds": facts.assumption_1,
            "v_min_over_v_sum": signal.weakest_share,
            "v_sum_over_d": signal.per_feature,
        },
        "assumption_2": {
            "holds": facts.assumption_2,
            "degree": smoothing.as_ref().map(|smoothing| smoothing.degree),
            "degree_needed": 1 << cell.latents,
            "derivatives": smoothing.as_ref().map(|smoothing| &smoothing.derivatives),
        },
        "assumption_3": { "holds": facts.assumption_3 },
        "bounds": facts.bounds.iter().map(|bound| (bound.key.to_owned(), entries(bound))).collect::<Map<_, _>>(),
        "departures": facts.departures,
        "fourier": fourier.collect::<Vec<_>>(),
    })
}

fn entries(bound: &Bound) -> Value {
    let scales = (bound.scales.iter())
        .map(|scale| (scale.name, json!({ "formula": scale.formula, "value": real(scale.value) })));
    [("applies", json!(bound.unmet.is_empty())), ("unmet", json!(bound.unmet))]
        .into_iter()
        .chain(scales)
        .collect()
}

/// Infinity is spelt as in result rows.
fn real(value: f64) -> Value {
    if value == f64::INFINITY { json!("inf") } else { json!(value) }
}
