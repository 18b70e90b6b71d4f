//! Training at any depth, with any optimiser and loss: a pass forward, a pass back, and an update.

use latentsweep_common::Frozen;
use latentsweep_common::{Activation, Cell, Trial};

use crate::data::{Batches, Source};
use crate::kernels::Cpu;
use crate::network::{Network, Optimizer, Pass, Rule, Shape};
use crate::objective::Objective;

pub(super) struct General {
    batches: Batches,
    pass: Pass,
    objective: Objective,
    frozen: Frozen,
    pub(super) optimizer: Optimizer,
}

impl General {
    pub(super) fn new(cpu: Cpu, trial: &Trial, source: &Source, network: &Network) -> Self {
        let cell = &trial.cell;
        Self {
            batches: Batches::new(cpu, trial, source),
            pass: Pass::new(cpu, network, cell.step_samples()),
            objective: Objective::of(cell),
            frozen: cell.frozen,
            optimizer: Optimizer::new(cpu, Rule::of(cell), network.shape()),
        }
    }

    /// What [`Self::new`] allocates.
    pub(super) fn bytes(cell: &Cell) -> usize {
        let shape = Shape::of(cell);
        let pass = Pass::bytes(shape, cell.activation == Activation::Relu, cell.step_samples());
        Batches::bytes(cell) + pass + Rule::of(cell).moment_count() * shape.bytes()
    }

    /// Takes the step that follows the `steps` done, and gives the batch's metric before it. If that is not
    /// finite, nothing changes.
    pub(super) fn step(&mut self, source: &Source, network: &mut Network, steps: u64) -> f64 {
        let mut inputs = (source, self.batches.after(source, steps));
        let outputs = self.pass.forward(network, &mut inputs);
        let (samples, mut sum) = (outputs.len() as f64, 0.0);
        for (output, &label) in outputs.iter_mut().zip(&inputs.1.labels) {
            sum += self.objective.measure(*output, label);
            *output = (self.objective.slope(*output, label) / samples) as f32;
        }
        if sum.is_finite() {
            self.pass.backward(network, &mut inputs, self.frozen, self.optimizer.step(steps + 1));
        }
        sum / samples
    }
}
