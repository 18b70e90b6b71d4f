//! The formats of a matrix, told apart by their content.

mod hdf5;
mod lists;
mod market;
mod raw;
mod table;
mod tenx;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;

use latentsweep_common::counted;

use self::raw::OnProgress;
pub(crate) use self::raw::RawMatrix;
use crate::annotations::{Annotations, Column};
use crate::error::{Result, reading, refuse};
use crate::features::Features;
use crate::limits::{MAX_EXAMPLES, MAX_FEATURES};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;
use crate::table::is_arff;
use crate::text::{self, unzipped_name};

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
        text::lines(path, None)?.take(512).read_to_end(&mut start)?;
        let name = path.to_string_lossy().to_lowercase();
        let named = |extension| unzipped_name(&name).ends_with(extension);
        if start.is_empty() {
            refuse!("it is empty");
        } else if text::unzipped(path)?.fill_buf()?.starts_with(hdf5::SIGNATURE) {
            Ok(Self::Hdf5)
        } else if named(".h5") || named(".h5ad") {
            refuse!("it is not an HDF5 file, despite its name");
        } else if start.trim_ascii_start().starts_with(b"%") && !is_arff(path)? || named(".mtx") {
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
            ("cells_in", recipe.examples_in.is_some(), (self != Self::Hdf5, "`matrix` is not HDF5")),
            ("decimal", recipe.decimal.is_some(), table),
            ("header", recipe.header.is_some(), table),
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
) -> Result<RawMatrix> {
    let raw = match format {
        Format::Folder => tenx::read_folder(recipe, progress)?,
        Format::Market => tenx::read_bare(recipe, progress)?,
        Format::Hdf5 => hdf5::read(recipe, annotations, progress)?,
        Format::Table => table::read(recipe, annotations, summary, progress)?,
    };
    let (examples, features) = raw.entries.shape();
    let sizes = summary.nouns.sizes(examples, features);
    if examples > MAX_EXAMPLES || features > MAX_FEATURES {
        refuse!("it has {sizes}; the limits are {MAX_EXAMPLES} and {MAX_FEATURES}");
    }
    let Features { names, types, genomes } = &raw.features;
    let ids = raw.ids.iter().map(Column::len).find(|&ids| ids != examples).unwrap_or(examples);
    let described = [types.len(), genomes.len()].into_iter().filter(|&length| length > 0);
    let named = described.chain([names.len()]).find(|&length| length != features).unwrap_or(features);
    if (ids, named) != (examples, features) {
        refuse!("its matrix is {examples} × {features}, but it names {}", summary.nouns.sizes(ids, named));
    }
    let (values, sum) = (counted(raw.entries.len(), "non-zero value"), raw.entries.sum());
    let total = format!(", with {values} summing to {}", (sum * 1e3).round() / 1e3);
    summary.note(format!("read {sizes}{}", if raw.content.is_none() { &total } else { "" }));
    Ok(raw)
}
