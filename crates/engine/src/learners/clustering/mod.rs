//! The baselines of Appendix D, which group the features by their products and never see a label.
//!
//! Their loss is the share of features in the wrong cluster, under the best matching of groups to clusters.

mod covariance;
mod matching;
mod products;
mod spectral;
#[cfg(test)]
mod tests;

use latentsweep_common::Trial;

pub(crate) use self::covariance::Covariance;
use self::products::Products;
pub(crate) use self::spectral::Spectral;
use crate::checkpoint::{CheckpointError, Saved};
use crate::crew::Crew;
use crate::data::{Batch, Sampler};
use crate::kernels::Cpu;
use crate::learner::{KnownAnswer, Learner, Score, Step};
use crate::stream::Purpose;

/// A way to group the features.
pub(crate) trait Method: Send {
    const KNOWN_ANSWERS: &[KnownAnswer];

    fn new(trial: &Trial) -> Self;

    /// A group for each feature, from the `products` of that many `samples`. Groups are numbered from 0.
    fn groups(&self, products: &Products, samples: u64) -> Vec<usize>;
}

pub(crate) struct Clustering<M> {
    method: M,
    batch: Batch,
    /// The batch, as samples by features.
    matrix: Vec<f32>,
    products: Products,
    samples: u64,
    /// Each feature's true cluster, which only the score sees.
    clusters: Vec<usize>,
    /// At the last check, for the curve.
    misplaced_share: f32,
    misplaced: [f64; 1],
}

impl<M: Method> Clustering<M> {
    pub(super) fn new(cpu: Cpu, trial: &Trial, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let cell = &trial.cell;
        let runs = cell.feature_runs().into_iter();
        let mut clustering = Self {
            method: M::new(trial),
            batch: Sampler::new(cpu, trial).empty_batch(cell.batch),
            matrix: vec![0.0; cell.batch * cell.d],
            products: Products::new(cpu, cell.d, cell.batch),
            samples: 0,
            clusters: runs.flat_map(|run| run.features.map(move |_| run.cluster)).collect(),
            misplaced_share: 1.0,
            misplaced: [0.0],
        };
        if let Some(mut saved) = saved {
            clustering.samples = saved.steps * cell.batch as u64;
            clustering.misplaced_share = saved.take_float()?;
            clustering.products.fill(saved.floats(cell.d * (cell.d - 1) / 2)?);
        }
        Ok(clustering)
    }
}

impl<M: Method> Learner for Clustering<M> {
    fn step(&mut self, steps: u64, _: &dyn Crew) -> Step {
        self.batch.draw(Purpose::Training, steps);
        self.batch.write(&mut self.matrix);
        self.products.add(&self.matrix);
        self.samples += self.batch.labels.len() as u64;
        Step::Done { loss: self.misplaced_share.into() }
    }

    fn score(&mut self, _: u64) -> Score<'_> {
        let groups = self.method.groups(&self.products, self.samples);
        let misplaced = matching::misplaced(&groups, &self.clusters);
        self.misplaced_share = misplaced as f32 / groups.len() as f32;
        self.misplaced = [misplaced as f64];
        Score { errors: &self.misplaced, cases: groups.len(), is_last: true }
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        put(self.misplaced_share);
        self.products.pairs().for_each(|(_, _, sum)| put(sum));
    }
}
