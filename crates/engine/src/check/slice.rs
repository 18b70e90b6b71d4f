//! Room to put a slice of the test set through a network.

use latentsweep_common::{Activation, Cell};

use crate::data::{Batch, SLICE_SAMPLES, Source};
use crate::kernels::units::PartialOutput;
use crate::kernels::{Cpu, Row};
use crate::network::{Network, Pass, Shape};
use crate::objective::Objective;

pub(super) struct Slice {
    pub(super) cpu: Cpu,
    pub(super) batch: Batch,
    objective: Objective,
    room: Room,
    /// If set, scoring adds the squared outputs of a hidden layer of ReLUs to it.
    pub(super) hidden_squares: Option<f64>,
}

enum Room {
    /// One hidden layer is taken a tile at a time, in the order of the released sums.
    Tile {
        preactivations: Vec<Row>,
        outputs: Vec<PartialOutput>,
    },
    Layers(Pass),
}

impl Slice {
    pub(super) fn new(cpu: Cpu, cell: &Cell, source: &Source, network: &Network) -> Self {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        let room = match cell.depth {
            1 => Room::Tile {
                preactivations: vec![Row::ZERO; samples],
                outputs: vec![PartialOutput::default(); samples],
            },
            _ => Room::Layers(Pass::new(cpu, network, samples)),
        };
        Self {
            cpu,
            batch: source.empty_batch(samples),
            objective: Objective::of(cell),
            room,
            hidden_squares: None,
        }
    }

    /// What [`Self::new`] allocates.
    pub(super) fn bytes(cell: &Cell) -> usize {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        let room = match cell.depth {
            1 => samples * (size_of::<Row>() + size_of::<PartialOutput>()),
            _ => Pass::bytes(Shape::of(cell), cell.activation == Activation::Relu, samples),
        };
        Source::batch_bytes(cell, samples) + room
    }

    /// The metric of each sample. Each has the same bits whatever its neighbours in the slice are.
    pub(super) fn errors(&mut self, source: &Source, network: &mut Network) -> impl Iterator<Item = f64> {
        let Self { cpu, batch, objective, room, hidden_squares } = self;
        let mut predictions = [0.0; SLICE_SAMPLES];
        match room {
            Room::Tile { preactivations, outputs } => {
                outputs.fill(PartialOutput::default());
                for index in 0..network.tile_count() {
                    network.tile(index).forward(
                        *cpu,
                        source.blocks(),
                        batch,
                        preactivations,
                        outputs,
                        |_, _| {},
                    );
                    if let Some(sum) = hidden_squares {
                        *sum += relu_squares(preactivations);
                    }
                }
                for (prediction, &output) in predictions.iter_mut().zip(&*outputs) {
                    *prediction = network.prediction(output);
                }
            }
            Room::Layers(pass) => {
                let outputs = pass.forward(network, &mut (source, &mut *batch));
                predictions[..outputs.len()].copy_from_slice(outputs);
            }
        }
        predictions.into_iter().zip(&batch.labels).map(|(output, &label)| objective.measure(output, label))
    }
}

fn relu_squares(preactivations: &[Row]) -> f64 {
    let mut sums = Row::ZERO;
    for row in preactivations {
        sums.0.iter_mut().zip(row.0).for_each(|(sum, value)| *sum += value.max(0.0) * value.max(0.0));
    }
    sums.0.into_iter().map(f64::from).sum()
}
