//! The steps from a recipe to a dataset.

use std::path::Path;

use latentsweep_common::counted;

use crate::annotations::Annotations;
use crate::dataset::Dataset;
use crate::error::{ImportError, Result, reading, refuse};
use crate::formats::{self, Source};
use crate::recipe::Recipe;
use crate::report::{Progress, Report, Stage};
use crate::{join, prepare, select};

#[derive(Debug)]
pub struct Imported {
    /// The recipe's `name`, or else the stem of its file. Whether it suits a store is for the caller to judge.
    pub name: String,
    pub dataset: Dataset,
    pub report: Report,
}

/// Reads and prepares the files that a recipe names. It writes nothing.
pub fn import(
    recipe: &Path,
    progress: &mut dyn FnMut(Progress),
) -> std::result::Result<Imported, ImportError> {
    reading(recipe, || {
        let stem = || recipe.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let recipe = Recipe::load(recipe)?;
        // The table comes first, so that a misspelt column is refused before a long read.
        let table = recipe
            .annotations
            .as_ref()
            .map(|path| reading(path, || read_annotations(path, &recipe)))
            .transpose()?;
        let mut report = Report::default();
        let mut reading_progress = |done, total| progress(Progress { stage: Stage::Reading, done, total });
        let source = formats::read(&recipe, table.as_ref(), &mut report, &mut reading_progress)?;
        match prepare(source, table, &recipe, &mut report, progress) {
            Ok(dataset) => Ok(Imported { name: recipe.name.unwrap_or_else(stem), dataset, report }),
            Err(error) => Err(error.after(&report)),
        }
    })
}

fn read_annotations(path: &Path, recipe: &Recipe) -> Result<Annotations> {
    let table = Annotations::read(path, &recipe.label)?;
    recipe.columns().try_for_each(|name| table.column(name).map(drop))?;
    Ok(table)
}

fn prepare(
    source: Source,
    table: Option<Annotations>,
    recipe: &Recipe,
    report: &mut Report,
    progress: &mut dyn FnMut(Progress),
) -> Result<Dataset> {
    let mut step = |done| progress(Progress { stage: Stage::Preparing, done, total: 4 });
    step(0);
    let (cells, genes) = source.entries.shape();
    let (table, table_rows) = match (table.zip(recipe.annotations.as_ref()), source.annotations) {
        (Some((table, path)), _) => {
            let rows = reading(path, || join::join(&source.barcodes, &table, recipe, report))?;
            (table, rows)
        }
        (None, Some(own)) => (own, (0..cells).map(Some).collect()),
        (None, None) => refuse!("the matrix has no labels of its own; name a table of them as `annotations`"),
    };
    let classes = select::classify(&table, table_rows, recipe, report)?;

    let mut rows = source.entries.into_rows()?;
    prepare::drop_foreign(&mut rows, &source.foreign, report);
    step(1);
    let holds_counts = prepare::holds_counts(&rows, recipe, report)?;
    let classes = prepare::filter_cells(&mut rows, &classes, recipe.min_counts, report);
    let (class_names, labels) = select::number_classes(&classes, recipe)?;
    let kept =
        prepare::filter_genes(&mut rows, genes, &source.foreign, recipe.min_cells.unwrap_or(1), report)?;
    step(2);
    if holds_counts {
        prepare::normalize(&mut rows, report);
    }
    step(3);
    let names = prepare::distinct_names(&source.genes, report)?;
    let ranked = prepare::rank(&mut rows, genes, kept, report).into_iter().map(|gene| names[gene].clone());
    let dataset = Dataset::new(ranked.collect(), class_names, labels, rows).map_err(ImportError::new)?;
    step(4);
    report.note(format!(
        "kept {} and {}",
        counted(dataset.cells(), "cell"),
        counted(dataset.genes(), "gene")
    ));
    Ok(dataset)
}
