//! Spectral clustering: place each feature by the leading eigenvectors, and group the features by direction.
//!
//! Every sum has a fixed order, and the work is a fixed number of rounds.

use latentsweep_common::Trial;
use rand::Rng;

use super::{Method, Products};
use crate::learner::{Answer, KnownAnswer};
use crate::stream::{Purpose, stream, symmetric_uniform};

const POWER_ROUNDS: usize = 32;
const CENTRE_ROUNDS: usize = 10;

pub(crate) struct Spectral {
    seed: u64,
    clusters: usize,
}

type Vector = Vec<f64>;

impl Method for Spectral {
    const KNOWN_ANSWERS: &[KnownAnswer] =
        &[("model=gaussian d=70 delta=0.35 threshold=0.2", Answer::Reached(27, 0.18571428571428572))];

    fn new(trial: &Trial) -> Self {
        Self { seed: trial.seed, clusters: trial.cell.latents }
    }

    fn groups(&self, products: &Products, _: u64) -> Vec<usize> {
        let basis = self.leading_subspace(products);
        let points: Vec<Vector> = (0..products.d()).map(|j| basis.iter().map(|v| v[j]).collect()).collect();
        // This is k-means on lines through the origin, since a feature's mean may have either sign.
        let mut centres = first_centres(&points);
        for _ in 0..CENTRE_ROUNDS {
            let mut sums = vec![vec![0.0; self.clusters]; self.clusters];
            for point in &points {
                let group = nearest(&centres, point);
                add_multiple(&mut sums[group], dot(&centres[group], point), point);
            }
            centres = sums.into_iter().map(normalised).collect();
        }
        points.iter().map(|point| nearest(&centres, point)).collect()
    }
}

impl Spectral {
    /// An orthonormal basis, by subspace iteration from a random one. The groups do not depend on its rotation.
    pub(super) fn leading_subspace(&self, products: &Products) -> Vec<Vector> {
        let mut stream = stream(self.seed, Purpose::InitialWeights, 0);
        let d = products.d();
        let random: Vec<_> = (0..self.clusters * d).map(|_| symmetric_uniform(stream.next_u32())).collect();
        (0..POWER_ROUNDS).fold(orthonormal(&random, d), |basis, _| {
            let floats: Vec<_> = basis.iter().flatten().map(|&value| value as f32).collect();
            orthonormal(&products.multiply(&floats), d)
        })
    }
}

/// Modified Gram-Schmidt, on `vectors` of `length` that lie one after another.
fn orthonormal(vectors: &[f32], length: usize) -> Vec<Vector> {
    let mut basis: Vec<Vector> = Vec::new();
    for vector in vectors.chunks_exact(length) {
        let mut rest: Vector = vector.iter().map(|&value| value.into()).collect();
        basis.iter().for_each(|unit| project_out(&mut rest, unit));
        basis.push(normalised(rest));
    }
    basis
}

/// The direction of the longest point, then of the longest once that direction is taken out, and so on.
fn first_centres(points: &[Vector]) -> Vec<Vector> {
    let mut rests = points.to_vec();
    let mut next = || {
        let longest = index_of_largest(rests.iter().map(|rest| dot(rest, rest)));
        let centre = normalised(rests[longest].clone());
        rests.iter_mut().for_each(|rest| project_out(rest, &centre));
        centre
    };
    points[0].iter().map(|_| next()).collect()
}

fn nearest(centres: &[Vector], point: &[f64]) -> usize {
    index_of_largest(centres.iter().map(|centre| dot(centre, point).abs()))
}

/// The first of equals. A NaN, whose sign depends on the CPU, is never the largest.
fn index_of_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best }).0
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_multiple(sum: &mut [f64], factor: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
}

fn project_out(vector: &mut [f64], unit: &[f64]) {
    add_multiple(vector, -dot(vector, unit), unit);
}

/// A zero vector stays zero.
fn normalised(mut vector: Vector) -> Vector {
    let length = dot(&vector, &vector).sqrt();
    if length > 0.0 {
        vector.iter_mut().for_each(|value| *value /= length);
    }
    vector
}
