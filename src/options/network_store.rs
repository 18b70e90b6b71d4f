//! The refusal to write to SQLite across a network.

use latentsweep_store::{Location, network_file_system};

use super::variable;
use crate::exit::{Exit, Result};

const OVERRIDE: &str = "LATENTSWEEP_ALLOW_NETWORK_STORE";

/// Call it before a store is opened for writing.
pub(crate) fn refuse_network_store(location: &Location) -> Result {
    match network_file_system(location) {
        Some(kind) if variable(OVERRIDE)?.is_none_or(|value| value != "1") => Err(Exit::BadInput(format!(
            "{location} is on a network file system ({kind}), where writing can damage a SQLite store. \
             Give --store a path on a local disk, and use `backup` to copy the store here; or use a \
             postgres:// URL. If only this machine will ever open it, {OVERRIDE}=1 takes the risk"
        ))),
        _ => Ok(()),
    }
}
