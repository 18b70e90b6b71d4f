//! Questions that a store can answer without a scheduler. Commands ask them directly, and the server for its callers.

pub(crate) mod campaigns;
pub(crate) mod datasets;
pub(crate) mod files;
pub(crate) mod findings;
pub(crate) mod progress;
pub(crate) mod remarks;
pub(crate) mod results;
mod searches;
pub(crate) mod trials;
