//! The fixed test set, and a network's errors on it.

use std::sync::Arc;

use latentsweep_common::Cell;

use crate::data::{Batch, SLICE_SAMPLES, Sampler};
use crate::kernels::Cpu;
use crate::learner::Score;
use crate::network::{Hidden, Network, Pass};
use crate::objective::Objective;
use crate::stream::Purpose;

pub(crate) struct TestSet {
    size: usize,
    objective: Objective,
    /// Each with the index of the slice that it holds. The last serves every slice for which there is no other.
    slices: Vec<(Option<u64>, Batch)>,
    room: Room,
    errors: [f64; SLICE_SAMPLES],
}

enum Room {
    OneLayer(Hidden),
    Layers(Pass),
}

impl TestSet {
    pub(crate) fn new(cpu: Cpu, cell: &Cell, sampler: &Arc<Sampler>, network: &Network) -> Self {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        let slices = cell.test_size.div_ceil(SLICE_SAMPLES).min(cell.kept_test_slices() + 1);
        let room = match cell.depth {
            1 => Room::OneLayer(Hidden::new(cpu, network, samples)),
            _ => Room::Layers(Pass::new(cpu, network, samples)),
        };
        Self {
            size: cell.test_size,
            objective: Objective::of(cell),
            slices: (0..slices).map(|_| (None, sampler.empty_batch(samples))).collect(),
            room,
            errors: [0.0; SLICE_SAMPLES],
        }
    }

    /// The errors of `network` on the slice with this `index`.
    pub(crate) fn score(&mut self, network: &Network, index: u64) -> Score<'_> {
        let place = (index as usize).min(self.slices.len() - 1);
        let (held, batch) = &mut self.slices[place];
        if held.replace(index) != Some(index) {
            batch.draw(Purpose::Test, index);
        }
        let mut record = |outputs: &mut dyn Iterator<Item = f32>, labels: &[f64]| {
            for ((error, output), &label) in self.errors.iter_mut().zip(outputs).zip(labels) {
                *error = self.objective.measure(output, label);
            }
        };
        match &mut self.room {
            Room::OneLayer(hidden) => {
                hidden.project(network, batch);
                record(&mut hidden.predictions(network), &batch.labels);
            }
            Room::Layers(pass) => record(&mut pass.forward(network, batch).iter().copied(), &batch.labels),
        }
        let remaining = self.size - index as usize * SLICE_SAMPLES;
        Score {
            errors: &self.errors[..remaining.min(SLICE_SAMPLES)],
            cases: self.size,
            is_last: remaining <= SLICE_SAMPLES,
        }
    }
}
