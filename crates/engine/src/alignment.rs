//! How far a first layer has turned toward the clusters.

use latentsweep_common::{Cell, FeatureRun};

/// For each cluster, the vector of its features' means, which is 0 elsewhere. The vectors are orthogonal,
/// and given the latent bits, the mean of x lies in their span.
pub struct Directions {
    d: usize,
    /// Of the network, in which the runs lie.
    inputs: usize,
    runs: Vec<FeatureRun>,
    /// The squared length of each, the paper's v_i.
    pub(crate) signals: Vec<f64>,
}

impl Directions {
    /// Among the inputs of the cell's network. In a reduced simulation they are the first coordinates.
    pub fn new(cell: &Cell) -> Self {
        let features = Self::of_features(cell);
        if !cell.is_reduced() {
            return features;
        }
        let runs = features.signals.iter().enumerate().map(|(cluster, signal)| FeatureRun {
            features: cluster..cluster + 1,
            cluster,
            mean: signal.sqrt(),
            variance: 0.0,
        });
        Self { inputs: cell.inputs(), runs: runs.collect(), ..features }
    }

    pub(crate) fn of_features(cell: &Cell) -> Self {
        let (mut runs, mut signals) = (cell.feature_runs(), vec![0.0; cell.latents]);
        for run in &mut runs {
            // A latent that is a projection has its direction even where there is no spike.
            if cell.model.is_projected {
                run.mean = 1.0;
            }
            signals[run.cluster] += run.features.len() as f64 * run.mean * run.mean;
        }
        Self { d: cell.d, inputs: cell.d, runs, signals }
    }

    /// The inner product of each, at length 1, with the unit vector whose entries are all alike.
    pub(crate) fn overlaps_with_constant(&self) -> Vec<f64> {
        let mut overlaps = vec![0.0; self.signals.len()];
        for run in self.runs.iter().filter(|run| run.mean != 0.0) {
            overlaps[run.cluster] +=
                run.features.len() as f64 * run.mean / (self.signals[run.cluster] * self.d as f64).sqrt();
        }
        overlaps
    }

    /// The alignment that weights with no preferred direction have on average.
    pub fn chance(&self) -> f64 {
        self.signals.iter().filter(|&&signal| signal > 0.0).count() as f64 / self.d as f64
    }

    /// The share of the sum of squares of `weights`, units by inputs, that lies in the span.
    /// It is NaN if they are all 0, or not all finite.
    pub fn alignment(&self, weights: &[f32]) -> f64 {
        let within: f64 = weights.chunks_exact(self.inputs).map(|unit| self.squared_projection(unit)).sum();
        within / weights.iter().map(|&weight| f64::from(weight) * f64::from(weight)).sum::<f64>()
    }

    fn squared_projection(&self, unit: &[f32]) -> f64 {
        let mut products = vec![0.0; self.signals.len()];
        for run in &self.runs {
            let sum: f64 = unit[run.features.clone()].iter().copied().map(f64::from).sum();
            products[run.cluster] += run.mean * sum;
        }
        let clusters = products.iter().zip(&self.signals).filter(|&(_, &signal)| signal > 0.0);
        clusters.fold(0.0, |sum, (product, signal)| sum + product * product / signal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directions(delta: f64) -> Directions {
        Directions::new(&Cell { d: 4, latents: 2, delta, ..Cell::default() })
    }

    #[test]
    fn it_is_the_share_of_the_weights_that_is_constant_within_each_cluster() {
        let directions = directions(0.25);
        assert_eq!(directions.alignment(&[2.0, 2.0, -1.0, -1.0]), 1.0);
        assert_eq!(directions.alignment(&[1.0, -1.0, 3.0, -3.0]), 0.0);
        assert_eq!(directions.alignment(&[1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0]), 4.0 / 6.0);
        assert_eq!(directions.chance(), 0.5);
        assert!(directions.alignment(&[0.0; 4]).is_nan());
    }

    #[test]
    fn nothing_aligns_with_clusters_that_carry_no_signal() {
        assert_eq!((directions(0.5).alignment(&[1.0; 4]), directions(0.5).chance()), (0.0, 0.0));
    }
}
