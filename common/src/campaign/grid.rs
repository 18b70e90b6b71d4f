//! A product of axes, addressed by position and never expanded.

use fixedbitset::FixedBitSet;

use super::axis::Axis;
use super::compute::{Fault, Given, compute};
use crate::cell::choices::Trainer;
use crate::cell::parameter::Parameter;
use crate::cell::{Cell, DEFAULT_TRAINER};
use crate::values::field::Field;
use crate::values::value::Value;

/// Axes that advance together: one alone, or several zipped.
#[derive(Clone, Debug)]
pub(super) struct Dimension {
    pub(super) axes: Vec<(&'static Parameter, Axis)>,
    pub(super) len: u64,
    /// How far apart in position its consecutive values are.
    pub(super) stride: u64,
}

/// Holds the parameters that are set, each once. The last dimension varies fastest.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub(super) dimensions: Vec<Dimension>,
    /// Saturates, for a grid that is then refused.
    pub(super) size: u64,
    /// The keys that have a formula among their values.
    pub(super) computed: Vec<&'static Parameter>,
}

/// Where one parameter is in a grid.
#[derive(Clone, Copy)]
pub(super) struct Coordinate<'a> {
    pub(super) dimension: usize,
    pub(super) axis: &'a Axis,
}

impl Dimension {
    pub(super) fn index_at(&self, position: u64) -> u64 {
        if self.len == 1 { 0 } else { position / self.stride % self.len }
    }
}

impl Grid {
    pub(super) fn new(groups: Vec<Vec<(&'static Parameter, Axis)>>) -> Self {
        let mut size = 1_u64;
        let mut dimensions = Vec::with_capacity(groups.len());
        for axes in groups.into_iter().rev() {
            let len = axes.iter().map(|(_, axis)| axis.len()).min().unwrap_or(1);
            dimensions.push(Dimension { axes, len, stride: size });
            size = size.saturating_mul(len);
        }
        dimensions.reverse();
        let axes = dimensions.iter().flat_map(|dimension| &dimension.axes);
        let computed =
            axes.filter(|(_, axis)| axis.has_formulas()).map(|&(parameter, _)| parameter).collect();
        Self { dimensions, size, computed }
    }

    pub(super) fn kept(&self, excluded: &FixedBitSet) -> impl Iterator<Item = u64> {
        (0..self.size).filter(|&position| !excluded.contains(position as usize))
    }

    /// A campaign is refused unless its formulas have values in every cell that it keeps.
    pub(super) fn cell(&self, position: u64) -> Cell {
        self.try_cell(position).unwrap_or_default()
    }

    pub(super) fn try_cell(&self, position: u64) -> Result<Cell, Fault> {
        let values = self.values(position);
        if self.computed.is_empty() { Ok(Cell::from_values(&values)) } else { compute(values) }
    }

    /// A cell of each trainer, to ask what all the cells of that trainer have in common.
    pub(super) fn cell_of_each_trainer(&self) -> Vec<Cell> {
        let mut first = self.values(0);
        for (parameter, value) in first.iter_mut().filter(|(_, value)| matches!(value, Value::Formula(_))) {
            // Any number will do, and every key that takes numbers takes this one.
            *value = parameter.domain.parse("1").unwrap_or(Value::Integer(1));
        }
        self.trainers().into_iter().map(|trainer| Cell::with_values(trainer, &first)).collect()
    }

    pub(super) fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        self.dimensions.iter().flat_map(|dimension| &dimension.axes).map(|&(parameter, _)| parameter)
    }

    pub(super) fn values(&self, position: u64) -> Given {
        let values = self.dimensions.iter().flat_map(|dimension| {
            let index = dimension.index_at(position);
            dimension.axes.iter().map(move |(parameter, axis)| (*parameter, axis.get(index)))
        });
        values.collect()
    }

    pub(super) fn trainers(&self) -> Vec<Trainer> {
        let Some(Coordinate { axis, .. }) = self.coordinate("trainer") else {
            return vec![DEFAULT_TRAINER];
        };
        Trainer::all().filter(|trainer| axis.contains(&trainer.to_value())).collect()
    }

    pub(super) fn coordinate(&self, name: &str) -> Option<Coordinate<'_>> {
        self.dimensions.iter().enumerate().find_map(|(dimension, Dimension { axes, .. })| {
            let (_, axis) = axes.iter().find(|(parameter, _)| parameter.path == name)?;
            Some(Coordinate { dimension, axis })
        })
    }

    pub(super) fn value(&self, coordinate: Coordinate<'_>, position: u64) -> Value {
        coordinate.axis.get(self.dimensions[coordinate.dimension].index_at(position))
    }
}
