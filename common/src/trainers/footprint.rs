//! How much memory a trial of a built-in trainer takes, and how large its checkpoint is.
//!
//! The sizes are those of the engine's buffers. Its tests hold each bound to the allocator's count.

use crate::cell::Cell;
use crate::cell::activation::Activation;
use crate::cell::choices::{Optimizer, Trainer};
use crate::cell::latent_law::LatentLaw;
use crate::cell::profile::{Profile, Sizes};

/// The units of a tile, and the samples of a slice.
const SIDE: usize = 64;
/// The bytes of a float, of one for each unit of a tile, and of a sample's output before its lanes are summed.
const FLOAT: usize = 4;
const ROW: usize = SIDE * FLOAT;
const OUTPUT: usize = 16 * FLOAT;
/// The most points on a curve.
const POINTS: usize = 2700;
/// The most that is kept of a test set. The rest is drawn again when a check needs it.
const MAX_KEPT_TEST_BYTES: usize = 48 << 20;

/// Close upper bounds, in bytes. They place work, and never affect a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// All that a running trial holds, with one checkpoint of it. The dataset that it is given is not included.
    pub memory: u64,
    pub checkpoint: u64,
}

impl Footprint {
    /// That of a trial of `cell`. It is zero for the user's own program.
    pub fn of(cell: &Cell) -> Self {
        match cell.trainer {
            Trainer::Sgd => sgd(cell),
            Trainer::Layerwise => layerwise(cell),
            Trainer::Spectral | Trainer::Covariance => baseline(cell),
            Trainer::Adam => classifier(cell),
            Trainer::Command => Self::default(),
        }
    }

    /// That of a learner that holds so many `bytes` besides its curve, and saves so many `floats`.
    fn new(bytes: usize, floats: usize) -> Self {
        let (header, curve, small_allocations) = (80, 16 * POINTS, 4096);
        let checkpoint = header + FLOAT * (POINTS + floats);
        Self {
            memory: (bytes + curve + small_allocations + checkpoint) as u64,
            checkpoint: checkpoint as u64,
        }
    }
}

impl Cell {
    /// A close upper bound on the blocks of up to 64 inputs. Each cluster may end in a short one.
    pub fn most_blocks(&self) -> usize {
        let always = self.inputs().saturating_sub(self.latents) / SIDE + self.latents;
        let if_equal = self.latents * self.inputs().div_ceil(self.latents).div_ceil(SIDE);
        if self.sizes == Sizes::Equal { always.min(if_equal) } else { always }
    }

    /// The slices of 64 test samples that a trial keeps, once it has drawn them.
    pub fn kept_test_slices(&self) -> usize {
        self.test_size.div_ceil(SIDE).min(MAX_KEPT_TEST_BYTES / batch(self, SIDE.min(self.test_size)))
    }
}

fn sgd(cell: &Cell) -> Footprint {
    let samples = cell.step_samples();
    let moments = if cell.optimizer == Optimizer::Sgd { usize::from(cell.momentum != 0.0) } else { 2 };
    // A reduced simulation keeps each parameter's rounding error.
    let moments = moments + usize::from(cell.is_reduced());
    let stepping = if cell.takes_fused_step() {
        let tables = if cell.steps_from_tables() { samples.div_ceil(4) * 1600 + 8 * ROW } else { 0 };
        2 * batch(cell, samples)
            + hidden(cell, samples)
            + samples * (ROW + FLOAT)
            + tables
            + carry(cell, samples)
    } else {
        batch(cell, samples) + fixed_set(cell) + pass(cell, samples) + moments * network(cell) + packer(cell)
    };
    let bytes = sampler(cell) + network(cell) + stepping + test_set(cell);
    Footprint::new(bytes, (1 + moments) * parameters(cell))
}

fn layerwise(cell: &Cell) -> Footprint {
    let stepping = |samples| batch(cell, samples) + hidden(cell, samples) + samples * FLOAT;
    let first_step = network(cell) + stepping(SIDE) + 8 * cell.width + packer(cell);
    // The first step is over before there is anything to put in a checkpoint.
    let first_step = first_step.saturating_sub(FLOAT * (POINTS + parameters(cell)));
    let bytes = sampler(cell) + network(cell) + stepping(cell.batch) + test_set(cell) + first_step;
    Footprint::new(bytes, parameters(cell) + 1)
}

fn baseline(cell: &Cell) -> Footprint {
    let Cell { d, batch: samples, latents, .. } = *cell;
    let products = (d.div_ceil(SIDE) * d + samples) * ROW;
    let grouping = d * (64 + 32 * latents);
    let bytes = sampler(cell) + batch(cell, samples) + samples * d * FLOAT + products + grouping;
    Footprint::new(bytes, d * (d - 1) / 2 + 1)
}

fn classifier(cell: &Cell) -> Footprint {
    let Some(dataset) = cell.dataset.as_ref().map(|dataset| dataset.id) else { return Footprint::new(0, 0) };
    let (d, used) = (cell.d, cell.train_cells() + (dataset.cells - dataset.train_cells) as usize);
    let samples = cell.batch.min(used);
    // The examples are lists of their values that are not zero, or else a table.
    let (lists, table) = ((dataset.bytes as usize).min(used * d * 8), used * d * FLOAT);
    let ranking = if dataset.is_standardized() { 48 * dataset.genes as usize } else { 0 };
    let beside_table = d.div_ceil(SIDE) * samples * ROW + d * 16 + ranking;
    let table = if table <= lists || dataset.is_standardized() { table + beside_table } else { 0 };
    let examples = table.max(lists + used * 16) + used * 14 + samples * 16;
    let splitting = dataset.cells as usize * 56;
    // Each parameter has two moments, and each class a count of hits.
    let bytes = examples.max(splitting) + 3 * network(cell) + pass(cell, samples);
    Footprint::new(bytes, 3 * parameters(cell) + 2 * (cell.outputs() + 2))
}

fn tiles(cell: &Cell) -> usize {
    cell.width.div_ceil(SIDE)
}

fn parameters_per_unit(cell: &Cell) -> usize {
    cell.inputs() + 1 + (cell.depth - 1) * (cell.width + 1) + cell.outputs()
}

/// The parameters of the hidden units of a cell's network, which each sample meets.
pub(super) fn network_weights(cell: &Cell) -> f64 {
    parameters_per_unit(cell) as f64 * cell.width as f64
}

fn parameters(cell: &Cell) -> usize {
    parameters_per_unit(cell) * cell.width + cell.outputs()
}

fn network(cell: &Cell) -> usize {
    (parameters_per_unit(cell) * tiles(cell) + cell.outputs().div_ceil(SIDE)) * ROW
}

/// The room for a batch's way through one hidden layer.
fn hidden(cell: &Cell, samples: usize) -> usize {
    samples * (tiles(cell) * ROW + OUTPUT)
}

/// The room for a batch's way through a network of any depth.
fn pass(cell: &Cell, samples: usize) -> usize {
    let copies = if cell.activation == Activation::Relu { 1 } else { 2 };
    let rows = (copies * cell.depth * tiles(cell) + 1) * samples + cell.outputs().max(2 * SIDE);
    rows * ROW + cell.outputs() * samples * FLOAT
}

/// The blocks, each feature's moments, and the truth table.
fn sampler(cell: &Cell) -> usize {
    let moments = match (cell.is_reduced(), &cell.mean) {
        (true, Profile::Spread(_)) => 80 * cell.d,
        (true, _) => 0,
        (false, _) => cell.d * if cell.has_flip_masks() { 12 } else { 20 },
    };
    let labels = if cell.law() == LatentLaw::Sign {
        8 << cell.latents
    } else {
        28 * cell.target.terms(cell.latents).map_or(0, |terms| terms.len()) + 4096
    };
    40 * cell.most_blocks() + moments + labels
}

/// The vectors of a reduced simulation in double precision, before and after they are packed.
fn packer(cell: &Cell) -> usize {
    let coordinates = cell.coordinates();
    let lanes = coordinates.rank.next_multiple_of(32);
    if cell.is_reduced() { 8 * lanes * (coordinates.count() + lanes + 1) } else { 0 }
}

/// What an update carries from one block of flips to the next.
fn carry(cell: &Cell, samples: usize) -> usize {
    let rows = samples.div_ceil(SIDE) + if cell.law() == LatentLaw::Sign { 0 } else { samples };
    if cell.has_flip_masks() { rows * ROW } else { 0 }
}

fn batch(cell: &Cell, samples: usize) -> usize {
    let features = if cell.has_flip_masks() {
        let (blocks, groups) = (cell.most_blocks(), samples.div_ceil(SIDE));
        16 * (blocks * samples + groups * cell.d) + 536 * blocks + carry(cell, samples)
    } else {
        (samples * cell.inputs()).next_multiple_of(SIDE) * FLOAT
    };
    features + 8 * samples + (samples * cell.latents).next_multiple_of(SIDE) * FLOAT + 256
}

/// The samples in their compact form, their order, and the short batch that may end an epoch.
fn fixed_set(cell: &Cell) -> usize {
    let count = cell.fixed_samples.unwrap_or(0) as usize;
    let features = if cell.has_flip_masks() { 3 * cell.most_blocks() } else { cell.d };
    let short = count % cell.step_samples();
    count * FLOAT * (features + cell.latents + 3) + if short > 0 { batch(cell, short) } else { 0 }
}

fn test_set(cell: &Cell) -> usize {
    let samples = cell.test_size.min(SIDE);
    let slices = cell.test_size.div_ceil(SIDE).min(cell.kept_test_slices() + 1);
    slices * batch(cell, samples) + if cell.depth == 1 { hidden(cell, samples) } else { pass(cell, samples) }
}
