//! Choosing examples by their annotations, and giving each a class.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use latentsweep_common::{counted, quoted, some_of};

use crate::annotations::Annotations;
use crate::error::{Result, refuse};
use crate::limits::{MAX_CLASSES, MAX_NAME_BYTES, MIN_CLASS_EXAMPLES};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

/// Each example's class, or none if `keep`, a missing label or `[classes]` drops it. `rows` gives each example's row in `table`.
pub(crate) fn classify<'a>(
    table: &'a Annotations,
    mut rows: Vec<Option<usize>>,
    recipe: &'a Recipe,
    summary: &mut ImportSummary,
) -> Result<Vec<Option<&'a str>>> {
    for (name, wanted) in &recipe.keep {
        let column = table.column(name)?;
        if let Some(unknown) = wanted.iter().find(|value| !column.contains(value)) {
            let held = some_of(column.values());
            refuse!("`keep` asks for {} in {}, which holds {held}", quoted(unknown), quoted(name));
        }
        let dropped = retain(&mut rows, |row| wanted.iter().any(|value| column.get(row) == Some(value)));
        let any = if wanted.len() > 1 { "one of " } else { "" };
        summary.dropped_examples(
            dropped,
            format_args!("whose {} is not {any}{}", quoted(name), some_of(wanted)),
        );
    }
    let labels = table.column(&recipe.label)?;
    let unlabelled = retain(&mut rows, |row| labels.get(row).is_some());
    if unlabelled > 0 {
        summary.dropped_examples(unlabelled, "with no label");
    }
    let labelled = rows.into_iter().map(|row| labels.get(row?));
    if recipe.classes.is_none() {
        return Ok(in_one_case(labelled.collect(), summary));
    }

    let class_of = recipe.class_of_label()?;
    if let Some(unknown) = class_of.keys().find(|label| !labels.contains(label)) {
        let held = some_of(labels.values());
        refuse!("[classes] names the label {}, but {} holds {held}", quoted(unknown), quoted(&labels.name));
    }
    let others = tally(labelled.clone().flatten().filter(|label| !class_of.contains_key(label)));
    let which = if others.is_empty() { String::new() } else { format!(": {}", some_of(others.keys())) };
    summary.dropped_examples(others.values().sum(), format_args!("whose label is in no class{which}"));
    Ok(labelled.map(|label| class_of.get(label?).copied()).collect())
}

/// Gives labels that differ only in case their commonest spelling.
fn in_one_case<'a>(labels: Vec<Option<&'a str>>, summary: &mut ImportSummary) -> Vec<Option<&'a str>> {
    let mut spellings = Vec::from_iter(tally(labels.iter().flatten().copied()));
    spellings.sort_by_key(|&(_, uses)| Reverse(uses));
    let mut commonest = BTreeMap::new();
    let merge =
        |(label, _): (&'a str, usize)| (label, *commonest.entry(label.to_lowercase()).or_insert(label));
    let merged: BTreeMap<_, _> = spellings.into_iter().map(merge).collect();
    let changed = merged.iter().filter(|(from, to)| from != to).map(|(from, to)| format!("{from} as {to}"));
    summary.note_names("merged labels that differ only in case, which [classes] would keep apart", changed);
    labels.into_iter().map(|label| Some(merged[label?])).collect()
}

/// Drops the examples that lack a value, if the recipe allows it. `gaps` describes the first gap of each.
pub(crate) fn drop_incomplete(
    classes: &mut [Option<&str>],
    gaps: &BTreeMap<usize, String>,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<()> {
    let example = summary.nouns.example;
    let needed: Vec<_> = gaps.iter().filter(|&(&index, _)| classes[index].take().is_some()).collect();
    match needed.first() {
        None => {}
        Some((_, first)) if recipe.drop_incomplete => {
            summary.dropped_examples(needed.len(), format_args!("with a missing value; {first}"));
        }
        Some((_, first)) => refuse!(
            "{first}. Fill the gaps, set `drop_incomplete = true` to drop the {} with any, or list the {} under \
             `ignore`",
            counted(needed.len(), example),
            summary.nouns.feature,
        ),
    }
    Ok(())
}

/// Drops the classes that are too small to train and test on. Returns the names of the rest in alphabetical order,
/// and for each example that remains its index into them.
pub(crate) fn number_classes(
    classes: &mut [Option<&str>],
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<(Vec<String>, Vec<u16>)> {
    let (example, label) = (summary.nouns.example, quoted(&recipe.label));
    let mut sizes = tally(classes.iter().flatten().copied());
    if sizes.is_empty() {
        refuse!("no {example} passes the filters");
    }
    for (class, _) in recipe.classes.iter().flatten() {
        sizes.entry(class).or_insert(0);
    }
    let small: BTreeMap<_, _> = sizes.extract_if(.., |_, size| *size < MIN_CLASS_EXAMPLES).collect();
    let (dropped, names) = (small.values().sum(), some_of(small.keys()));
    let too_small = format!("in classes of fewer than {MIN_CLASS_EXAMPLES}");
    if dropped > sizes.values().sum() {
        refuse!(
            "most {example}s are {too_small}, which is too few to train and test on: {names}. If {label} is a \
             measurement, choose a column of classes, or else merge its values under [classes]"
        );
    } else if !small.is_empty() {
        classes.iter_mut().for_each(|class| *class = class.filter(|class| sizes.contains_key(class)));
        summary.dropped_examples(dropped, format_args!("{too_small}: {names}"));
    }
    if sizes.len() > MAX_CLASSES {
        refuse!("{label} gives {} classes, and the limit is {MAX_CLASSES}", sizes.len());
    }
    if sizes.len() < 2 {
        let class = some_of(sizes.keys());
        refuse!("every {example} is of the class {class}, and learning needs at least two classes");
    }
    if let Some(class) = sizes.keys().find(|class| class.len() > MAX_NAME_BYTES) {
        refuse!("the name of the class {} is longer than {MAX_NAME_BYTES} bytes", quoted(class));
    }
    let names: Vec<_> = sizes.into_keys().map(str::to_owned).collect();
    let labels = classes
        .iter()
        .flatten()
        .map(|&class| names.partition_point(|name| name.as_str() < class) as u16)
        .collect();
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
