//! Cell Ranger's .h5 files. Version 2 has a group for each genome; version 3 has one group, `matrix`.

use std::collections::BTreeSet;

use latentsweep_common::some_of;

use super::group::Group;
use crate::annotations::Column;
use crate::error::{Result, refuse};
use crate::features::{Features, choose_genomes};
use crate::formats::raw::{OnProgress, RawMatrix};
use crate::recipe::Recipe;

pub(super) fn read(root: &Group, recipe: &Recipe, progress: OnProgress) -> Result<RawMatrix> {
    let members = root.members()?;
    let mut matrices = BTreeSet::new();
    for name in &members {
        if root.has_group(name)? && root.group(name)?.has("barcodes")? {
            matrices.insert(name.as_str());
        }
    }
    if matrices.is_empty() {
        refuse!("it has no matrix of 10x or AnnData; it holds {}", some_of(&members));
    }
    if recipe.layer.is_some() {
        refuse!("`layer` applies only to an .h5ad, and this is a 10x file");
    }
    let (group, features) = if matrices.contains("matrix") {
        let group = root.group("matrix")?;
        let features = group.group("features")?;
        let optional = |name| if features.has(name)? { features.list(name)?.texts() } else { Ok(Vec::new()) };
        let names = features.list("name")?.texts()?;
        (group, Features { names, types: optional("feature_type")?, genomes: optional("genome")? })
    } else {
        let [genome] = choose_genomes(&matrices, recipe)?[..] else {
            refuse!("its genomes are separate matrices, so `genome` must name one");
        };
        let group = root.group(genome)?;
        let names = group.list("gene_names")?.texts()?;
        (group, Features { genomes: vec![genome.to_owned(); names.len()], names, types: Vec::new() })
    };
    let [genes, cells] = group.list("shape")?.whole_numbers(0, u64::MAX)?[..] else {
        refuse!("its `shape` is not two numbers");
    };
    let barcodes = Column::of("barcode", group.list("barcodes")?.texts()?);
    Ok(RawMatrix::new(group.sparse(cells, genes, progress)?, features, vec![barcodes]))
}
