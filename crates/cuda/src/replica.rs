//! A trial that is ready to join a card, and the order in which a card holds its parameters.

use std::ops::Range;

use latentsweep_common::{Cell, Trial};
use latentsweep_engine::{CheckpointError, Logbook};

use crate::job::SIDE;

/// A trial's state in the host's memory. It takes some milliseconds to make, which any thread may spend.
pub struct Replica {
    pub(crate) trial: Trial,
    pub(crate) logbook: Logbook,
    /// Whole tiles, the last padded with units whose parameters are zero, and then the output bias.
    pub(crate) network: Vec<f32>,
}

impl Replica {
    pub fn new(trial: &Trial) -> Self {
        Self::from_parts(trial, Logbook::new(trial))
    }

    /// Continues from a checkpoint of the same trial, which a CPU or any card may have made.
    pub fn restore(trial: &Trial, checkpoint: &[u8]) -> Result<Self, CheckpointError> {
        Ok(Self::from_parts(trial, Logbook::restore(trial, checkpoint)?))
    }

    fn from_parts(trial: &Trial, (logbook, parameters): (Logbook, Vec<f32>)) -> Self {
        let mut network = vec![0.0; padded_length(&trial.cell)];
        let mut rest = parameters.as_slice();
        for span in parameter_spans(&trial.cell) {
            let (values, later) = rest.split_at(span.len());
            network[span].copy_from_slice(values);
            rest = later;
        }
        Self { trial: trial.clone(), logbook, network }
    }
}

/// The floats in [`Replica::network`].
pub(crate) fn padded_length(cell: &Cell) -> usize {
    cell.width.next_multiple_of(SIDE) * (cell.d + 2) + 1
}

/// The parts of [`Replica::network`] that are not padding, in the order of a checkpoint.
pub(crate) fn parameter_spans(cell: &Cell) -> impl Iterator<Item = Range<usize>> {
    let output_bias = padded_length(cell) - 1;
    let rows = (0..output_bias / SIDE).map(|row| {
        let first_unit = row / (cell.d + 2) * SIDE;
        row * SIDE..row * SIDE + SIDE.min(cell.width - first_unit)
    });
    rows.chain(std::iter::once(output_bias..output_bias + 1))
}
