//! An explanation for people, as lines of tab-separated cells.

use latentsweep_common::{Cell, listed, with_separators};
use latentsweep_statistics::{Bound, Explanation, Term, four_digits};

const MAX_TERMS: usize = 16;

pub(super) fn lines(cell: &Cell, facts: &Explanation) -> Vec<String> {
    if !facts.departures.is_empty() {
        let assumed = listed(facts.departures.iter().map(|&it| it.to_owned()).collect(), "and");
        let outside = format!("The paper assumes {assumed}, so none of its bounds applies.");
        return [clusters(facts), summary(cell, facts), vec![outside]].join(&String::new());
    }
    let legend = "The paper's bounds, with each unstated constant as 1: compare them between cells, not with a run.\n\
                  N is latents, ε is threshold, and Δ is the majority margin.";
    let sections = [
        clusters(facts),
        summary(cell, facts),
        terms(&facts.fourier),
        assumptions(cell, facts),
        vec![legend.into()],
    ];
    sections.into_iter().chain(facts.bounds.iter().map(bound)).collect::<Vec<_>>().join(&String::new())
}

fn clusters(facts: &Explanation) -> Vec<String> {
    let rows = (0..facts.signal.sizes.len()).map(|bit| {
        let (size, v) = (with_separators(facts.signal.sizes[bit] as u64), four_digits(facts.signal.v[bit]));
        format!(
            "s{}\t{size}\t{v}\t{}",
            bit + 1,
            facts.bit_errors.get(bit).map_or("-".into(), |&error| four_digits(error))
        )
    });
    ["bit\tfeatures\tv_i\tleast squared error".into()].into_iter().chain(rows).collect()
}

fn summary(cell: &Cell, facts: &Explanation) -> Vec<String> {
    let mut lines = vec![
        format!("v_sum\t{}", four_digits(facts.signal.v_sum)),
        format!("SNR\t{}", four_digits(facts.signal.snr)),
        format!("target variance\t{}", four_digits(facts.target_variance)),
    ];
    lines.extend(facts.bayes_loss.map(|loss| {
        if !cell.has_threshold() {
            return format!("Bayes loss\t{}", four_digits(loss));
        }
        let verdict = if loss < cell.threshold { "leaves room for" } else { "no budget will reach" };
        format!("Bayes loss\t{}: {verdict} the threshold of {}", four_digits(loss), cell.threshold)
    }));
    lines
}

fn terms(terms: &[Term]) -> Vec<String> {
    let mut lines = vec!["term\tFourier coefficient".to_owned()];
    lines.extend(terms.iter().take(MAX_TERMS).map(|Term { bits, coefficient }| {
        let factors: Vec<_> = bits.iter().map(|bit| format!("s{bit}")).collect();
        format!(
            "{}\t{}",
            if bits.is_empty() { "1".into() } else { factors.join("*") },
            four_digits(*coefficient)
        )
    }));
    if terms.len() > MAX_TERMS {
        let rest = with_separators((terms.len() - MAX_TERMS) as u64);
        lines.push(format!("and {rest} more, none larger; --format json lists them all"));
    }
    lines
}

fn assumptions(cell: &Cell, facts: &Explanation) -> Vec<String> {
    let [share, per_feature] = [facts.signal.weakest_share, facts.signal.per_feature].map(four_digits);
    let activation = match &facts.smoothing {
        None => "the activation is not a polynomial".to_owned(),
        Some(smoothing) => format!(
            "degree {} where {} is needed, least smoothed derivative {}",
            smoothing.degree,
            1 << cell.latents,
            four_digits(smoothing.least)
        ),
    };
    [
        ("1, identifiability", facts.assumption_1, format!("v_min/v_sum = {share}, v_sum/d = {per_feature}")),
        ("2, activation", facts.assumption_2, activation),
        ("3, majority margin", facts.assumption_3, format!("Δ = {}", four_digits(facts.majority_margin))),
    ]
    .map(|(name, holds, why)| format!("Assumption {name}\t{}\t{why}", if holds { "holds" } else { "fails" }))
    .into()
}

fn bound(bound: &Bound) -> Vec<String> {
    let heading = match &bound.unmet[..] {
        [] => format!("{} applies", bound.title),
        unmet => format!("{} does not apply: it needs {}", bound.title, unmet.join("; ")),
    };
    let scales = (bound.scales.iter())
        .map(|scale| format!("  {}\t{}\t{}", scale.name, four_digits(scale.value), scale.formula));
    [heading].into_iter().chain(scales).collect()
}
