//! How a formula or a fast path opts in to the data models and the parameters that it implements.

use crate::cell::choices::Model;
use crate::cell::parameter::ParameterSet;
use crate::cell::{Cell, PARAMETERS};

/// The cells that some code is right for. A model or a parameter that is added later is outside it.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    models: &'static [Model],
    /// These may have any value. Every other parameter, the trainer too, must have its default.
    parameters: ParameterSet,
}

impl Support {
    /// A name that no parameter has stops the build.
    pub const fn new(models: &'static [Model], parameters: &[&str]) -> Self {
        Self { models, parameters: ParameterSet::of(parameters).with(&["model"]) }
    }

    /// The same with more parameters.
    #[must_use]
    pub const fn with(self, parameters: &[&str]) -> Self {
        Self { parameters: self.parameters.with(parameters), ..self }
    }

    /// The same for other models.
    #[must_use]
    pub const fn for_models(self, models: &'static [Model]) -> Self {
        Self { models, ..self }
    }

    /// The first parameter of `cell` whose value is outside it.
    pub fn unknown(&self, cell: &Cell) -> Option<&'static str> {
        if !self.models.contains(&cell.model) {
            return Some("model");
        }
        let defaults = cell.defaults();
        let mut others = PARAMETERS.iter().filter(|parameter| !parameter.is_in(self.parameters));
        others.find(|other| other.matters_in(cell, &defaults)).map(|other| other.path)
    }

    pub fn covers(&self, cell: &Cell) -> bool {
        self.unknown(cell).is_none()
    }
}
