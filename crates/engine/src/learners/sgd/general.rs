//! Training at any depth, with any optimiser and loss: a pass forward, a pass back, and an update.

use std::sync::Arc;

use latentsweep_common::{Cell, Coordinates, Frozen};

use crate::data::{Batches, Sampler};
use crate::kernels::Cpu;
use crate::network::{Network, Optimizer, Packer, Pass, Rule};
use crate::objective::Objective;

pub(super) struct General {
    batches: Batches,
    pass: Pass,
    objective: Objective,
    frozen: Frozen,
    pub(super) optimizer: Optimizer,
    reduction: Option<(Coordinates, Packer)>,
}

impl General {
    pub(super) fn new(cpu: Cpu, cell: &Cell, sampler: &Arc<Sampler>, network: &Network) -> Self {
        Self {
            batches: Batches::new(cell, sampler),
            pass: Pass::new(cpu, network, cell.step_samples()),
            objective: Objective::of(cell),
            frozen: cell.frozen,
            optimizer: Optimizer::new(cpu, Rule::of(cell), network.shape),
            reduction: Packer::of(cpu, cell).map(|packer| (cell.coordinates(), packer)),
        }
    }

    /// Takes the step that follows the `steps` done, and gives the batch's metric before it. If that is not
    /// finite, nothing changes.
    pub(super) fn step(&mut self, network: &mut Network, steps: u64) -> f64 {
        let batch = self.batches.after(steps);
        let outputs = self.pass.forward(network, batch);
        let (samples, mut sum) = (outputs.len() as f64, 0.0);
        for (output, &label) in outputs.iter_mut().zip(&batch.labels) {
            sum += self.objective.measure(*output, label);
            *output = (self.objective.slope(*output, label) / samples) as f32;
        }
        if sum.is_finite() {
            self.pass.backward(network, batch, self.frozen, self.optimizer.step(steps + 1));
            if let Some((coordinates, packer)) = &mut self.reduction
                && let [velocities @ .., remainders] = &mut self.optimizer.moments[..]
                && coordinates.are_full_after(steps)
            {
                let velocities = velocities.first_mut().map(Vec::as_mut_slice);
                packer.pack(coordinates.packed_from, &mut network.rows, Some(remainders), velocities);
            }
        }
        sum / samples
    }
}
