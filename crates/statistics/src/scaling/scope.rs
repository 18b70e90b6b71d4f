//! The cells that a result is about, and the settings that they share.

use latentsweep_common::{Parameter, Sweep, Value};

use super::axes::AxisKey;

#[derive(Clone, Debug)]
pub struct Scope {
    pub sweep: Sweep,
    pub(super) key: AxisKey,
    pub(super) positions: Vec<u64>,
}

impl Scope {
    /// For each of `parameters`, the value that all the cells have, of those to which it applies.
    pub fn shared(&self, parameters: &[&Parameter]) -> Vec<Option<Value>> {
        let mut values = vec![None; parameters.len()];
        let mut differs = vec![false; parameters.len()];
        for &position in &self.positions {
            let cell = self.sweep.cell(position);
            for ((parameter, first), differs) in parameters.iter().zip(&mut values).zip(&mut differs) {
                let Some(value) = parameter.shown(&cell) else { continue };
                *differs |= *first.get_or_insert_with(|| value.clone()) != value;
            }
        }
        values.into_iter().zip(differs).map(|(value, differs)| value.filter(|_| !differs)).collect()
    }

    /// Where on the sweep's other axes the cells lie, as in "model = bsc, width = 64".
    pub(super) fn place(&self) -> Option<String> {
        let others = self.sweep.axes().into_iter().filter(|axis| *axis != self.key.axis);
        let parameters: Vec<_> = others.flat_map(|axis| axis.parameters).collect();
        let values = parameters.iter().zip(self.shared(&parameters));
        let settings: Vec<_> =
            values.filter_map(|(parameter, value)| Some(setting(parameter, &value?))).collect();
        (!settings.is_empty()).then(|| settings.join(", "))
    }
}

pub(super) fn setting(parameter: &Parameter, value: &Value) -> String {
    format!("{} = {}", parameter.name(), value.label())
}
