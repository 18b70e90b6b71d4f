//! What one scope sets: the top level, a sweep or the command line.

use std::collections::BTreeMap;

use super::axis::Axis;
use super::draws::Draw;
use super::exclude::Rule;
use super::problem::Place;
use crate::cell::parameter::Parameter;

/// Something the user set. A `value` of `None` was faulty, and has been reported.
pub(super) struct Setting<T> {
    pub(super) place: Place,
    pub(super) value: Option<T>,
}

/// The values that a key is set to.
pub(super) struct Values {
    /// With any repeats, which matter to `zip`.
    pub(super) written: Axis,
    pub(super) distinct: Axis,
    /// For a key that is drawn from a range. Its axes then hold one value, until a sweep says how many to draw.
    pub(super) draw: Option<Draw>,
}

/// The metric by which `tune` ranks its candidates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objective {
    pub metric: String,
    pub is_maximized: bool,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) name: Option<Setting<String>>,
    /// The settings other than `seeds` that are one whole number.
    pub(super) counts: BTreeMap<&'static str, Setting<u64>>,
    pub(super) target_accuracy: Option<Setting<f64>>,
    /// The formula that reports fit, or the word `none`.
    pub(super) law: Option<String>,
    pub(super) seeds: Option<Setting<Axis>>,
    /// Whether `seeds` came from the key `seed`.
    pub(super) lists_seeds: bool,
    /// The inner `None` is the word `none`, which cancels an inherited precision.
    pub(super) precision: Option<Setting<Option<f64>>>,
    /// An empty list, which the word `none` also gives, cancels an inherited one.
    pub(super) tune: Option<Setting<Vec<&'static Parameter>>>,
    /// The inner `None` is the word `none`.
    pub(super) objective: Option<Setting<Option<Objective>>>,
    pub(super) boundary: Option<Setting<Option<&'static Parameter>>>,
    /// By each parameter's path.
    pub(super) axes: BTreeMap<&'static str, Setting<Values>>,
    /// The lengths of lists with a faulty value, which `zip` can still compare.
    pub(super) faulty_lengths: BTreeMap<&'static str, u64>,
    /// Which of the ways to give the signal it uses, and where.
    pub(super) signal: Option<(&'static str, Place)>,
    pub(super) zip: Option<Setting<Vec<&'static Parameter>>>,
    pub(super) exclude: Option<Vec<Rule>>,
    pub(super) sweeps: Vec<(Place, Scope)>,
    /// The paths of the params that the command line sets by their bare names.
    pub(super) overridden_params: Vec<&'static str>,
}
