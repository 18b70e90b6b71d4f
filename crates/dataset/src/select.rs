//! Choosing examples by their annotations, and giving each a class.

use std::collections::BTreeMap;

use latentsweep_common::counted;

use crate::annotations::Annotations;
use crate::error::{Result, listed, quoted, refuse};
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
            refuse!(
                "`keep` asks for {} in {}, which holds {}",
                quoted(unknown),
                quoted(name),
                listed(column.values())
            );
        }
        let dropped = retain(&mut rows, |row| wanted.iter().any(|value| column.get(row) == Some(value)));
        let any = if wanted.len() > 1 { "one of " } else { "" };
        summary
            .dropped_examples(dropped, format_args!("whose {} is not {any}{}", quoted(name), listed(wanted)));
    }
    let labels = table.column(&recipe.label)?;
    let unlabelled = retain(&mut rows, |row| labels.get(row).is_some());
    if unlabelled > 0 {
        summary.dropped_examples(unlabelled, "with no label");
    }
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
    summary.dropped_examples(others.values().sum(), format_args!("whose label is in no class{which}"));
    Ok(labelled.map(|label| class_of.get(label?).copied()).collect())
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
    if needed.len() < gaps.len() {
        let count = counted(gaps.len() - needed.len(), &format!("incomplete {example}"));
        summary.note(format!("the {example}s dropped so far include {count}"));
    }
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

/// The classes' names in alphabetical order, and each example's index into them.
pub(crate) fn number_classes(
    examples: &[&str],
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<(Vec<String>, Vec<u16>)> {
    let example = summary.nouns.example;
    if examples.is_empty() {
        refuse!("no {example} passes the filters");
    }
    let mut sizes = tally(examples.iter().copied());
    for (class, _) in recipe.classes.iter().flatten() {
        sizes.entry(class).or_insert(0);
    }
    if sizes.len() > MAX_CLASSES {
        refuse!("{} gives {} classes, and the limit is {MAX_CLASSES}", quoted(&recipe.label), sizes.len());
    }
    if let Some((class, &size)) = sizes.iter().find(|(_, size)| **size < MIN_CLASS_EXAMPLES) {
        refuse!(
            "the class {} has too few {example}s: {}, where training and testing need {MIN_CLASS_EXAMPLES}. \
             Merge it or leave it out under [classes]",
            quoted(class),
            counted(size, example),
        );
    }
    if sizes.len() < 2 {
        refuse!(
            "every {example} is of the class {}, and learning needs at least two classes",
            listed(sizes.keys())
        );
    }
    if let Some(class) = sizes.keys().find(|class| class.len() > MAX_NAME_BYTES) {
        refuse!("the name of the class {} is longer than {MAX_NAME_BYTES} bytes", quoted(class));
    }
    if let Some(class) = sizes.keys().find(|class| class.contains(char::REPLACEMENT_CHARACTER)) {
        summary.warn(format_args!(
            "the class {} has a character that could not be read, as when a file mixes encodings; save it as UTF-8",
            quoted(class)
        ));
    }
    let names: Vec<_> = sizes.into_keys().map(str::to_owned).collect();
    let labels =
        examples.iter().map(|&class| names.partition_point(|name| name.as_str() < class) as u16).collect();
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
