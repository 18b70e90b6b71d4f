//! Functions of the latent bits in the Fourier-Walsh basis.

/// The coefficient of Π_{i∈T} s_i for each set T, which is a bit mask, from a truth table.
pub(super) fn coefficients(labels: &[f64]) -> Vec<f64> {
    let mut table = labels.to_vec();
    for bit in 0..labels.len().ilog2() {
        for block in table.chunks_exact_mut(2 << bit) {
            let (plus, minus) = block.split_at_mut(1 << bit);
            for (plus, minus) in plus.iter_mut().zip(minus) {
                (*plus, *minus) = ((*plus + *minus) / 2.0, (*plus - *minus) / 2.0);
            }
        }
    }
    table
}

/// Differences among numbers computed from `labels` that are no larger than this are rounding error.
pub(super) fn rounding_error(labels: &[f64]) -> f64 {
    1e-13 * labels.iter().fold(0.0, |largest, label| label.abs().max(largest))
}
