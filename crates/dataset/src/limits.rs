//! The limits on input, as docs/datasets.md states them.

pub(crate) const MAX_CELLS: usize = 10_000_000;
pub(crate) const MAX_GENES: usize = 1_000_000;
pub(crate) const MAX_ENTRIES: usize = 1_000_000_000;
pub(crate) const MAX_DENSE_VALUES: usize = 10_000_000_000;
pub(crate) const MAX_ARRAY_BYTES: u64 = 1 << 30;
pub(crate) const MAX_CLASSES: usize = 1000;
pub(crate) const MAX_NAME_BYTES: usize = 1024;
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
pub(crate) const MAX_RECIPE_BYTES: usize = 1 << 20;

/// The fewest with which a fifth of the class, held out for testing, is a whole cell.
pub(crate) const MIN_CLASS_CELLS: usize = 5;
