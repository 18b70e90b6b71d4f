//! The signal-to-noise ratio v_sum / Tr Σ: the share of the genes' variance that latent factors explain.
//!
//! In the clustered model, Σ has rank N and trace v_sum but for the noise on its diagonal. So the estimate
//! fits a matrix of low rank to the entries off the diagonal, and reads the signal from the diagonal of the fit.

use super::genes::Genes;
use super::spectrum::{ITERATIONS, Spectrum, multiply, orthonormal};
use super::vector::{add_scaled, dot};

/// With fewer genes, a factor's signal cannot be told from their noise.
const GENES_PER_FACTOR: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snr {
    pub genes: usize,
    pub factors: usize,
    /// Uses no labels.
    pub latent: f64,
    /// The share of the variance that lies between the classes.
    pub between_classes: f64,
}

impl Snr {
    pub(super) fn estimate(table: &Genes, labels: &[u16], spectrum: &Spectrum) -> Self {
        let (genes, examples) = (spectrum.rows.len(), labels.len());
        let squares = &table.squares[..genes];
        let total: f64 = squares.iter().sum();
        // Fitting so many terms explains some variance by chance, which is taken off as in an adjusted R².
        let pooled = |shares: Vec<f64>, terms: usize| {
            if total == 0.0 || examples <= terms + 1 {
                return 0.0;
            }
            let explained =
                shares.iter().zip(squares).map(|(share, squares)| share * squares).sum::<f64>() / total;
            (1.0 - (1.0 - explained) * (examples - 1) as f64 / (examples - 1 - terms) as f64).clamp(0.0, 1.0)
        };

        let varying = squares.iter().filter(|&&squares| squares > 0.0).count();
        // Marchenko and Pastur's bound on the eigenvalues of independent genes.
        let edge = 1.0 + (varying as f64 / examples as f64).sqrt();
        let above = spectrum.values.iter().take_while(|&&value| f64::from(value) > edge * edge).count();
        let factors = above.min(varying / GENES_PER_FACTOR);

        let sizes = class_sums(labels, labels.iter().map(|_| 1.0));
        let classes = sizes.iter().filter(|&&size| size > 0.0).count();
        let between = |column: &Vec<f32>| {
            let sums = class_sums(labels, column.iter().copied());
            sums.iter().zip(&sizes).map(|(sum, size)| sum * sum / size.max(1.0)).sum()
        };
        Self {
            genes,
            factors,
            latent: pooled(communalities(spectrum, factors), factors),
            between_classes: pooled(table.columns[..genes].iter().map(between).collect(), classes - 1),
        }
    }
}

/// The share of each gene's variance that the factors explain, by iterated principal axes.
fn communalities(spectrum: &Spectrum, factors: usize) -> Vec<f64> {
    let rows = spectrum.rows;
    let mut basis = spectrum.vectors[..factors].to_vec();
    let mut shares: Vec<f32> = (0..rows.len()).map(|gene| rows[gene][gene]).collect();
    for _ in 0..ITERATIONS {
        // The product with the correlation matrix whose diagonal is the present shares.
        let mut images = multiply(rows, &basis);
        for (image, vector) in images.iter_mut().zip(&basis) {
            for (gene, entry) in image.iter_mut().enumerate() {
                *entry -= (rows[gene][gene] - shares[gene]) * vector[gene];
            }
        }
        shares.fill(0.0);
        for (image, vector) in images.iter_mut().zip(&basis) {
            let value = dot(image, vector);
            for (share, entry) in shares.iter_mut().zip(vector) {
                *share = (*share + value.max(0.0) * entry * entry).min(1.0);
            }
            // That matrix has eigenvalues down to -1, which without a shift could outgrow a weak factor's.
            add_scaled(image, 1.0, vector);
        }
        basis = orthonormal(images);
    }
    shares.into_iter().map(f64::from).collect()
}

fn class_sums(labels: &[u16], values: impl Iterator<Item = f32>) -> Vec<f64> {
    let mut sums = vec![0.0; labels.iter().max().map_or(0, |&last| usize::from(last) + 1)];
    for (&label, value) in labels.iter().zip(values) {
        sums[usize::from(label)] += f64::from(value);
    }
    sums
}
