//! The formats of a matrix, told apart by their content.

mod hdf5;
mod lists;
mod market;
mod table;
mod tenx;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use latentsweep_common::counted;

use crate::annotations::{Annotations, Column};
use crate::error::{Result, reading, refuse};
use crate::features::Features;
use crate::limits::{MAX_EXAMPLES, MAX_FEATURES};
use crate::matrix::Entries;
use crate::recipe::Recipe;
use crate::summary::ImportSummary;
use crate::text::{self, TextFile, unzipped_name};

/// Hears how much of the reading is done, and of what total.
type OnProgress<'a> = &'a mut dyn FnMut(u64, u64);

/// What a matrix file holds, with a row for each example.
#[derive(Debug)]
pub(crate) struct Source {
    pub entries: Entries,
    pub features: Features,
    /// The columns that could hold the examples' ids, with the likeliest first.
    pub ids: Vec<Column>,
    pub annotations: Option<Annotations>,
    /// For each example that lacks a value, where its first gap is.
    pub gaps: BTreeMap<usize, String>,
    /// Whether it is a table with a row for each example, and so could hold anything.
    pub is_plain_table: bool,
}

impl Source {
    fn new(entries: Entries, features: Features, ids: Vec<Column>) -> Self {
        Self { entries, features, ids, annotations: None, gaps: BTreeMap::new(), is_plain_table: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Folder,
    Market,
    Hdf5,
    Table,
}

impl Format {
    pub(crate) fn of(recipe: &Recipe) -> Result<Self> {
        let format = reading(&recipe.matrix, || Self::of_file(&recipe.matrix))?;
        format.refuse_idle_keys(recipe)?;
        Ok(format)
    }

    fn of_file(path: &Path) -> Result<Self> {
        if [".zgroup", "zarr.json"].iter().any(|marker| path.join(marker).exists()) {
            refuse!(
                "it is a Zarr store, which cannot be read; save it with `anndata.read_zarr(path).write_h5ad(…)`"
            );
        }
        if path.is_dir() {
            return Ok(Self::Folder);
        }
        let mut start = Vec::new();
        TextFile::ascii(path).read()?.take(512).read_to_end(&mut start)?;
        let name = path.to_string_lossy().to_lowercase();
        let named = |extension| unzipped_name(&name).ends_with(extension);
        if start.is_empty() {
            refuse!("it is empty");
        } else if text::unzipped(path)?.fill_buf()?.starts_with(hdf5::SIGNATURE) {
            Ok(Self::Hdf5)
        } else if named(".h5") || named(".h5ad") {
            refuse!("it is not an HDF5 file, despite its name");
        } else if start.trim_ascii_start().starts_with(b"%") || named(".mtx") {
            Ok(Self::Market)
        } else {
            Ok(Self::Table)
        }
    }

    /// A key that had no effect would leave the user believing that it had.
    fn refuse_idle_keys(self, recipe: &Recipe) -> Result<()> {
        let market = (matches!(self, Self::Folder | Self::Market), "`matrix` is a Matrix Market file");
        let table = (self == Self::Table, "`matrix` is a table");
        let joined = (recipe.annotations.is_some(), "there are `annotations`");
        let keys = [
            ("genes", recipe.genes.is_some(), market),
            ("barcodes", recipe.barcodes.is_some(), market),
            ("layer", recipe.layer.is_some(), (self == Self::Hdf5, "`matrix` is an .h5ad")),
            ("genome", !recipe.genomes.is_empty(), (self != Self::Table, "`matrix` is 10x data or an .h5ad")),
            (
                "cells_in",
                recipe.examples_in.is_some(),
                (self != Self::Hdf5, "`matrix` is a Matrix Market file or a table"),
            ),
            ("decimal", recipe.decimal.is_some(), table),
            ("header", recipe.header.is_some(), table),
            ("include", !recipe.include.is_empty(), table),
            ("drop_incomplete", recipe.drop_incomplete, table),
            ("matrix_id", recipe.matrix_id.is_some(), joined),
            ("matrix_id", recipe.matrix_id.is_some(), (!market.0, "`matrix` is a table or an .h5ad")),
            ("annotations_id", recipe.annotations_id.is_some(), joined),
        ];
        match keys.into_iter().find(|&(_, given, (applies, _))| given && !applies) {
            Some((key, _, (_, condition))) => refuse!("`{key}` applies only when {condition}"),
            None => Ok(()),
        }
    }
}

pub(crate) fn read(
    format: Format,
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    summary: &mut ImportSummary,
    progress: OnProgress,
) -> Result<Source> {
    reading(&recipe.matrix, || {
        let source = match format {
            Format::Folder => tenx::read_folder(recipe, progress)?,
            Format::Market => tenx::read_bare(recipe, progress)?,
            Format::Hdf5 => hdf5::read(recipe, annotations, progress)?,
            Format::Table => table::read(recipe, annotations, summary, progress)?,
        };
        let (examples, features) = source.entries.shape();
        let sizes = summary.nouns.sizes(examples, features);
        if examples > MAX_EXAMPLES || features > MAX_FEATURES {
            refuse!("it has {sizes}; the limits are {MAX_EXAMPLES} and {MAX_FEATURES}");
        }
        let Features { names, types, genomes } = &source.features;
        let ids = source.ids.iter().map(Column::len).find(|&ids| ids != examples).unwrap_or(examples);
        let described = [types.len(), genomes.len()].into_iter().filter(|&length| length > 0);
        let named = described.chain([names.len()]).find(|&length| length != features).unwrap_or(features);
        if (ids, named) != (examples, features) {
            refuse!(
                "its matrix is {examples} × {features}, but it names {}",
                summary.nouns.sizes(ids, named)
            );
        }
        summary.note(format!(
            "read {sizes}, with {} summing to {}",
            counted(source.entries.len(), "non-zero value"),
            (source.entries.sum() * 1e3).round() / 1e3,
        ));
        Ok(source)
    })
}
