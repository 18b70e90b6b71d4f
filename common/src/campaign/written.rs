//! A cell's settings as its campaign gives them, which is what holds for a whole line of cells.

use super::sweep::Sweep;
use crate::cell::Cell;
use crate::cell::parameter::Parameter;
use crate::values::value::Value;

/// A label for a line of cells must say `lr = 0.8/d`, and not the value that its first cell happens to have.
pub struct Written<'a> {
    sweep: &'a Sweep,
    position: u64,
    pub cell: Cell,
}

impl Sweep {
    pub fn written(&self, position: u64) -> Written<'_> {
        Written { sweep: self, position, cell: self.cell(position) }
    }
}

impl Written<'_> {
    /// The word `tuned`, the key's formula, or else what the cell's row shows.
    pub fn value(&self, key: &Parameter) -> Option<Value> {
        let is_tuned = self.sweep.is_tuned(key.source(&self.cell));
        self.candidate(key).map(|value| if is_tuned { Value::Word("tuned") } else { value })
    }

    /// The same, but a tuned key has this cell's own candidate.
    pub fn candidate(&self, key: &Parameter) -> Option<Value> {
        let (grid, shown) = (&self.sweep.grid, key.shown(&self.cell)?);
        let key = key.source(&self.cell);
        let mut computed =
            grid.computed.iter().filter(|it| it.name() == key.name() && it.applies_to(self.cell.trainer));
        let written = computed.find_map(|it| Some(grid.value(grid.coordinate(it.path)?, self.position)));
        written.filter(|value| matches!(value, Value::Formula(_))).or(Some(shown))
    }
}
