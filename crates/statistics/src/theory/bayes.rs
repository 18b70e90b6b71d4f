//! The Bayes loss, Σ_T f̂(T)² (1 - Π_{i∈T} ρ_i), of one cell after another.

use std::collections::HashMap;

use latentsweep_common::{Cell, Model, Support, Target};

use super::fourier::coefficients;
use super::posterior::{Evidence, NODES};

/// The cells whose threshold is for the squared error on a function of independent bits, each seen through its own
/// cluster. How a learner goes about it does not matter.
const KNOWN: Support = Support::new(
    &[Model::Bsc, Model::Gaussian, Model::Uniform, Model::Rademacher],
    &["d", "delta", "v_sum", "mean", "variance", "sizes", "informative", "latents", "target", "normalise"],
)
.with(&["trainer", "width", "depth", "init", "activation", "frozen", "batch", "fixed_samples"])
.with(&[
    "optimizer",
    "lr",
    "momentum",
    "weight_decay",
    "tau",
    "gamma1",
    "gamma2",
    "bias_range",
    "first_batch",
])
.with(&["threshold", "test_size", "resolution", "max_samples", "simulation", "input_lr"]);

/// Whether the formula knows how the features of `cell` reveal its latents, whatever is learned from them.
pub(super) fn has_bit_errors(cell: &Cell) -> bool {
    KNOWN.with(&["loss", "metric"]).covers(cell)
}

/// Those in which the features determine the latents.
const EXACT: Support = KNOWN.for_models(&[Model::Spiked]);

pub(super) fn has_bayes_loss(cell: &Cell) -> bool {
    cell.trainer.takes("target") && (KNOWN.covers(cell) || EXACT.covers(cell))
}

const MAX_SPECTRA_BYTES: usize = 32 << 20;
const BYTES_PER_ENTRY: usize = 64;

/// Remembers what neighbouring cells share. No result depends on what it remembers.
#[derive(Default)]
pub struct BayesLosses {
    /// The last cell's [`features_alone`], and its bit errors.
    features: Option<(Cell, Vec<f64>)>,
    /// The last target with those features, whether it was normalised, and its loss.
    last: Option<(Target, bool, f64)>,
    /// The weight of each kind of set, for each target and way to class its bits.
    spectra: HashMap<String, Vec<f64>>,
    spectra_bytes: usize,
    work: usize,
}

impl BayesLosses {
    /// `None` unless the threshold is for the squared error in predicting a label, on data that the formula knows.
    pub fn of(&mut self, cell: &Cell) -> Option<f64> {
        if !has_bayes_loss(cell) {
            return None;
        }
        if EXACT.covers(cell) {
            return Some(0.0);
        }
        let errors = self.bit_errors(cell).to_vec();
        let loss = match &self.last {
            Some((target, normalise, loss)) if (target, *normalise) == (&cell.target, cell.normalise) => {
                *loss
            }
            _ if errors.iter().all(|&error| error == 0.0) => 0.0,
            _ => self.weigh(cell, &errors),
        };
        self.last = Some((cell.target.clone(), cell.normalise, loss));
        Some(loss)
    }

    /// Roughly how many terms it has evaluated so far.
    pub(super) fn work(&self) -> usize {
        self.work
    }

    /// 1 - ρ_i for each latent bit.
    pub(super) fn bit_errors(&mut self, cell: &Cell) -> &[f64] {
        let features = features_alone(cell);
        let known = self.features.take().filter(|(known, _)| *known == features);
        let entry = known.unwrap_or_else(|| {
            self.last = None;
            (features, self.integrate(cell))
        });
        &self.features.insert(entry).1
    }

    fn integrate(&mut self, cell: &Cell) -> Vec<f64> {
        let mut clusters = vec![Evidence::default(); cell.latents];
        for run in cell.feature_runs() {
            clusters[run.cluster].add(cell.model, &run);
            self.work += 1;
        }
        let mut errors = Vec::with_capacity(clusters.len());
        for (bit, cluster) in clusters.iter().enumerate() {
            let twin = clusters[..bit].iter().position(|earlier| earlier == cluster);
            self.work += if twin.is_some() { 0 } else { NODES * cluster.factors() };
            errors.push(twin.map_or_else(|| cluster.bit_error(), |twin| errors[twin]));
        }
        errors
    }

    /// Sums over kinds of set, and not over all 2^N sets: only the number of bits from each class counts.
    fn weigh(&mut self, cell: &Cell, errors: &[f64]) -> f64 {
        let mut set_errors = vec![0.0];
        let mut strides = vec![0; errors.len()];
        for (first, &error) in errors.iter().enumerate() {
            if strides[first] != 0 {
                continue;
            }
            let stride = set_errors.len();
            for bit in (first..errors.len()).filter(|&bit| errors[bit] == error) {
                strides[bit] = stride;
                let start = set_errors.len() - stride;
                set_errors.extend_from_within(start..);
                // 1 - (1 - a)(1 - b), in a form that keeps the digits of small errors.
                set_errors[start + stride..].iter_mut().for_each(|so_far| *so_far += (1.0 - *so_far) * error);
            }
        }
        self.work += set_errors.len();
        let key = format!("{:?} {} {strides:?}", cell.target, cell.normalise);
        if self.spectra_bytes > MAX_SPECTRA_BYTES {
            (self.spectra, self.spectra_bytes) = Default::default();
        }
        let weights = self.spectra.entry(key).or_insert_with_key(|key| {
            self.work += cell.latents << cell.latents;
            self.spectra_bytes += BYTES_PER_ENTRY + key.len() + size_of_val(&*set_errors);
            weights_by_kind(&coefficients(&cell.labels()), &strides)
        });
        weights.iter().zip(set_errors).map(|(weight, error)| weight * error).sum()
    }
}

/// Σ f̂(T)² over the sets of each kind. A set's kind is the sum of its bits' strides.
fn weights_by_kind(coefficients: &[f64], strides: &[usize]) -> Vec<f64> {
    let mut kinds = vec![0];
    for stride in strides {
        let half = kinds.len();
        kinds.extend_from_within(..);
        kinds[half..].iter_mut().for_each(|kind| *kind += stride);
    }
    let mut weights = vec![0.0; strides.iter().sum::<usize>() + 1];
    for (kind, coefficient) in kinds.into_iter().zip(coefficients) {
        weights[kind] += coefficient * coefficient;
    }
    weights
}

/// The cell without what is known not to affect its features. A parameter missing here only costs time.
fn features_alone(cell: &Cell) -> Cell {
    macro_rules! without {
        ($($name:ident),+) => {{
            let blank = Cell::default();
            Cell { $($name: blank.$name,)+ ..cell.clone() }
        }};
    }
    without! {
        target, normalise, trainer, width, init, activation, lr, tau, gamma1, gamma2, bias_range, first_batch,
        batch, threshold, test_size, resolution, max_samples, depth, optimizer, momentum, weight_decay,
        frozen, fixed_samples, simulation, input_lr
    }
}
