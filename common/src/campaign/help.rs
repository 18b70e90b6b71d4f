//! The reference to the keys of a campaign.

use super::settings::{MEANINGS, count_named};
use crate::cell::choices::Trainer;
use crate::cell::parameter::Parameter;
use crate::cell::{Cell, PARAMETERS};
use crate::text::wording::listed;
use crate::values::domain::{Domain, Forms};

const HELP_WIDTH: usize = 80;
const INDENT: usize = 24;

/// A plain-text list of the keys, their defaults and their meanings.
pub fn parameter_help() -> String {
    let parameters = PARAMETERS.iter().map(|parameter| {
        let mut meaning = parameter.meaning.to_owned();
        let forms = match parameter.domain {
            Domain::Forms(Forms { tables: [_, ..], .. }) | Domain::Words(_) => parameter.domain.to_string(),
            _ => String::new(),
        };
        // Tables go without spaces, as on a command line, so that no line breaks inside one.
        let forms = forms.replace("{ ", "{").replace(" }", "}").replace(" = ", "=");
        let defaults = other_defaults(parameter);
        let defaults = if defaults.is_empty() { defaults } else { format!("default {defaults}") };
        let mut notes = [forms, scope(parameter), defaults].map(|note| note.replace('`', "")).to_vec();
        notes.retain(|note| !note.is_empty());
        if !notes.is_empty() {
            meaning += &format!(" [{}]", notes.join("; "));
        }
        help_entry(&format!("{}={}", parameter.path, parameter.default_value()), &meaning)
    });
    let settings = MEANINGS.map(|(key, shown, meaning)| {
        let default = count_named(key).and_then(|count| count.default).map(|default| default.to_string());
        help_entry(&format!("{key}={}", default.as_deref().unwrap_or(shown)), meaning)
    });
    let forms = [
        help_entry("KEY=FORMULA", "A number computed from other keys, such as lr=0.8/d"),
        help_entry("KEY={uniform=[A,B]}", "Tune among quasi-random values; or log_uniform"),
    ];
    parameters.chain(settings).chain(forms).collect()
}

/// The trainers that it applies to, unless that is all of them.
fn scope(parameter: &Parameter) -> String {
    let names = parameter.trainers().into_iter().map(|trainer| trainer.name.to_owned());
    match Trainer::all().filter(|&trainer| !parameter.applies_to(trainer)).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [other] => format!("not {}", other.name),
        [first, second] => format!("not {} or {}", first.name, second.name),
        _ => format!("{} only", listed(names.collect(), "and")),
    }
}

fn other_defaults(parameter: &Parameter) -> String {
    let other = |trainer: Trainer| {
        let cell = Cell::for_trainer(trainer);
        let default =
            parameter.shown(&cell).map_or("none".to_owned(), |_| parameter.value(&cell).to_string());
        let differs = parameter.value(&cell) != parameter.default_value() && parameter.path != "trainer";
        differs.then(|| format!("`{default}` for {}", trainer.name))
    };
    parameter.trainers().into_iter().filter_map(other).collect::<Vec<_>>().join(", ")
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
    use crate::campaign::limits::{
        MAX_COMPUTED_VALUES, MAX_LISTED_STEPS, MAX_NAME_CHARS, MAX_PRIORITY, MAX_SEARCHED_CELLS, MAX_SEEDS,
        MAX_SWEEPS, MAX_TRIALS, MAX_TUNE_SEEDS,
    };
    use crate::campaign::precision::DEFAULT_GROWTH;
    use crate::cell::target::{EXPRESSION_LIMITS, MAX_TABLE_CHARS};
    use crate::text::number::with_separators;
    use crate::trainers::constraint::Constraint;

    const DOCS: &str = include_str!("../../../docs/reference/campaigns.md");

    #[test]
    fn help_shows_every_default_in_narrow_lines() {
        let help = parameter_help();
        for parameter in PARAMETERS {
            assert!(help.contains(&format!("  {}={} ", parameter.path, parameter.default_value())), "{help}");
        }
        assert!(
            MEANINGS.iter().any(|(.., meaning)| meaning.ends_with(&format!("{DEFAULT_GROWTH} times seeds")))
        );
        assert!(help.lines().all(|line| line.len() <= HELP_WIDTH), "{help}");
    }

    #[test]
    fn the_docs_hold_the_declared_parameters() {
        let rows = PARAMETERS.iter().map(|parameter| {
            let (name, default) = (parameter.path, parameter.default_value());
            let defaults = format!("`{default}`, {}", other_defaults(parameter));
            let (defaults, trainers) = (defaults.trim_end_matches(", "), scope(parameter));
            format!("| `{name}` | {defaults} | {trainers} | {} | {} |\n", parameter.domain, parameter.meaning)
        });
        let table = format!("|---|---|---|---|---|\n{}\n", rows.collect::<String>());
        assert!(DOCS.contains(&table), "docs/reference/campaigns.md should hold:\n{table}");
    }

    #[test]
    fn the_docs_state_the_limits() {
        let constraints =
            Constraint::of(Trainer::all()).into_iter().map(|constraint| constraint.rule.to_owned());
        let sizes = [
            format!("{} trials", with_separators(MAX_TRIALS)),
            format!("{} for `max_seeds`", with_separators(MAX_SEEDS)),
            format!("{DEFAULT_GROWTH} × `seeds`"),
            format!("{} for `tune_seeds`", with_separators(MAX_TUNE_SEEDS)),
            format!("{} cells that one search", with_separators(MAX_SEARCHED_CELLS)),
            format!("{} computed values", with_separators(MAX_COMPUTED_VALUES)),
            format!("A formula: {} characters", crate::values::formula::MAX_FORMULA_CHARS),
            format!("{} sweeps", with_separators(MAX_SWEEPS as u64)),
            format!("{} steps", with_separators(MAX_LISTED_STEPS)),
            format!("{MAX_NAME_CHARS} characters"),
            format!("from 1 to {MAX_PRIORITY}"),
            format!("{} characters", with_separators(EXPRESSION_LIMITS.chars as u64)),
            format!("{} deep", crate::values::expression::MAX_NESTING),
            format!("{} products", with_separators(EXPRESSION_LIMITS.products as u64)),
            format!("{} characters", with_separators(MAX_TABLE_CHARS as u64)),
        ];
        for limit in constraints.chain(sizes) {
            assert!(DOCS.contains(&limit), "docs/reference/campaigns.md should say: {limit}");
        }
    }
}
