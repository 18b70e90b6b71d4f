//! The baselines of Appendix D, which group the features by their products and never see a label.
//!
//! Their loss is the share of features in the wrong cluster, under the best matching of groups to clusters.

mod covariance;
mod matching;
mod products;
mod spectral;
#[cfg(test)]
mod tests;

use latentsweep_common::{Cell, Trial};

pub(crate) use self::covariance::Covariance;
use self::products::Products;
pub(crate) use self::spectral::Spectral;
use crate::check::Score;
use crate::checkpoint::{CheckpointError, Saved};
use crate::data::{Batch, Source};
use crate::footprint::Footprint;
use crate::kernels::{Cpu, Row, TILE};
use crate::online::{Learner, Step};
use crate::stream::Purpose;
use crate::training::KnownAnswer;

/// What a check holds for each feature, and for each feature and cluster, under either method.
const GROUPING_BYTES: [usize; 2] = [64, 32];

/// A way to group the features.
pub(crate) trait Method: Send {
    const KNOWN_ANSWERS: &[KnownAnswer];

    fn new(trial: &Trial) -> Self;

    /// A group for each feature, from the `products` of that many `samples`. Groups are numbered from 0.
    fn groups(&self, products: &Products, samples: u64) -> Vec<usize>;
}

pub(crate) struct Clustering<M> {
    cpu: Cpu,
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
}

impl<M: Method> Learner for Clustering<M> {
    const KNOWN_ANSWERS: &[KnownAnswer] = M::KNOWN_ANSWERS;

    fn footprint(cell: &Cell) -> Footprint {
        let Cell { d, batch, latents, .. } = *cell;
        let products = (d.div_ceil(TILE) * d + batch) * size_of::<Row>();
        let samples = Source::batch_bytes(cell, batch) + batch * d * size_of::<f32>();
        let grouping = d * (GROUPING_BYTES[0] + GROUPING_BYTES[1] * latents);
        Footprint::new(products + samples + grouping, d * (d - 1) / 2 + 1)
    }

    fn new(cpu: Cpu, trial: &Trial, source: &Source, saved: Option<Saved>) -> Result<Self, CheckpointError> {
        let cell = &trial.cell;
        let runs = cell.feature_runs().into_iter();
        let mut clustering = Self {
            cpu,
            method: M::new(trial),
            batch: source.empty_batch(cell.batch),
            matrix: vec![0.0; cell.batch * cell.d],
            products: Products::new(cpu, cell.d, cell.batch),
            samples: 0,
            clusters: runs.flat_map(|run| run.features.map(move |_| run.cluster)).collect(),
            misplaced_share: 1.0,
        };
        if let Some(mut saved) = saved {
            clustering.samples = saved.steps * cell.batch as u64;
            clustering.misplaced_share = saved.take_float()?;
            clustering.products.fill(saved.floats(cell.d * (cell.d - 1) / 2)?);
        }
        Ok(clustering)
    }

    fn step(&mut self, source: &Source, steps: u64) -> Step {
        source.draw(self.cpu, Purpose::Training, steps, &mut self.batch);
        source.dense(&self.batch, &mut self.matrix);
        self.products.add(&self.matrix);
        self.samples += self.batch.labels.len() as u64;
        Step::Done { loss: self.misplaced_share.into() }
    }

    fn score(&mut self, _: &Source, _: u64) -> Score {
        let groups = self.method.groups(&self.products, self.samples);
        let misplaced = matching::misplaced(&groups, &self.clusters);
        self.misplaced_share = misplaced as f32 / groups.len() as f32;
        Score { errors: misplaced as f64, cases: groups.len(), is_last: true }
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        put(self.misplaced_share);
        self.products.pairs().for_each(|(_, _, sum)| put(sum));
    }
}
