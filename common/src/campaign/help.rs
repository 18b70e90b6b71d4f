//! The reference to the keys of a campaign.

use crate::campaign::limits::MAX_PRIORITY;
use crate::campaign::{
    DEFAULT_CANDIDATES, DEFAULT_GROWTH, DEFAULT_PRIORITY, DEFAULT_SEEDS, DEFAULT_TUNE_SEEDS,
};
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
        let defaults = Some(other_defaults(parameter)).filter(|defaults| !defaults.is_empty());
        let defaults = defaults.map(|defaults| format!("default {defaults}")).unwrap_or_default();
        let notes = [forms, scope(parameter), defaults].map(|note| note.replace('`', ""));
        let notes: Vec<_> = notes.into_iter().filter(|note| !note.is_empty()).collect();
        if !notes.is_empty() {
            meaning += &format!(" [{}]", notes.join("; "));
        }
        (format!("{}={}", parameter.path, parameter.default_value()), meaning)
    });
    let settings = [
        (format!("seeds={DEFAULT_SEEDS}"), "Trials in each cell; or list them, as in seed=3,7".to_owned()),
        (
            "precision=P".to_owned(),
            "Add seeds to each cell until the median's interval is within this share of it, such as 0.05"
                .to_owned(),
        ),
        (
            "max_seeds=N".to_owned(),
            format!("The most seeds that precision gives a cell; by default {DEFAULT_GROWTH} times seeds"),
        ),
        ("KEY=FORMULA".to_owned(), "A number computed from other keys, such as lr=0.8/d".to_owned()),
        (
            "tune=KEY,KEY".to_owned(),
            "Give each cell the values of these keys that need the fewest samples".to_owned(),
        ),
        (format!("tune_seeds={DEFAULT_TUNE_SEEDS}"), "The seeds on which tune tries a candidate".to_owned()),
        (
            "minimize=METRIC".to_owned(),
            "Tune by this metric, such as loss, in place of the samples; or maximize".to_owned(),
        ),
        ("KEY={uniform=[A,B]}".to_owned(), "Tune among quasi-random values; or log_uniform".to_owned()),
        (format!("candidates={DEFAULT_CANDIDATES}"), "How many such values are drawn".to_owned()),
        (
            "boundary=KEY".to_owned(),
            "Search this axis for where half the seeds reach the threshold".to_owned(),
        ),
        ("law=FORMULA".to_owned(), "A law for reports to fit to the loss, such as E+A/N^a".to_owned()),
        ("name=NAME".to_owned(), "The campaign's name; by default, that of its file".to_owned()),
        (
            format!("priority={DEFAULT_PRIORITY}"),
            format!("The campaign's weight when it shares workers, up to {MAX_PRIORITY}"),
        ),
        (
            "target_accuracy=A".to_owned(),
            "With a dataset, report the training size that reaches it".to_owned(),
        ),
        ("params={KEY=VALUE}".to_owned(), "The parameters of your own program".to_owned()),
        ("zip=KEY,KEY".to_owned(), "Axes that advance together instead of being crossed".to_owned()),
        ("exclude={KEY=VALUE}".to_owned(), "Cells to leave out".to_owned()),
    ];
    parameters.chain(settings).map(|(setting, meaning)| help_entry(&setting, &meaning)).collect()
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
        MAX_COMPUTED_VALUES, MAX_LISTED_STEPS, MAX_NAME_CHARS, MAX_SEARCHED_CELLS, MAX_SEEDS, MAX_SWEEPS,
        MAX_TRIALS, MAX_TUNE_SEEDS,
    };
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
