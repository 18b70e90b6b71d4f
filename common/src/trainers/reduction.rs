//! Which cells have a reduced simulation, and its coordinates. `docs/internals/reduced.md` has the method.

use super::support::Support;
use crate::cell::Cell;
use crate::cell::choices::{Model, Simulation};
use crate::cell::profile::Profile;

/// The most features that are ever held one by one.
pub(super) const MAX_DIRECT_FEATURES: usize = 1_000_000;

/// The cells whose noise is normal and whose learner commutes with rotations.
const REDUCIBLE: Support = Support::new(
    &[Model::Gaussian, Model::Spiked],
    &["d", "delta", "v_sum", "mean", "variance", "sizes", "informative", "latents", "target", "normalise"],
)
.with(&["trainer", "simulation", "width", "depth", "init", "activation", "frozen", "batch", "loss", "metric"])
.with(&["lr", "input_lr", "momentum", "weight_decay", "tau", "gamma1", "gamma2", "bias_range", "first_batch"])
.with(&["threshold", "test_size", "resolution", "max_samples"]);

/// Every parameter that decides whether a cell is reduced, and its coordinates.
pub(super) const REDUCTION_KEYS: &[&str] = &[
    "simulation",
    "model",
    "d",
    "mean",
    "variance",
    "informative",
    "latents",
    "latent_law",
    "reassign",
    "width",
    "depth",
    "batch",
    "first_batch",
    "optimizer",
    "momentum",
    "fixed_samples",
];

/// The samples in a slice of a first batch, and those of it that calibration looks at again.
const SLICE: usize = 64;
const SURVEYED: usize = 1024;

/// The coordinates of a reduced simulation, in order. They decide its bits, so they are frozen.
///
/// First comes the mean direction of each cluster, then any that never move, then those into which the weights are
/// packed, and last those that batches open until the next packing.
#[derive(Clone, Copy, Debug)]
pub struct Coordinates {
    /// The first coordinate that is packed.
    pub packed_from: usize,
    /// The vectors that are packed, each of which takes one coordinate.
    pub rank: usize,
    /// The samples of a batch, each of which opens one coordinate.
    pub batch: usize,
    /// The batches from one packing to the next.
    pub cycle: usize,
    /// The first batches, which keep their coordinates because they are looked at again.
    pub kept_batches: usize,
}

impl Coordinates {
    pub fn count(self) -> usize {
        self.packed_from + self.rank + self.cycle * self.batch
    }

    /// How many coordinates are in use when the batch with this `index` is drawn.
    pub fn used_before(self, index: u64) -> usize {
        match index.checked_sub(self.kept_batches as u64) {
            None => self.packed_from - (self.kept_batches - index as usize) * self.batch,
            Some(later) => self.packed_from + self.rank + (later % self.cycle as u64) as usize * self.batch,
        }
    }

    /// Whether that batch opens the last of them.
    pub fn are_full_after(self, index: u64) -> bool {
        self.used_before(index) + self.batch == self.count()
    }
}

impl Cell {
    pub fn is_reduced(&self) -> bool {
        self.simulation == Simulation::Reduced
    }

    /// The inputs of its network: the features, or the coordinates that stand for them.
    pub fn inputs(&self) -> usize {
        if self.is_reduced() { self.coordinates().count() } else { self.d }
    }

    /// The coordinates that it has, or would have, in a reduced simulation.
    pub fn coordinates(&self) -> Coordinates {
        let (rank, batch, kept_batches, unmoved) = match self.trainer.first_step {
            // The first step adds to the starting weights, and no later step moves them.
            Some(samples) => (self.width, SLICE, samples(self).min(SURVEYED).div_ceil(SLICE), self.width),
            // A velocity turns with its weights.
            None => (self.width * if self.momentum == 0.0 { 1 } else { 2 }, self.batch, 0, 0),
        };
        let packed_from = self.latents + unmoved + kept_batches * batch;
        Coordinates { packed_from, rank, batch, cycle: rank.max(16).div_ceil(batch), kept_batches }
    }

    /// Whether `simulation = "auto"` chooses the reduced simulation. The answer enters keys, so the rule is frozen.
    pub(super) fn is_best_reduced(&self) -> bool {
        let gains = self.d >= 8 * (self.width + self.batch) || !self.fits_with(self.d);
        gains && self.trainer.takes("simulation") && self.needed_to_reduce().is_none()
    }

    /// What a reduced simulation needs and the cell lacks.
    pub(super) fn needed_to_reduce(&self) -> Option<String> {
        let count = self.coordinates().count();
        match REDUCIBLE.unknown(self) {
            Some("model") => Some("the `model` `gaussian` or `spiked`".to_owned()),
            Some(key) => Some(format!("the default `{key}`")),
            None if !self.has_one_variance() => Some("one `variance` for all features".to_owned()),
            None if matches!(self.mean, Profile::Spread(_)) && self.d > MAX_DIRECT_FEATURES => {
                Some("a `mean` that is not a `spread`".to_owned())
            }
            None if !self.fits_with(count) => Some("a smaller `width` or `batch`".to_owned()),
            None => (self.d < count + 2).then(|| format!("a `d` of at least {}", count + 2)),
        }
    }

    /// Whether a network with so many `inputs` keeps the limits on size.
    fn fits_with(&self, inputs: usize) -> bool {
        let weights = (inputs + (self.depth - 1) * self.width).saturating_mul(self.width);
        inputs <= MAX_DIRECT_FEATURES && weights <= 1 << 28 && inputs * self.batch <= 1 << 26
    }
}
