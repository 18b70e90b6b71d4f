//! The top genes of some examples, as a dense table.

use latentsweep_common::LabelledRows;

use super::vector::{add_scaled, dot};

/// This many columns stay in the cache while they are multiplied with each of the others.
const BLOCK: usize = 8;

pub(super) struct Genes {
    /// For each gene, its values with mean 0 and length 1; or zeros, if it never varies.
    pub(super) columns: Vec<Vec<f32>>,
    /// For each gene, the sum of its squared deviations before that scaling.
    pub(super) squares: Vec<f64>,
}

impl Genes {
    pub(super) fn standardised(data: &dyn LabelledRows, examples: &[usize], genes: usize) -> Self {
        let mut columns = vec![vec![0.0; examples.len()]; genes];
        for (index, &example) in examples.iter().enumerate() {
            let (ranks, values) = data.row(example);
            for (&rank, &value) in ranks.iter().zip(values).take_while(|&(&rank, _)| (rank as usize) < genes)
            {
                columns[rank as usize][index] = value;
            }
        }
        let squares = columns.iter_mut().map(|column| standardise(column)).collect();
        Self { columns, squares }
    }

    /// Pearson's, between all pairs.
    pub(super) fn correlations(&self) -> Vec<Vec<f32>> {
        let count = self.columns.len();
        let mut matrix = vec![vec![0.0; count]; count];
        for first in (0..count).step_by(BLOCK) {
            for (other, column) in self.columns.iter().enumerate().skip(first) {
                for (gene, one) in self.columns[..=other].iter().enumerate().skip(first).take(BLOCK) {
                    let correlation = dot(one, column).clamp(-1.0, 1.0);
                    (matrix[gene][other], matrix[other][gene]) = (correlation, correlation);
                }
            }
        }
        matrix
    }

    /// The coordinates along `axes` of the first examples.
    pub(super) fn project(self, axes: &[Vec<f32>], max_examples: usize) -> Vec<Vec<f32>> {
        let examples = self.columns[0].len().min(max_examples);
        let mut scores = vec![vec![0.0; examples]; axes.len()];
        for (gene, column) in self.columns.iter().enumerate() {
            for (score, axis) in scores.iter_mut().zip(axes) {
                add_scaled(score, axis[gene], column);
            }
        }
        (0..examples).map(|example| scores.iter().map(|score| score[example]).collect()).collect()
    }
}

/// Returns the sum of squared deviations. A table's gaps, which are NaN, become the mean.
fn standardise(column: &mut [f32]) -> f64 {
    let known = column.iter().filter(|value| !value.is_nan()).map(|&value| f64::from(value));
    let mean = known.clone().sum::<f64>() / known.clone().count().max(1) as f64;
    let squares: f64 = known.map(|value| value - mean).map(|gap| gap * gap).sum();
    let scale = if squares > 0.0 { 1.0 / squares.sqrt() } else { 0.0 };
    for value in column {
        *value = if value.is_nan() { 0.0 } else { ((f64::from(*value) - mean) * scale) as f32 };
    }
    squares
}
