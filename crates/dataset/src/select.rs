//! Choosing cells by their annotations, and giving each a class.

use std::collections::BTreeMap;

use latentsweep_common::counted;

use crate::annotations::Annotations;
use crate::error::{Result, listed, quoted, refuse};
use crate::limits::{MAX_CLASSES, MAX_NAME_BYTES, MIN_CLASS_CELLS};
use crate::recipe::Recipe;
use crate::report::Report;

/// Each cell's class, or none if `keep`, a missing label or `[classes]` drops it. `rows` gives each cell's row in `table`.
pub(crate) fn classify<'a>(
    table: &'a Annotations,
    mut rows: Vec<Option<usize>>,
    recipe: &'a Recipe,
    report: &mut Report,
) -> Result<Vec<Option<&'a str>>> {
    let absent = rows.iter().filter(|row| row.is_none()).count();
    if absent > 0 {
        report.dropped(absent, "cell", "with no row in the annotations");
    }
    for (name, wanted) in &recipe.keep {
        let column = table.column(name)?;
        if let Some(unknown) = wanted.0.iter().find(|value| !column.contains(value)) {
            refuse!(
                "`keep` asks for {} in {}, which holds {}",
                quoted(unknown),
                quoted(name),
                listed(column.values())
            );
        }
        let dropped = retain(&mut rows, |row| wanted.0.iter().any(|value| column.get(row) == Some(value)));
        let any = if wanted.0.len() > 1 { "one of " } else { "" };
        report.dropped(
            dropped,
            "cell",
            format_args!("whose {} is not {any}{}", quoted(name), listed(&wanted.0)),
        );
    }
    let labels = table.column(&recipe.label)?;
    report.dropped(retain(&mut rows, |row| labels.get(row).is_some()), "cell", "with no label");
    let labelled = rows.into_iter().map(|row| labels.get(row?));
    if recipe.classes.is_none() {
        return Ok(labelled.collect());
    }

    let class_of = recipe.class_of_label()?;
    if let Some(unknown) = class_of.keys().find(|label| !labels.contains(label)) {
        refuse!(
            "[classes] names the label {}, but {} holds {}",
            quoted(unknown),
            quoted(&labels.name),
            listed(labels.values())
        );
    }
    let others = tally(labelled.clone().flatten().filter(|label| !class_of.contains_key(label)));
    let which = if others.is_empty() { String::new() } else { format!(": {}", listed(others.keys())) };
    report.dropped(others.values().sum(), "cell", format_args!("whose label is in no class{which}"));
    Ok(labelled.map(|label| class_of.get(label?).copied()).collect())
}

/// The classes' names in alphabetical order, and each cell's index into them.
pub(crate) fn number_classes(cells: &[&str], recipe: &Recipe) -> Result<(Vec<String>, Vec<u16>)> {
    if cells.is_empty() {
        refuse!("no cell passes the filters");
    }
    let mut sizes = tally(cells.iter().copied());
    for (class, _) in recipe.classes.iter().flatten() {
        sizes.entry(class).or_insert(0);
    }
    if sizes.len() > MAX_CLASSES {
        refuse!("{} gives {} classes, and the limit is {MAX_CLASSES}", quoted(&recipe.label), sizes.len());
    }
    if let Some((class, &size)) = sizes.iter().find(|(_, size)| **size < MIN_CLASS_CELLS) {
        refuse!(
            "the class {} has too few cells: {}, where training and testing need {MIN_CLASS_CELLS}. \
             Merge it or leave it out under [classes]",
            quoted(class),
            counted(size, "cell"),
        );
    }
    if sizes.len() < 2 {
        refuse!(
            "every cell is of the class {}, and learning needs at least two classes",
            listed(sizes.keys())
        );
    }
    if let Some(class) = sizes.keys().find(|class| class.len() > MAX_NAME_BYTES) {
        refuse!("the name of the class {} is longer than {MAX_NAME_BYTES} bytes", quoted(class));
    }
    let names: Vec<_> = sizes.into_keys().map(str::to_owned).collect();
    let labels =
        cells.iter().map(|&class| names.partition_point(|name| name.as_str() < class) as u16).collect();
    Ok((names, labels))
}

/// Clears the rows that fail `test`, and counts them.
fn retain(rows: &mut [Option<usize>], test: impl Fn(usize) -> bool) -> usize {
    rows.iter_mut().filter_map(|row| row.take_if(|row| !test(*row))).count()
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_insert(0) += 1);
    counts
}
