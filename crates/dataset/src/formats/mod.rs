//! The formats of a matrix, told apart by their content.

mod frame;
mod h5ad;
mod hdf5;
mod lists;
mod market;
mod survey;
mod table;
mod tenx;
mod tenx_h5;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;

use latentsweep_common::counted;

use crate::annotations::Annotations;
use crate::error::{Result, reading, refuse};
use crate::limits::{MAX_CELLS, MAX_GENES};
use crate::matrix::Entries;
use crate::recipe::Recipe;
use crate::report::Report;
use crate::text;

/// Hears how much of the reading is done, and of what total.
type OnProgress<'a> = &'a mut dyn FnMut(u64, u64);

/// What a matrix file holds, with a row for each cell.
#[derive(Debug)]
pub(crate) struct Source {
    pub entries: Entries,
    pub genes: Vec<String>,
    /// The ascending positions in `genes` of antibodies and the like, and of the genes of other genomes.
    pub foreign: Vec<usize>,
    pub barcodes: Vec<String>,
    pub annotations: Option<Annotations>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Folder,
    Market,
    Hdf5,
    Table,
}

pub(crate) fn read(
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    report: &mut Report,
    progress: OnProgress,
) -> Result<Source> {
    let path = &recipe.matrix;
    let format = reading(path, || format_of(path))?;
    refuse_idle_keys(recipe, format)?;
    reading(path, || {
        let source = match format {
            Format::Folder => tenx::read_folder(recipe, progress)?,
            Format::Market => tenx::read_bare(recipe, progress)?,
            Format::Hdf5 => hdf5::read(recipe, progress)?,
            Format::Table => table::read(recipe, annotations, report, progress)?,
        };
        let (cells, genes) = source.entries.shape();
        if cells > MAX_CELLS || genes > MAX_GENES {
            refuse!("it has {cells} cells and {genes} genes; the limits are {MAX_CELLS} and {MAX_GENES}");
        }
        let barcodes = source.barcodes.len();
        if (barcodes, source.genes.len()) != (cells, genes)
            || source.foreign.last().is_some_and(|&last| last >= genes)
        {
            refuse!(
                "its matrix is {cells} × {genes}, but it names {barcodes} cells and {} genes",
                source.genes.len()
            );
        }
        report.note(format!(
            "read {} and {}, with {} summing to {}",
            counted(cells, "cell"),
            counted(genes, "gene"),
            counted(source.entries.len(), "non-zero value"),
            (source.entries.sum() * 1e3).round() / 1e3,
        ));
        Ok(source)
    })
}

fn is_gene_type(kind: &str) -> bool {
    text::plain(kind).eq_ignore_ascii_case("Gene Expression")
}

/// The features of another type than genes, if there are genes at all.
fn other_features<'a>(types: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let is_gene: Vec<_> = types.map(is_gene_type).collect();
    let any_genes = is_gene.contains(&true);
    (0..is_gene.len()).filter(|&feature| any_genes && !is_gene[feature]).collect()
}

fn format_of(path: &Path) -> Result<Format> {
    if path.is_dir() {
        return Ok(Format::Folder);
    }
    let mut start = Vec::new();
    text::open(path)?.take(512).read_to_end(&mut start)?;
    let name = path.to_string_lossy().to_lowercase();
    let named = |extension| name.trim_end_matches(".gz").ends_with(extension);
    if start.is_empty() {
        refuse!("it is empty");
    } else if start.get(257..262) == Some(b"ustar") {
        refuse!("it is a tar archive; unpack it first");
    } else if start.starts_with(b"\x89HDF") {
        Ok(Format::Hdf5)
    } else if named(".h5") || named(".h5ad") {
        refuse!("it is not an HDF5 file, despite its name");
    } else if start.trim_ascii_start().starts_with(b"%") || named(".mtx") {
        Ok(Format::Market)
    } else {
        Ok(Format::Table)
    }
}

/// A key that had no effect would leave the user believing that it had.
fn refuse_idle_keys(recipe: &Recipe, format: Format) -> Result<()> {
    let market = matches!(format, Format::Folder | Format::Market);
    let keys = [
        ("genes", recipe.genes.is_some(), market, "a Matrix Market file"),
        ("barcodes", recipe.barcodes.is_some(), market, "a Matrix Market file"),
        ("layer", recipe.layer.is_some(), format == Format::Hdf5, "an .h5ad"),
        (
            "genome",
            recipe.genome.is_some(),
            matches!(format, Format::Hdf5 | Format::Folder),
            "a 10x .h5 or folder",
        ),
        ("cells_in", recipe.cells_in.is_some(), format != Format::Hdf5, "a Matrix Market file or a table"),
        ("decimal", recipe.decimal.is_some(), format == Format::Table, "a table"),
        ("ignore", !recipe.ignore.0.is_empty(), format == Format::Table, "a table"),
    ];
    match keys.into_iter().find(|&(_, given, applies, _)| given && !applies) {
        Some((key, _, _, formats)) => refuse!("`{key}` applies only when `matrix` is {formats}"),
        None => Ok(()),
    }
}
