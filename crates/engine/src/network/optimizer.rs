//! Turning gradients into steps, and what is remembered from one step to the next.

use latentsweep_common::Cell;
use latentsweep_common::Optimizer as Kind;

use super::architecture::Architecture;
use crate::kernels::updates::{self, Adam, Descent};
use crate::kernels::{Cpu, Row};

/// An optimiser's settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub(crate) kind: Kind,
    pub(crate) lr: f64,
    /// That of the first layer's weights.
    pub(crate) input_lr: f64,
    pub(crate) momentum: f64,
    pub(crate) weight_decay: f64,
    /// Adam cuts each gradient to this size, before the decay is added.
    pub(crate) clip: f32,
    /// Whether what rounding takes of a step is kept for the next. Only gradient descent can.
    pub(crate) keeps_remainders: bool,
}

impl Rule {
    pub(crate) fn of(cell: &Cell) -> Self {
        let Cell { optimizer: kind, lr, momentum, weight_decay, .. } = *cell;
        let (input_lr, keeps_remainders) = (cell.input_lr.unwrap_or(lr), cell.is_reduced());
        Self { kind, lr, input_lr, momentum, weight_decay, clip: f32::INFINITY, keeps_remainders }
    }

    /// The running values for each parameter: any velocity and then any remainder, or Adam's two moments.
    pub(crate) fn moment_count(self) -> usize {
        match self.kind {
            Kind::Sgd => usize::from(self.momentum != 0.0) + usize::from(self.keeps_remainders),
            Kind::Adam | Kind::AdamW => 2,
        }
    }
}

pub(crate) struct Optimizer {
    cpu: Cpu,
    rule: Rule,
    shape: Architecture,
    /// Each is laid out as the parameters are.
    pub(crate) moments: Vec<Vec<Row>>,
}

impl Optimizer {
    pub(crate) fn new(cpu: Cpu, rule: Rule, shape: Architecture) -> Self {
        Self {
            cpu,
            rule,
            shape,
            moments: (0..rule.moment_count()).map(|_| vec![Row::ZERO; shape.rows()]).collect(),
        }
    }

    /// The function that takes step number `step`, counting from 1, for some rows of parameters. It is given
    /// the index of the first, the rows, and their gradient.
    pub(crate) fn step(&mut self, step: u64) -> impl FnMut(usize, &mut [Row], &[Row]) {
        let Rule { kind, lr, input_lr, momentum, weight_decay, clip, keeps_remainders } = self.rule;
        let constants = |lr: f64| {
            let mut adam = Adam::new(lr, step);
            adam.clip = clip;
            match kind {
                Kind::AdamW => adam.shrink = (1.0 - lr * weight_decay) as f32,
                Kind::Sgd | Kind::Adam => adam.decay = weight_decay as f32,
            }
            (Descent { lr: lr as f32, momentum: momentum as f32, decay: weight_decay as f32 }, adam)
        };
        let (usual, of_inputs) = (constants(lr), (input_lr != lr).then(|| constants(input_lr)));
        move |first, rows, gradient| {
            let (descent, adam) = of_inputs.filter(|_| self.shape.is_input_weight(first)).unwrap_or(usual);
            match &mut self.moments[..] {
                [velocities @ .., remainders] if keeps_remainders => {
                    let velocities = velocities.first_mut().map(|velocities| &mut velocities[first..]);
                    updates::descend_finely(
                        self.cpu,
                        rows,
                        &mut remainders[first..],
                        velocities,
                        gradient,
                        descent,
                    );
                }
                [means, squares] => {
                    updates::adam(
                        self.cpu,
                        rows,
                        [&mut means[first..], &mut squares[first..]],
                        gradient,
                        adam,
                    );
                }
                velocities => {
                    let velocities = velocities.first_mut().map(|velocities| &mut velocities[first..]);
                    updates::descend(self.cpu, rows, velocities, gradient, descent);
                }
            }
        }
    }
}
