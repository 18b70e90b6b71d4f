//! The steps from a recipe to a dataset.

use std::path::Path;

use latentsweep_common::{Content, Nouns, Preparation};

use crate::annotations::Annotations;
use crate::dataset::Dataset;
use crate::error::{ImportError, Result, quoted, reading, refuse};
use crate::formats::{self, Format, Source};
use crate::recipe::Recipe;
use crate::summary::{ImportSummary, Progress, Stage};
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
        let table = recipe
            .annotations
            .as_ref()
            .map(|path| reading(path, || read_annotations(path, &recipe)))
            .transpose()?;
        let format = Format::of(&recipe)?;
        let as_it_is = format == Format::Table
            && recipe.normalize.is_none()
            && (recipe.is_implied || recipe.standardize == Some(true));
        if as_it_is {
            recipe.normalize = Some(false);
        }
        let mut summary = ImportSummary::default();
        let mut reading_progress = |done, total| progress(Progress { stage: Stage::Reading, done, total });
        let source = formats::read(format, &recipe, table.as_ref(), &mut summary, &mut reading_progress)?;
        let steps = Steps { recipe: &recipe, format, as_it_is, summary: &mut summary };
        match steps.prepare(source, table, progress) {
            Ok((dataset, preparation)) => Ok(Imported { name: recipe.name, dataset, preparation, summary }),
            Err(error) => Err(error.after(&summary)),
        }
    })
}

fn read_annotations(path: &Path, recipe: &Recipe) -> Result<Annotations> {
    let table = Annotations::read(path, &recipe.label)?;
    recipe
        .columns()
        .chain(recipe.annotations_id.as_deref())
        .try_for_each(|name| table.column(name).map(drop))?;
    Ok(table)
}

struct Steps<'a> {
    recipe: &'a Recipe,
    format: Format,
    /// Whether the values are taken as they are by default, and not because the user said so.
    as_it_is: bool,
    summary: &'a mut ImportSummary,
}

impl Steps<'_> {
    fn prepare(
        mut self,
        mut source: Source,
        table: Option<Annotations>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(Dataset, Preparation)> {
        let mut step = |done| progress(Progress { stage: Stage::Preparing, done, total: 4 });
        step(0);
        let recipe = self.recipe;
        let mut wanted = reading(&recipe.matrix, || self.wanted_features(&source))?;
        let (table, table_rows) = match (table.zip(recipe.annotations.as_ref()), source.annotations.take()) {
            (Some((table, path)), _) => {
                let join = reading(path, || join::join(&source.ids, &table, recipe, self.summary))?;
                let holds_ids = |feature: usize| source.features.names[feature] == join.ids.name;
                if source.is_plain_table {
                    source.features.leave_out(&mut wanted, holds_ids, "that holds the ids", self.summary);
                }
                let rows = join.rows;
                (table, rows)
            }
            (None, Some(own)) => (own, (0..source.entries.shape().0).map(Some).collect()),
            (None, None) => {
                refuse!("the matrix has no labels of its own; name a table of them as `annotations`")
            }
        };
        let mut classes = select::classify(&table, table_rows, recipe, self.summary)?;
        reading(&recipe.matrix, || {
            select::drop_incomplete(&mut classes, &source.gaps, recipe, self.summary)
        })?;

        let has_barcodes =
            source.ids.iter().filter_map(|ids| ids.values().first()).any(|id| join::is_barcode(id));
        let (names, summary) = (&source.features.names, self.summary);
        let mut rows = source.entries.into_rows()?;
        prepare::keep_features(&mut rows, names.len(), &wanted);
        step(1);
        let holds_counts = prepare::holds_counts(&rows, recipe, summary)?;
        let classes = prepare::filter_examples(&mut rows, &classes, recipe.min_counts, summary);
        let (class_names, labels) = select::number_classes(&classes, recipe, summary)?;
        let kept = prepare::filter_features(&mut rows, names.len(), &wanted, recipe, summary)?;
        step(2);
        if holds_counts {
            if source.is_plain_table && recipe.normalize.is_none() && !has_barcodes {
                suspicions::before_normalising_a_table(&rows, wanted.len(), summary);
            } else {
                suspicions::of_genes_in_parts(names, &wanted, summary);
            }
            suspicions::of_dominant_features(&rows, names, &kept, summary);
            prepare::normalize(&mut rows, summary);
        } else if self.as_it_is {
            suspicions::of_a_table_taken_as_it_is(&rows, wanted.len(), summary);
        }
        let content = match summary.nouns {
            _ if holds_counts => Content::Counts,
            Nouns::ROWS => Content::Table,
            _ => Content::Expression,
        };
        if content == Content::Table && recipe.standardize.is_none() {
            suspicions::of_scales(&rows, names, &kept, summary);
        }
        let preparation = Preparation {
            content,
            by_variance: rows.values().iter().any(|value| *value < 0.0),
            standardized: recipe.standardize == Some(true),
            min_counts: recipe.min_counts,
            min_examples: recipe.min_examples.unwrap_or(1),
            largest_class: labels
                .iter()
                .fold(vec![0; class_names.len()], |mut sizes, &label| {
                    sizes[usize::from(label)] += 1;
                    sizes
                })
                .into_iter()
                .max(),
        };
        step(3);
        let names = prepare::distinct_names(names, summary)?;
        let ranked = prepare::rank(&mut rows, names.len(), kept, preparation.by_variance, summary);
        let ranked = ranked.into_iter().map(|feature| names[feature].clone()).collect();
        let dataset = Dataset::new(ranked, class_names, labels, rows, preparation.standardized)
            .map_err(ImportError::new)?;
        step(4);
        if preparation.standardized {
            let Nouns { example, feature } = summary.nouns;
            summary
                .note(format!("each trial will standardise the {feature}s by its own training {example}s"));
        }
        summary.note(format!("kept {}", summary.nouns.sizes(dataset.examples(), dataset.features())));
        Ok((dataset, preparation))
    }

    fn wanted_features(&mut self, source: &Source) -> Result<Vec<usize>> {
        let (recipe, features) = (self.recipe, &source.features);
        // A table has neither types nor genomes, and its reader skips what is ignored, which need not be numbers.
        if self.format == Format::Table {
            return Ok((0..features.names.len()).collect());
        }
        if let Some(idle) =
            recipe.ignore.iter().find(|pattern| !features.names.iter().any(|name| pattern.matches(name)))
        {
            refuse!("it has no feature {} to ignore", quoted(&idle.0));
        }
        let mut wanted = features.wanted(recipe, self.summary)?;
        let is_ignored = |feature: usize| recipe.ignores(&features.names[feature]);
        features.leave_out(&mut wanted, is_ignored, "listed under `ignore`", self.summary);
        Ok(wanted)
    }
}
