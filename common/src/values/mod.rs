//! The values that parameters take, and how each is read and spelt. Nothing here knows of a cell.

pub(crate) mod command;
pub(crate) mod custom_target;
pub(crate) mod dataset;
pub(crate) mod domain;
pub(crate) mod expression;
pub(crate) mod field;
pub(crate) mod formula;
pub(crate) mod names;
pub(crate) mod preparation;
pub(crate) mod random;
pub(crate) mod value;
