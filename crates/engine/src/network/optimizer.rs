//! Turning gradients into steps, and what is remembered from one step to the next.

use latentsweep_common::{Cell, Optimizer as Kind};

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
    /// Whether each step's rounding error is added to the next. Only gradient descent can do that.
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
        let moments = (0..rule.moment_count()).map(|_| vec![Row::ZERO; shape.rows()]).collect();
        Self { cpu, rule, shape, moments }
    }

    /// The function that takes step number `step`, counting from 1, for some rows of parameters. It is given
    /// the index of the first, the rows, and their gradient.
    pub(crate) fn step(&mut self, step: u64) -> impl FnMut(usize, &mut [Row], &[Row]) {
        let Rule { kind, lr, input_lr, momentum, weight_decay, clip, keeps_remainders } = self.rule;
        let cpu = self.cpu;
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
            let mut moments = self.moments.iter_mut().map(|rows| &mut rows[first..]);
            let remainders = if keeps_remainders { moments.next_back() } else { None };
            match (moments.next(), moments.next(), remainders) {
                (Some(means), Some(squares), _) => updates::adam(cpu, rows, [means, squares], gradient, adam),
                (velocities, _, None) => updates::descend(cpu, rows, velocities, gradient, descent),
                (velocities, _, Some(remainders)) => {
                    updates::descend_finely(cpu, rows, remainders, velocities, gradient, descent);
                }
            }
        }
    }
}
