//! Which cluster each feature is in, and the mean and variance of its noise.

use std::ops::Range;

use crate::cell::Cell;
use crate::cell::profile::{Profile, Sizes, whole};
use crate::values::value::Value;

/// Consecutive features of one cluster whose noise has the same mean and variance.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureRun {
    pub features: Range<usize>,
    pub cluster: usize,
    pub mean: f64,
    pub variance: f64,
}

impl Cell {
    /// Ascending maximal runs of alike features, which cover `0..d`.
    pub fn feature_runs(&self) -> Vec<FeatureRun> {
        let delta = self.noise_level().unwrap_or_default();
        let mut runs: Vec<FeatureRun> = Vec::new();
        for cluster in 0..self.latents {
            let [start, end] = [cluster, cluster + 1].map(|cluster| self.cluster_start(cluster));
            if self.model.is_projected {
                // These give the features the covariance that a product of a latent and noise would have.
                let mean = libm::sqrt(self.spike() / (end - start) as f64);
                runs.push(FeatureRun { features: start..end, cluster, mean, variance: 1.0 });
                continue;
            }
            let informative = self.informative.unwrap_or(end - start);
            let mut offset = 0;
            while start + offset < end {
                let (mean, variance, alike_until) = match self.mean.at(cluster, offset, informative) {
                    _ if offset >= informative => (0.0, 1.0, end - start),
                    Some(mean) => (mean, 1.0 - mean * mean, informative),
                    None => (1.0 - 2.0 * delta, 4.0 * delta * (1.0 - delta), informative),
                };
                let variance = self.variance.at(cluster, offset, end - start).unwrap_or(variance);
                let is_spread = [&self.mean, &self.variance].iter().any(|p| matches!(p, Profile::Spread(_)));
                let next = if is_spread { offset + 1 } else { alike_until };
                let features = start + offset..end.min(start + next);
                match runs.last_mut() {
                    Some(last) if (last.cluster, last.mean, last.variance) == (cluster, mean, variance) => {
                        last.features.end = features.end;
                    }
                    _ => runs.push(FeatureRun { features, cluster, mean, variance }),
                }
                offset = next;
            }
        }
        runs
    }

    /// θ, the share of the total signal that each latent of a spiked model has.
    pub fn spike(&self) -> f64 {
        let mean = 1.0 - 2.0 * self.noise_level().unwrap_or_default();
        self.d as f64 * mean * mean / self.latents as f64
    }

    /// Whether the noise of all features has one variance.
    pub(crate) fn has_one_variance(&self) -> bool {
        let is_same = |profile: &Profile| {
            let is_same = profile.numbers().windows(2).all(|pair| pair[0].abs() == pair[1].abs());
            is_same && !matches!(profile, Profile::Spread(_))
        };
        match self.variance {
            Profile::Auto => is_same(&self.mean) && self.informative_count() == self.d,
            _ => is_same(&self.variance),
        }
    }

    /// δ, if it alone gives every feature its mean 1 - 2δ and its variance 4δ(1 - δ).
    pub fn uniform_delta(&self) -> Option<f64> {
        self.noise_level().filter(|_| self.variance == Profile::Auto && self.informative_count() == self.d)
    }

    /// The δ of the informative features, as given or as `v_sum` implies. `None` if `mean` replaces it.
    pub(crate) fn noise_level(&self) -> Option<f64> {
        let implied = |v_sum: f64| {
            let delta = (1.0 - libm::sqrt(v_sum / self.informative_count() as f64)) / 2.0;
            // Without its rounding error, it is the δ that one would type, and shares that cell's key.
            libm::round(delta * 1e15) / 1e15
        };
        (self.mean == Profile::Auto).then(|| self.v_sum.map_or(self.delta, implied))
    }

    /// Roughly the samples that a learner needs here, if it needs `noiseless` on features without noise.
    pub(crate) fn samples_under_noise(&self, noiseless: f64) -> f64 {
        let flipped = [1.0 - 2.0 * self.noise_level().unwrap_or_default()];
        let means = if self.mean.numbers().is_empty() { &flipped } else { self.mean.numbers() };
        let mean_square = means.iter().map(|mean| mean * mean).sum::<f64>() / means.len() as f64;
        let signal = mean_square * (self.informative_count() as f64 / self.d as f64);
        (noiseless / signal).min(self.max_samples as f64)
    }

    pub(crate) fn informative_count(&self) -> usize {
        self.informative.map_or(self.d, |each| each * self.latents)
    }

    /// The smallest cluster's share of the features, rounded down. No cluster has fewer.
    pub(crate) fn smallest_share(&self) -> usize {
        let (smallest, total) = match &self.sizes {
            Sizes::Equal => (1, self.latents as u64),
            Sizes::PerCluster(sizes) => (whole(sizes).min().unwrap_or(1), whole(sizes).sum()),
        };
        (self.d as u128 * u128::from(smallest) / u128::from(total)) as usize
    }

    fn cluster_start(&self, cluster: usize) -> usize {
        let (before, total) = match &self.sizes {
            Sizes::Equal => (cluster as u64, self.latents as u64),
            Sizes::PerCluster(sizes) => (whole(sizes).take(cluster).sum(), whole(sizes).sum()),
        };
        (self.d as u128 * u128::from(before)).div_ceil(total.into()) as usize
    }

    pub(crate) fn delta_identity(&self) -> Option<String> {
        let delta = self.noise_level().filter(|&delta| delta != Self::default().delta)?;
        Some(Value::Real(delta).to_string())
    }

    pub(crate) fn informative_identity(&self) -> Option<String> {
        self.informative.filter(|_| self.informative_count() != self.d).map(|count| count.to_string())
    }
}
