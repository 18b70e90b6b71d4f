//! The leading eigenvectors of a correlation matrix, by orthogonal iteration.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::vector::{add_scaled, dot};

const MAX_COMPONENTS: usize = 50;
pub(super) const ITERATIONS: usize = 60;
/// A vector that keeps less than this share of its length lies, but for rounding, among the earlier ones.
const DEPENDENT: f32 = 1e-4;

pub(super) struct Spectrum<'a> {
    /// The matrix is the square at the start of these.
    pub(super) rows: &'a [Vec<f32>],
    /// Orthonormal, or zero beyond the matrix's rank.
    pub(super) vectors: Vec<Vec<f32>>,
    pub(super) values: Vec<f32>,
}

impl<'a> Spectrum<'a> {
    pub(super) fn leading(rows: &'a [Vec<f32>]) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut start = || rows.iter().map(|_| random.random::<f32>() - 0.5).collect();
        let mut vectors: Vec<Vec<f32>> = (0..rows.len().min(MAX_COMPONENTS)).map(|_| start()).collect();
        for _ in 0..ITERATIONS {
            vectors = orthonormal(multiply(rows, &vectors));
        }
        let values =
            multiply(rows, &vectors).iter().zip(&vectors).map(|(image, vector)| dot(image, vector)).collect();
        Self { rows, vectors, values }
    }
}

pub(super) fn multiply(rows: &[Vec<f32>], vectors: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let mut images = vec![Vec::with_capacity(rows.len()); vectors.len()];
    for row in rows {
        for (image, vector) in images.iter_mut().zip(vectors) {
            image.push(dot(row, vector));
        }
    }
    images
}

/// Modified Gram-Schmidt.
pub(super) fn orthonormal(vectors: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let mut done: Vec<Vec<f32>> = Vec::new();
    for mut vector in vectors {
        let before = dot(&vector, &vector).sqrt();
        for earlier in &done {
            let overlap = dot(&vector, earlier);
            add_scaled(&mut vector, -overlap, earlier);
        }
        let length = dot(&vector, &vector).sqrt();
        let scale = if length > DEPENDENT * before { 1.0 / length } else { 0.0 };
        done.push(vector.into_iter().map(|entry| entry * scale).collect());
    }
    done
}
