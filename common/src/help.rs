//! The reference to the keys of a campaign.

use crate::campaign::limits::MAX_PRIORITY;
use crate::campaign::{DEFAULT_PRIORITY, DEFAULT_SEEDS};
use crate::cell::PARAMETERS;
use crate::value::Domain;

const HELP_WIDTH: usize = 80;
const INDENT: usize = 24;

/// A plain-text list of the keys, their defaults and their meanings.
pub fn parameter_help() -> String {
    let parameters = PARAMETERS.iter().map(|parameter| {
        let meaning = match parameter.domain {
            Domain::Words([_, _, ..]) => format!("{}. Either {}", parameter.meaning, parameter.domain),
            _ => parameter.meaning.to_owned(),
        };
        (format!("{}={}", parameter.name, parameter.default_value()), meaning)
    });
    let settings = [
        (format!("seeds={DEFAULT_SEEDS}"), "Trials in each cell; or list them, as in seed=3,7".to_owned()),
        ("name=NAME".to_owned(), "The campaign's name; by default, that of its file".to_owned()),
        (
            format!("priority={DEFAULT_PRIORITY}"),
            format!("The campaign's weight when it shares workers, up to {MAX_PRIORITY}"),
        ),
        ("zip=KEY,KEY".to_owned(), "Axes that advance together instead of being crossed".to_owned()),
        ("exclude={KEY=VALUE}".to_owned(), "Cells to leave out".to_owned()),
    ];
    parameters.chain(settings).map(|(setting, meaning)| help_entry(&setting, &meaning)).collect()
}

fn help_entry(setting: &str, meaning: &str) -> String {
    let mut entry = String::new();
    let mut line = format!("  {setting}");
    for word in meaning.split(' ') {
        if line.len() + 1 + word.len() > HELP_WIDTH {
            entry.extend([&std::mem::take(&mut line), "\n"]);
        }
        line = format!("{line:<0$} {word}", INDENT - 1);
    }
    entry + &line + "\n"
}
