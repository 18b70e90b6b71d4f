//! The reference to the keys of a campaign.

use crate::cell::PARAMETERS;

/// A plain-text list of the keys, their defaults and their meanings.
pub fn parameter_help() -> String {
    PARAMETERS
        .iter()
        .map(|parameter| {
            let setting = format!("{}={}", parameter.name, parameter.default_value());
            format!("  {setting:<22}{}\n", parameter.meaning)
        })
        .collect()
}
