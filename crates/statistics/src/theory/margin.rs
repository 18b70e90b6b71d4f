//! Assumption 3: whether the first step from a constant start keeps different labels apart.

use super::fourier::{coefficients, rounding_error};

/// The least distance between two inputs with different labels, along the first step's direction.
/// It is infinite for a constant target.
pub(super) fn majority_margin(labels: &[f64]) -> f64 {
    let (direction, tolerance) = (direction(labels), rounding_error(labels));
    let project = |input: usize| -> f64 {
        direction
            .iter()
            .enumerate()
            .map(|(bit, &step)| if input >> bit & 1 == 0 { step } else { -step })
            .sum()
    };
    let mut points: Vec<_> =
        labels.iter().enumerate().map(|(input, &label)| (project(input), label)).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    // The nearest two points with different labels are neighbours.
    let gaps = points.windows(2).filter(|pair| (pair[1].1 - pair[0].1).abs() > tolerance);
    let margin = gaps.map(|pair| pair[1].0 - pair[0].0).fold(f64::INFINITY, f64::min);
    if margin > tolerance { margin } else { 0.0 }
}

/// Σ_T f̂(T) c_{T,i} for each bit i, which is twice Appendix C's α_i.
fn direction(labels: &[f64]) -> Vec<f64> {
    let latents = labels.len().ilog2();
    let vote = |input: usize| if 2 * input.count_ones() <= latents { 1.0 } else { -1.0 };
    // c_{T,i} is majority's coefficient of T with i toggled, and 1 where that leaves nothing.
    let mut weights = coefficients(&(0..labels.len()).map(vote).collect::<Vec<_>>());
    weights[0] = 1.0;
    let target = coefficients(labels);
    (0..latents)
        .map(|bit| target.iter().enumerate().map(|(set, value)| value * weights[set ^ (1 << bit)]).sum())
        .collect()
}
