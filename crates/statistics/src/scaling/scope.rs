//! The cells that a result is about, and the settings that they share.

use std::collections::BTreeSet;

use itertools::Itertools;
use latentsweep_common::{Parameter, Sweep, Value};

use super::axes::AxisKey;
use crate::selection::key_name;

#[derive(Clone, Debug)]
pub struct Scope {
    pub sweep: Sweep,
    pub(super) key: AxisKey,
    pub(super) positions: Vec<u64>,
}

impl Scope {
    /// For each of `parameters`, the value that all the cells have, of those to which it applies. Failing that,
    /// the formula that they all have, or the word `tuned`.
    pub fn shared(&self, parameters: &[&Parameter]) -> Vec<Option<Value>> {
        let mut seen = vec![[BTreeSet::new(), BTreeSet::new()]; parameters.len()];
        for &position in &self.positions {
            let written = self.sweep.written(position);
            for (parameter, seen) in parameters.iter().zip(&mut seen) {
                for (seen, value) in
                    seen.iter_mut().zip([parameter.shown(&written.cell), written.value(parameter)])
                {
                    seen.extend(value.filter(|_| seen.len() < 2));
                }
            }
        }
        seen.into_iter().map(|seen| seen.into_iter().find(|values| values.len() == 1)?.pop_first()).collect()
    }

    /// The key that differs between the cells.
    pub fn parameter(&self) -> &'static Parameter {
        self.key.parameter
    }

    /// Where on the sweep's other axes the cells lie, as in "model = bsc, width = 64".
    pub(super) fn place(&self) -> Option<String> {
        let others = self.sweep.axes().into_iter().filter(|axis| *axis != self.key.axis);
        let parameters: Vec<_> = others.flat_map(|axis| axis.parameters).collect();
        let values = parameters.iter().zip(self.shared(&parameters));
        let place = values.filter_map(|(parameter, value)| Some(setting(parameter, &value?))).join(", ");
        (!place.is_empty()).then_some(place)
    }
}

pub(crate) fn setting(parameter: &Parameter, value: &Value) -> String {
    format!("{} = {}", key_name(parameter), value.label())
}
