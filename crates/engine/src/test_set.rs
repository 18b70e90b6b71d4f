//! The fixed test set, and a network's errors on it.

use latentsweep_common::Cell;

use crate::data::{Batch, SLICE_SAMPLES, Sampler};
use crate::kernels::units::PartialOutput;
use crate::kernels::{Cpu, Row};
use crate::learner::Score;
use crate::network::{Network, Pass};
use crate::objective::Objective;
use crate::stream::Purpose;

pub(crate) struct TestSet {
    cpu: Cpu,
    size: usize,
    objective: Objective,
    /// Each with the index of the slice that it holds. The last serves every slice for which there is no other.
    slices: Vec<(Option<u64>, Batch)>,
    room: Room,
    errors: [f64; SLICE_SAMPLES],
}

enum Room {
    /// One hidden layer is taken a tile at a time, in the order of the fused step's sums.
    Tile {
        preactivations: Vec<Row>,
        outputs: Vec<PartialOutput>,
    },
    Layers(Pass),
}

impl TestSet {
    pub(crate) fn new(cpu: Cpu, cell: &Cell, sampler: &Sampler, network: &Network) -> Self {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        let slices = cell.test_size.div_ceil(SLICE_SAMPLES).min(cell.kept_test_slices() + 1);
        let room = match cell.depth {
            1 => Room::Tile {
                preactivations: vec![Row::ZERO; samples],
                outputs: vec![PartialOutput::default(); samples],
            },
            _ => Room::Layers(Pass::new(cpu, network, samples)),
        };
        Self {
            cpu,
            size: cell.test_size,
            objective: Objective::of(cell),
            slices: (0..slices).map(|_| (None, sampler.empty_batch(samples))).collect(),
            room,
            errors: [0.0; SLICE_SAMPLES],
        }
    }

    /// The errors of `network` on the slice with this `index`.
    pub(crate) fn score(&mut self, sampler: &Sampler, network: &mut Network, index: u64) -> Score<'_> {
        let place = (index as usize).min(self.slices.len() - 1);
        let (held, batch) = &mut self.slices[place];
        if held.replace(index) != Some(index) {
            sampler.draw(self.cpu, Purpose::Test, index, batch);
        }
        let mut predictions = [0.0; SLICE_SAMPLES];
        match &mut self.room {
            Room::Tile { preactivations, outputs } => {
                outputs.fill(PartialOutput::default());
                for index in 0..network.tile_count() {
                    let mut tile = network.tile(index);
                    tile.forward(self.cpu, sampler.blocks(), batch, preactivations, |_, _| {});
                    tile.add_outputs(self.cpu, outputs, preactivations);
                }
                for (prediction, &output) in predictions.iter_mut().zip(&*outputs) {
                    *prediction = network.prediction(output);
                }
            }
            Room::Layers(pass) => {
                let outputs = pass.forward(network, &mut (sampler, &mut *batch));
                predictions[..outputs.len()].copy_from_slice(outputs);
            }
        }
        for ((error, output), &label) in self.errors.iter_mut().zip(predictions).zip(&batch.labels) {
            *error = self.objective.measure(output, label);
        }
        let remaining = self.size - index as usize * SLICE_SAMPLES;
        Score {
            errors: &self.errors[..remaining.min(SLICE_SAMPLES)],
            cases: self.size,
            is_last: remaining <= SLICE_SAMPLES,
        }
    }
}
