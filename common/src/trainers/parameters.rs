//! Which parameters apply to a cell, and their defaults, both of which its trainer decides.

use crate::cell::choices::{Optimizer, Simulation, Trainer};
use crate::cell::latent_law::LatentLaw;
use crate::cell::parameter::{Keyed, Parameter, ParameterSet};
use crate::cell::{Cell, DEFAULT_TRAINER, PARAMETERS};
use crate::values::field::Field;
use crate::values::names::{is_column, standard_key};
use crate::values::value::Value;

/// The default weight decay under `adamw`, which is PyTorch's.
const ADAMW_DECAY: f64 = 0.01;

impl Parameter {
    /// What the cell's row holds under its name, which a user's param and a built-in parameter may share.
    pub fn shown(&self, cell: &Cell) -> Option<Value> {
        let is_shared = !(self.is_built_in() && is_column(self.name()));
        if let Some(value) =
            cell.params.get(if self.is_built_in() { self.name() } else { self.key() }).filter(|_| is_shared)
        {
            return Some(value.clone());
        }
        let built_in = if self.is_built_in() {
            self
        } else {
            PARAMETERS.iter().find(|other| other.name() == self.name())?
        };
        (built_in.field.as_ref().filter(|_| built_in.applies_to(cell.trainer))?.show)(cell)
    }

    pub(crate) fn applies_to(&self, trainer: Trainer) -> bool {
        self.is_in(trainer.parameters.and(ParameterSet::TRAINER))
    }

    pub(crate) fn trainers(&self) -> Vec<Trainer> {
        Trainer::all().filter(|&trainer| self.applies_to(trainer)).collect()
    }

    /// `defaults` are those of `cell`.
    pub(crate) fn non_default_value(&self, cell: &Cell, defaults: &Cell) -> Option<Value> {
        let is_same = self.field.as_ref().is_some_and(|field| (field.is_same)(cell, defaults));
        let value = (!is_same && self.applies_to(cell.trainer)).then(|| self.value(cell))?;
        (value != self.value(defaults)).then_some(value)
    }

    /// Whether `cell` has a value that is neither the default nor another way to say it.
    pub(crate) fn matters_in(&self, cell: &Cell, defaults: &Cell) -> bool {
        self.non_default_value(cell, defaults).is_some()
            && !matches!(self.keyed, Keyed::By(identity) if identity(cell).is_none())
    }
}

impl Cell {
    /// The cell in which everything else has its default under `trainer`.
    pub fn for_trainer(trainer: Trainer) -> Self {
        Self::with_values(trainer, &[])
    }

    /// What each parameter would be if it were not given. The trainer is the default one.
    pub(crate) fn defaults(&self) -> Self {
        (self.trainer.defaults)(self)
    }

    /// The cell that a campaign means by the `given` values.
    pub(crate) fn from_values(given: &[(&Parameter, Value)]) -> Self {
        Self::with_values(trainer_of(given), given)
    }

    /// The cell of a trial's text, which spells out all that a campaign settles.
    pub(crate) fn from_settled_values(given: &[(&Parameter, Value)]) -> Self {
        Self::with_frozen_defaults(trainer_of(given), given)
    }

    /// A default that has changed since keys were first stored is settled here, as if the user had typed it.
    pub(crate) fn with_values(trainer: Trainer, given: &[(&Parameter, Value)]) -> Self {
        let mut cell = Self::with_frozen_defaults(trainer, given);
        if cell.optimizer == Optimizer::AdamW && given.iter().all(|(key, _)| key.path != "weight_decay") {
            cell.weight_decay = ADAMW_DECAY;
        }
        if cell.simulation == Simulation::Auto && cell.is_best_reduced() {
            cell.simulation = Simulation::Reduced;
        }
        cell
    }

    /// Takes the given values that apply to `trainer`, and completes the cell with the defaults that keys omit.
    fn with_frozen_defaults(trainer: Trainer, given: &[(&Parameter, Value)]) -> Self {
        let mut cell = Self::default();
        // A default may depend on a deciding parameter, which the first round settles.
        for _ in 0..2 {
            cell = (trainer.defaults)(&cell);
            for (parameter, value) in given.iter().filter(|(parameter, _)| parameter.applies_to(trainer)) {
                parameter.set(&mut cell, value);
            }
        }
        if let Some(dataset) = cell.dataset.as_ref().filter(|_| given.iter().all(|(key, _)| key.path != "d"))
        {
            // This is not among the defaults, because keys omit those, and it must share the key of the same `d` typed.
            cell.d = cell.d.min(dataset.id.genes as usize);
        }
        if let Some(target) = cell.target.on_signs().filter(|_| cell.law() == LatentLaw::Sign) {
            cell.target = target;
        }
        Self { trainer, ..cell }
    }

    /// The number that a formula means by `name`. `all` is the number of a dataset's features.
    pub fn number(&self, name: &str) -> Option<f64> {
        if let Some(value) = self.params.get(name) {
            return value.number();
        }
        match standard_key(name).as_str() {
            "all" => Some(self.dataset.as_ref()?.id.genes as f64),
            "v_sum" if self.v_sum.is_none() && self.trainer.takes("v_sum") => {
                let mean = 1.0 - 2.0 * self.noise_level()?;
                Some(self.informative_count() as f64 * mean * mean)
            }
            key => Parameter::named(key).filter(|key| key.applies_to(self.trainer))?.shown(self)?.number(),
        }
    }
}

fn trainer_of(given: &[(&Parameter, Value)]) -> Trainer {
    let chosen = given.iter().find(|(parameter, _)| parameter.path == "trainer");
    chosen.and_then(|(_, value)| Trainer::from_value(value)).unwrap_or(DEFAULT_TRAINER)
}
