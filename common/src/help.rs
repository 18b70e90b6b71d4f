//! The reference to the keys of a campaign.

use crate::campaign::limits::MAX_PRIORITY;
use crate::campaign::{DEFAULT_PRIORITY, DEFAULT_SEEDS};
use crate::cell::PARAMETERS;

const HELP_WIDTH: usize = 80;
const INDENT: usize = 24;

/// A plain-text list of the keys, their defaults and their meanings.
pub fn parameter_help() -> String {
    let parameters = PARAMETERS.iter().map(|parameter| {
        let meaning = match parameter.domain.words() {
            words @ [_, _, ..] => format!("{} [{}]", parameter.meaning, words.join(", ")),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::limits::{MAX_LISTED_STEPS, MAX_NAME_CHARS, MAX_SWEEPS, MAX_TRIALS};
    use crate::constraint::CONSTRAINTS;
    use crate::number::with_separators;

    const DOCS: &str = include_str!("../../docs/campaigns.md");

    #[test]
    fn help_shows_every_default_in_narrow_lines() {
        let help = parameter_help();
        for parameter in PARAMETERS {
            assert!(help.contains(&format!("  {}={} ", parameter.name, parameter.default_value())), "{help}");
        }
        assert!(help.lines().all(|line| line.len() <= HELP_WIDTH), "{help}");
    }

    #[test]
    fn the_docs_hold_the_declared_parameters() {
        let rows = PARAMETERS.iter().map(|parameter| {
            let (name, default) = (parameter.name, parameter.default_value());
            format!("| `{name}` | `{default}` | {} | {} |\n", parameter.domain, parameter.meaning)
        });
        let table = format!("|---|---|---|---|\n{}\n", rows.collect::<String>());
        assert!(DOCS.contains(&table), "docs/campaigns.md should hold:\n{table}");
    }

    #[test]
    fn the_docs_state_the_limits() {
        let constraints = CONSTRAINTS.iter().map(ToString::to_string);
        let sizes = [
            format!("{} trials", with_separators(MAX_TRIALS)),
            format!("{} sweeps", with_separators(MAX_SWEEPS as u64)),
            format!("{} steps", with_separators(MAX_LISTED_STEPS)),
            format!("{MAX_NAME_CHARS} characters"),
            format!("from 1 to {MAX_PRIORITY}"),
        ];
        for limit in constraints.chain(sizes) {
            assert!(DOCS.contains(&limit), "docs/campaigns.md should say: {limit}");
        }
    }
}
