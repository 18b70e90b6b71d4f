//! The steps from a recipe to a dataset.

use std::path::{Path, PathBuf};

use latentsweep_common::{Content, Preparation};

use crate::annotations::Annotations;
use crate::dataset::{Dataset, Treatment};
use crate::error::{ImportError, Result, reading, refuse};
use crate::formats::{self, Format, RawMatrix};
use crate::recipe::Recipe;
use crate::summary::{ImportSummary, Progress};
use crate::{join, prepare, select, suspicions};

#[derive(Debug)]
pub struct Imported {
    /// The recipe's `name`, or else the stem of its file.
    pub name: String,
    pub dataset: Dataset,
    pub preparation: Preparation,
    pub summary: ImportSummary,
}

/// Reads and prepares the files that a recipe names. It writes nothing.
///
/// `settings` are `key=value` texts that overrule the recipe. If one gives the `label`, `file` may be the data itself.
pub fn import(
    file: &Path,
    settings: &[String],
    progress: &mut dyn FnMut(Progress),
) -> std::result::Result<Imported, ImportError> {
    reading(file, || {
        let mut recipe = Recipe::load(file, settings)?;
        // The annotations come first, so that a misspelt column is refused before a long read.
        let read = |path: &PathBuf| reading(path, || Annotations::read(path, &recipe));
        let table = recipe.annotations.as_ref().map(read).transpose()?;
        let format = Format::of(&recipe)?;
        if format == Format::Table && recipe.standardize == Some(true) {
            recipe.normalize.get_or_insert(false);
        }
        let mut summary = ImportSummary::default();
        let mut reading_progress = |done, total| progress(Progress { stage: "reading", done, total });
        let raw = formats::read(format, &recipe, table.as_ref(), &mut summary, &mut reading_progress);
        let raw = raw.map_err(|error| error.in_file(&recipe.matrix).after(&summary))?;
        progress(Progress { stage: "preparing", done: 0, total: 1 });
        let prepared = prepare(raw, table, format, &recipe, &mut summary);
        let (dataset, preparation) = prepared.map_err(|error| error.after(&summary))?;
        Ok(Imported { name: recipe.name, dataset, preparation, summary })
    })
}

fn prepare(
    mut raw: RawMatrix,
    table: Option<Annotations>,
    format: Format,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<(Dataset, Preparation)> {
    let mut wanted = match format {
        // A table has neither types nor genomes, and its reader has skipped what is ignored.
        Format::Table => (0..raw.features.names.len()).collect(),
        _ => reading(&recipe.matrix, || raw.features.wanted(recipe, summary))?,
    };
    let (table, table_rows) = match (table.zip(recipe.annotations.as_ref()), raw.annotations.take()) {
        (Some((table, path)), _) => {
            let join::Join { rows, ids } = reading(path, || join::join(&raw.ids, &table, recipe, summary))?;
            let holds_ids =
                |feature: usize| format == Format::Table && raw.features.names[feature] == ids.name;
            raw.features.leave_out(&mut wanted, holds_ids, "that holds the ids", summary);
            (table, rows)
        }
        (None, Some(own)) => (own, (0..raw.entries.shape().0).map(Some).collect()),
        (None, None) => refuse!("the matrix has no labels of its own; name a table of them as `annotations`"),
    };
    let mut classes = select::classify(&table, table_rows, recipe, summary)?;
    reading(&recipe.matrix, || select::drop_incomplete(&mut classes, &raw.gaps, recipe, summary))?;

    let (names, mut rows) = (&raw.features.names, raw.entries.into_rows()?);
    prepare::keep_features(&mut rows, names.len(), &wanted);
    let content = match raw.content {
        Some(content) => content,
        None if prepare::holds_counts(&rows, recipe, summary)? => Content::Counts,
        None => Content::Expression,
    };
    prepare::filter_examples(&rows, &mut classes, recipe.min_counts, summary);
    let (class_names, labels) = select::number_classes(&mut classes, recipe, summary)?;
    rows.edit(|example, _| classes[example].is_some());
    let mut kept = prepare::filter_features(&mut rows, names.len(), &wanted, recipe, summary)?;
    if content == Content::Counts {
        suspicions::of_genes_in_parts(names, &wanted, recipe)?;
        suspicions::of_dominant_features(&rows, names, &kept, recipe)?;
        prepare::normalize(&mut rows, summary);
    }
    let mut class_sizes = vec![0; class_names.len()];
    labels.iter().for_each(|&label| class_sizes[usize::from(label)] += 1);
    let is_ordinary = content == Content::Ordinary;
    let preparation = Preparation {
        content,
        by_variance: is_ordinary || rows.values().iter().any(|value| *value < 0.0),
        standardized: is_ordinary || recipe.standardize == Some(true),
        min_counts: recipe.min_counts,
        min_examples: recipe.min_examples.unwrap_or(1),
        largest_class: class_sizes.into_iter().max(),
        columns: raw.columns,
    };
    let names = prepare::distinct_names(names, summary)?;
    if !is_ordinary {
        prepare::rank(&rows, names.len(), &mut kept, preparation.by_variance, summary);
    }
    prepare::renumber(&mut rows, names.len(), kept.iter().copied().zip(0..));
    let names = kept.into_iter().map(|feature| names[feature].clone()).collect();
    let dataset = Dataset::new(names, class_names, labels, rows, Treatment::of(Some(preparation)))
        .map_err(ImportError::new)?;
    if dataset.treatment == Treatment::Standardized {
        summary.note("each trial will standardise the genes by its own training cells");
    }
    summary.note(format!("kept {}", summary.nouns.sizes(dataset.examples(), dataset.features())));
    Ok((dataset, preparation))
}
