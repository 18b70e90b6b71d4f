//! What decides a cell's speed.

use std::mem::{Discriminant, discriminant};

use latentsweep_common::{Activation, Cell, DatasetId, Model, Trainer};
use latentsweep_common::{Frozen, Optimizer};
use latentsweep_engine::TILE;

/// How far apart cells are that run different kernels. It is more than any sizes that matter put between them.
const OTHER_KERNEL: f32 = 8.0;

pub(super) struct Workload {
    trainer: Trainer,
    kernel: (Model, Discriminant<Activation>, [bool; 2]),
    /// The optimiser, the layers that it leaves alone, and whether there are several hidden ones.
    learner: (Optimizer, Frozen, bool),
    logs: [f32; 4],
}

impl Workload {
    pub(super) fn of(cell: &Cell) -> Self {
        // The sparse kernels visit only the flipped features, or the values that are not zero.
        let filled = match cell.trainer.takes("model") && cell.has_flip_masks() {
            true => cell.uniform_delta().map_or(0.5, |delta| delta.min(1.0 - delta)),
            false => density(cell),
        };
        let sizes =
            [cell.inputs() as f64, weights(cell) / cell.inputs() as f64, batch(cell) as f64, filled + 0.1];
        let kernel = (cell.model, discriminant(&cell.activation), [cell.is_reduced(), cell.has_flip_masks()]);
        let learner = (cell.optimizer, cell.frozen, cell.depth > 1);
        Self { trainer: cell.trainer, kernel, learner, logs: sizes.map(|size| size.ln() as f32) }
    }

    /// Infinite between trainers.
    pub(super) fn distance(&self, other: &Self) -> f32 {
        if self.trainer != other.trainer {
            return f32::INFINITY;
        }
        let sizes: f32 = self.logs.iter().zip(&other.logs).map(|(a, b)| (a - b).abs()).sum();
        if (self.kernel, self.learner) == (other.kernel, other.learner) {
            sizes
        } else {
            sizes + OTHER_KERNEL
        }
    }
}

/// The numbers that one sample meets, with the padding that the engine computes too.
pub(super) fn weights(cell: &Cell) -> f64 {
    Cell { width: cell.width.next_multiple_of(TILE), ..cell.clone() }.weights()
}

/// The samples in a full step.
pub(super) fn batch(cell: &Cell) -> usize {
    if cell.has_epochs() { cell.batch.min(cell.train_cells()) } else { cell.step_samples() }
}

/// The share of a dataset's values that are not zero, from its size at eight bytes for each.
pub(super) fn density(cell: &Cell) -> f64 {
    let share = |id: DatasetId| id.bytes as f64 / 8.0 / id.cells as f64 / id.genes as f64;
    cell.dataset.as_ref().map_or(1.0, |dataset| share(dataset.id).min(1.0))
}
