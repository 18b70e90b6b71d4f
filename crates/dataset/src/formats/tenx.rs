//! A Matrix Market file with its two lists, in a 10x folder or named one by one.

use std::path::{Path, PathBuf};

use latentsweep_common::{counted, listed, some_of};

use super::lists::List;
use super::market::Market;
use crate::error::{Result, reading, refuse};
use crate::formats::raw::{OnProgress, RawMatrix};
use crate::recipe::{Recipe, Side};
use crate::text::unzipped_name;

pub(super) fn read_folder(recipe: &Recipe, progress: OnProgress) -> Result<RawMatrix> {
    // Cell Ranger 2 puts each genome in a folder of its own.
    let genome = match &recipe.genomes[..] {
        [genome] if recipe.matrix.join(genome).is_dir() => Some(genome),
        _ => None,
    };
    let folder = genome.map_or(recipe.matrix.clone(), |genome| recipe.matrix.join(genome));
    reading(&folder, || {
        let find_unless =
            |given: &Option<PathBuf>, endings| given.clone().map_or_else(|| find(&folder, endings), Ok);
        let matrix = find(&folder, &[".mtx"])?;
        let genes = find_unless(&recipe.genes, &["features.tsv", "genes.tsv"])?;
        let barcodes = find_unless(&recipe.barcodes, &["barcodes.tsv"])?;
        let mut raw = reading(&matrix, || {
            read(Market::open(&matrix)?, &genes, &barcodes, recipe, Some(Side::Columns), progress)
        })?;
        if let Some(genome) = genome {
            raw.features.genomes = vec![genome.clone(); raw.features.names.len()];
        }
        Ok(raw)
    })
}

pub(super) fn read_bare(recipe: &Recipe, progress: OnProgress) -> Result<RawMatrix> {
    let market = Market::open(&recipe.matrix)?;
    let (Some(genes), Some(barcodes)) = (&recipe.genes, &recipe.barcodes) else {
        refuse!("a Matrix Market file has no names, so the recipe needs both `genes` and `barcodes`");
    };
    read(market, genes, barcodes, recipe, None, progress)
}

/// The one file whose name has the earliest of `endings`, compressed or not. GEO adds a prefix to each name.
fn find(folder: &Path, endings: &[&str]) -> Result<PathBuf> {
    let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    for ending in endings {
        let mut found: Vec<_> = names.iter().filter(|name| unzipped_name(name).ends_with(ending)).collect();
        found.dedup_by_key(|name| unzipped_name(name).to_owned());
        match found[..] {
            [] => {}
            [name] => return Ok(folder.join(name)),
            _ => refuse!("it has {}; name one file each as `matrix`, `genes` and `barcodes`", some_of(found)),
        }
    }
    refuse!(
        "it has no file ending in {}, as a 10x folder does; it has {}",
        endings.join(" or "),
        some_of(names)
    )
}

/// `if_square` is where the cells are when the lists cannot tell.
fn read(
    market: Market,
    genes: &Path,
    barcodes: &Path,
    recipe: &Recipe,
    if_square: Option<Side>,
    progress: OnProgress,
) -> Result<RawMatrix> {
    let (gene_list, barcode_list) = (List::read(genes)?, List::read(barcodes)?);
    let (rows, columns) = market.shape();
    let fits = |side, cells, genes| {
        recipe.examples_in.is_none_or(|given| given == side)
            && barcode_list.fits(cells)
            && gene_list.fits(genes)
    };
    let side = match (fits(Side::Rows, rows, columns), fits(Side::Columns, columns, rows), if_square) {
        (true, false, _) => Side::Rows,
        (false, true, _) => Side::Columns,
        (true, true, Some(side)) => side,
        (true, true, None) if rows == 1 => Side::Columns,
        (true, true, None) => {
            refuse!(
                "it is {rows} × {columns}, so the cells could be either side; set `cells_in` to \"rows\" or \"columns\""
            )
        }
        (false, false, _) => {
            let mut lists = vec![(&gene_list, "gene", genes), (&barcode_list, "barcode", barcodes)];
            let fits_a_side = |list: &List| list.fits(rows) || list.fits(columns);
            if !fits_a_side(&gene_list) || !fits_a_side(&barcode_list) {
                lists.retain(|(list, ..)| !fits_a_side(list));
            }
            let blamed = lists
                .iter()
                .map(|(list, noun, path)| format!("the {} of {}", counted(list.len(), noun), path.display()));
            refuse!(
                "it is {rows} × {columns}, which does not fit {}{}. If a list starts with a header, remove that line",
                listed(blamed.collect(), "and"),
                if recipe.examples_in.is_some() { " as `cells_in` has it" } else { "" },
            )
        }
    };
    let entries = market.read(progress)?;
    let entries = if side == Side::Columns { entries.transposed() } else { entries };
    let (cells, genes) = entries.shape();
    Ok(RawMatrix::new(entries, gene_list.features(genes), barcode_list.ids(cells)))
}
