//! Training at any depth, with any optimiser and loss: a pass forward, a pass back, and an update.

use latentsweep_common::{Coordinates, Frozen, Trial};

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
    pub(super) fn new(cpu: Cpu, trial: &Trial, sampler: &Sampler, network: &Network) -> Self {
        let cell = &trial.cell;
        Self {
            batches: Batches::new(cpu, trial, sampler),
            pass: Pass::new(cpu, network, cell.step_samples()),
            objective: Objective::of(cell),
            frozen: cell.frozen,
            optimizer: Optimizer::new(cpu, Rule::of(cell), network.shape()),
            reduction: Packer::of(cpu, cell).map(|packer| (cell.coordinates(), packer)),
        }
    }

    /// Takes the step that follows the `steps` done, and gives the batch's metric before it. If that is not
    /// finite, nothing changes.
    pub(super) fn step(&mut self, sampler: &Sampler, network: &mut Network, steps: u64) -> f64 {
        let mut inputs = (sampler, self.batches.after(sampler, steps));
        let outputs = self.pass.forward(network, &mut inputs);
        let (samples, mut sum) = (outputs.len() as f64, 0.0);
        for (output, &label) in outputs.iter_mut().zip(&inputs.1.labels) {
            sum += self.objective.measure(*output, label);
            *output = (self.objective.slope(*output, label) / samples) as f32;
        }
        if sum.is_finite() {
            self.pass.backward(network, &mut inputs, self.frozen, self.optimizer.step(steps + 1));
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
