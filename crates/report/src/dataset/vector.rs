//! Arithmetic on vectors, in a fixed order. A library's would vary with the CPU, and t-SNE magnifies any difference.

const LANES: usize = 16;

pub(super) fn dot(one: &[f32], other: &[f32]) -> f32 {
    sum_of(one, other, |a, b| a * b)
}

pub(super) fn squared_distance(one: &[f32], other: &[f32]) -> f32 {
    sum_of(one, other, |a, b| (a - b) * (a - b))
}

pub(super) fn add_scaled(sum: &mut [f32], factor: f32, term: &[f32]) {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum += factor * term;
    }
}

/// Over the shorter of the two. Separate running sums let the compiler vectorise.
fn sum_of(one: &[f32], other: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let len = one.len().min(other.len());
    let ((one, one_rest), (other, other_rest)) =
        (one[..len].as_chunks::<LANES>(), other[..len].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (one, other) in one.iter().zip(other) {
        for lane in 0..LANES {
            sums[lane] += term(one[lane], other[lane]);
        }
    }
    sums.iter().sum::<f32>() + one_rest.iter().zip(other_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}
