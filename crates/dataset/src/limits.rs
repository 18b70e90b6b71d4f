//! The limits on input, as docs/reference/recipes.md states them.

pub(crate) const MAX_EXAMPLES: usize = 10_000_000;
pub(crate) const MAX_FEATURES: usize = 1_000_000;
pub(crate) const MAX_ENTRIES: usize = 1_000_000_000;
pub(crate) const MAX_DENSE_VALUES: usize = 10_000_000_000;
pub(crate) const MAX_ARRAY_BYTES: u64 = 1 << 30;
pub(crate) const MAX_CLASSES: usize = 1000;
pub(crate) const MAX_NAME_BYTES: usize = 1024;
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
pub(crate) const MAX_RECIPE_BYTES: usize = 1 << 20;
pub(crate) const MAX_WORKBOOK_BYTES: u64 = 64 << 20;
/// How many values a column of text may have: by default, and if `include` lists it.
pub(crate) const MAX_WORDS: usize = 100;
pub(crate) const MAX_INCLUDED_WORDS: usize = 1000;

/// A fifth of each class is held out for testing, and must be at least one example.
pub(crate) const MIN_CLASS_EXAMPLES: usize = 5;
