//! Checks on single keys and values, shared by every table of a campaign.

use std::collections::HashMap;

use super::limits::MAX_NAME_CHARS;
use super::problem::{Place, Problem, Problems};
use super::syntax::{Entry, Node};
use crate::cell::PARAMETERS;
use crate::text::wording::{is_control, nearest, one_of, quoted};
use crate::values::dataset::Catalog;
use crate::values::domain::Domain;
use crate::values::field::Field;
use crate::values::value::Value;

pub(super) const RANGE_FIELDS: [&str; 4] = ["from", "to", "step", "factor"];

/// What other tools call our keys. These are suggested, never accepted.
const SYNONYMS: &[(&str, &str)] = &[
    ("batch_size", "batch"),
    ("budget", "max_samples"),
    ("dim", "d"),
    ("dimension", "d"),
    ("features", "d"),
    ("hidden", "width"),
    ("learning_rate", "lr"),
    ("n_seeds", "seeds"),
    ("noise", "delta"),
    ("normalize", "normalise"),
    ("optimiser", "optimizer"),
    ("samples", "max_samples"),
    ("stop", "to"),
    ("start", "from"),
];

pub(super) fn parameter_names() -> Vec<&'static str> {
    PARAMETERS.iter().map(|parameter| parameter.path).collect()
}

pub(super) fn unknown_key(key: &str, place: Place, known: &[&str]) -> Problem {
    let synonym = SYNONYMS.iter().find(|(other, ours)| *other == key && known.contains(ours));
    let help = match synonym.map(|(_, ours)| *ours).or_else(|| nearest(key, known.iter().copied())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("here a key can be {}", one_of(known.iter().copied())),
    };
    Problem::new(format!("unknown key {}", quoted(key))).at(place).help(help)
}

pub(super) fn unknown_dataset(name: &str, catalog: &Catalog) -> Problem {
    let names = || catalog.keys().map(String::as_str);
    let help = match nearest(name, names()) {
        Some(near) => format!("did you mean {}?", quoted(near)),
        None if catalog.is_empty() => {
            "the store has none; `latentsweep dataset import RECIPE` adds one".to_owned()
        }
        None => "`latentsweep dataset list` shows those in the store".to_owned(),
    };
    Problem::new(format!("no dataset is named {}", quoted(name))).help(help)
}

/// The value of each of the `known` keys of a table.
pub(super) fn fields<'a, const N: usize>(
    table: &'a Node,
    known: [&str; N],
    problems: &mut Problems,
) -> [Option<&'a Node>; N] {
    let entries = distinct_by(table.entries(), problems, |entry| &entry.key);
    known.map(|name| entries.iter().find(|entry| entry.key == name).map(|entry| &entry.value))
}

pub(super) fn read_count((key, min, max): (&str, u64, u64), node: &Node) -> Result<u64, Problem> {
    read_value((key, Domain::Integer { min, max }), node).map(|value| u64::from_value(&value).unwrap_or(min))
}

/// The first entry for each key. TOML itself lets `d` and `D` both through.
pub(super) fn distinct_by<'a>(
    entries: &'a [Entry],
    problems: &mut Problems,
    key: impl Fn(&'a Entry) -> &'a str,
) -> Vec<&'a Entry> {
    let mut first_places = HashMap::new();
    let is_first = |entry: &&'a Entry| {
        let first = *first_places.entry(key(entry)).or_insert(entry.key_place);
        if first != entry.key_place && !problems.has_more {
            problems.add(
                Problem::new(format!("{} is given twice", quoted(key(entry))))
                    .at(entry.key_place)
                    .labelled(first, "first given here")
                    .help("give it once, with several values as a list"),
            );
        }
        first == entry.key_place
    };
    entries.iter().filter(is_first).collect()
}

pub(super) fn read_value((key, domain): (&str, Domain), node: &Node) -> Result<Value, Problem> {
    domain.parse(node.scalar(key)?).map_err(|reason| node.refusal(key, reason))
}

/// Reads a table that is one value. `None` if it is not meant as one, and so may be a range.
pub(super) fn read_table((key, domain): (&str, Domain), entries: &[Entry]) -> Option<Result<Value, Problem>> {
    let forms = domain.tables();
    let form_of = |entry: &Entry| forms.iter().find(|form| form.key == entry.key);
    let Some((entry, form)) = entries.iter().find_map(|entry| Some((entry, form_of(entry)?))) else {
        let first = entries.first().filter(|_| !forms.is_empty())?;
        let mut known: Vec<_> = forms.iter().map(|form| form.key).collect();
        known.extend(domain.range_ends().iter().flat_map(|_| RANGE_FIELDS));
        return (!known.contains(&first.key.as_str()))
            .then(|| Err(unknown_key(&first.key, first.key_place, &known)));
    };
    if let Some(extra) = entries.iter().find(|other| other.key_place != entry.key_place) {
        let problem = Problem::new(format!("a `{key}` with `{}` takes no other key", form.key));
        return Some(Err(problem.at(extra.key_place).help("for an axis, list several tables")));
    }
    let nodes = entry.value.items();
    let items: Result<Vec<_>, _> = nodes.iter().map(|node| node.scalar(form.key)).collect();
    Some(items.and_then(|items| {
        form.read(&items).map_err(|(index, reason)| {
            let place = index.map_or(entry.value.place, |index| nodes[index].place);
            Problem::new(format!("`{}` in `{key}` {reason}", form.key)).at(place)
        })
    }))
}

pub(super) fn check_name(name: &str) -> Result<String, Problem> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(is_control) {
        let rule = format!("1 to {MAX_NAME_CHARS} characters, with no control characters");
        return Err(Problem::new(format!("`name` must be {rule}, not {}", quoted(name))));
    }
    Ok(name.to_owned())
}
