//! What the rest of the program may ask about a trainer.

use super::constraint::{Constraint, SHARED_CONSTRAINTS};
use super::settings::Settings;
use crate::cell::Cell;
use crate::cell::choices::{Metric, Trainer};
use crate::cell::parameter::{Parameter, ParameterSet};

/// A way of running trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExecutorKind {
    /// The engine, one trial on each thread.
    Cpu,
    /// The engine's arithmetic on a GPU, which many trials share.
    Cuda,
    /// The user's own program.
    Command,
}

/// The facts about one trainer. How it learns is the engine's business.
pub struct Description {
    pub name: &'static str,
    /// What runs its trials. One that runs on a CPU may also suit a GPU.
    pub executor: ExecutorKind,
    /// Whether a trial gives the same bits each time, so that two outcomes which differ show a fault.
    pub repeats: bool,
    /// The parameters that it takes, which `cell/mod.rs` declares.
    pub(crate) parameters: ParameterSet,
    /// Its defaults, which may depend on the deciding parameters of the cell. Keys omit them, so they are frozen.
    pub(crate) defaults: fn(&Cell) -> Cell,
    /// Its rules, beyond those that go with its parameters.
    pub(crate) constraints: &'static [Constraint],
    /// The samples in its first step, if that step is unlike the others.
    pub first_step: Option<fn(&Cell) -> usize>,
    /// How many numbers one sample meets, such as the weights of a network.
    pub(crate) weights: fn(&Cell) -> f64,
    /// Roughly how many samples a trial goes through.
    pub(crate) typical_samples: fn(&Cell) -> f64,
    /// The metrics that each completed trial has, all of which are shares.
    pub metrics: &'static [&'static str],
    /// What its learning curves show, as the title of an axis.
    pub curve_title: &'static str,
    /// Its sentences in a report's methods paragraph.
    pub methods: fn(&Settings) -> String,
}

impl Trainer {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    /// Whether the parameter of that name applies to it.
    pub fn takes(self, name: &str) -> bool {
        Parameter::named(name).is_some_and(|parameter| parameter.applies_to(self))
    }

    /// Every rule that may bind its cells.
    pub(crate) fn rules(self) -> impl Iterator<Item = &'static Constraint> {
        SHARED_CONSTRAINTS.iter().chain(self.description().constraints)
    }
}

impl Description {
    /// Whether the engine trains it, and not a program of the user's.
    pub fn is_built_in(&self) -> bool {
        self.executor != ExecutorKind::Command
    }
}

impl Cell {
    pub fn first_step_samples(&self) -> usize {
        self.trainer.first_step.map_or(self.step_samples(), |samples| samples(self))
    }

    /// The samples in a later step, unless it is the short one that ends an epoch.
    pub fn step_samples(&self) -> usize {
        self.fixed_samples.map_or(self.batch, |count| self.batch.min(count as usize))
    }

    /// What its learning curve shows, as the title of an axis.
    pub fn curve_title(&self) -> &'static str {
        match (self.metric, self.fixed_samples) {
            (Metric::Loss, None) => self.trainer.curve_title,
            (Metric::Loss, Some(_)) => "Training loss",
            (Metric::Error, None) => "Error on fresh batches",
            (Metric::Error, Some(_)) => "Training error",
        }
    }

    /// Whether it learns from real data, and not from a data model.
    pub fn uses_dataset(&self) -> bool {
        self.dataset.is_some()
    }

    /// Whether it trains for a number of epochs, and is then tested once.
    pub fn has_epochs(&self) -> bool {
        self.trainer.takes("epochs")
    }

    /// The outputs of its network: one for each class, or the one that predicts the label.
    pub fn outputs(&self) -> usize {
        self.dataset.as_ref().map_or(1, |dataset| dataset.id.classes as usize)
    }

    /// Whether its trials count the samples to a threshold. Those of other cells complete, and have metrics.
    pub fn has_threshold(&self) -> bool {
        self.threshold > 0.0
    }

    /// How many numbers one sample meets. The time of a step is in proportion to it.
    pub fn weights(&self) -> f64 {
        (self.trainer.weights)(self)
    }

    /// The expected work of one trial, finite and positive. It orders work, and never affects a result.
    pub fn cost(&self) -> f64 {
        self.weights() * (self.trainer.typical_samples)(self).max(1.0)
    }
}
