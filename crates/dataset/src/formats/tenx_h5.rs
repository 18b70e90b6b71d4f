//! Cell Ranger's .h5 files. Version 2 has a group for each genome; version 3 has one group, `matrix`.

use std::collections::BTreeSet;

use hdf5_pure::Group;

use super::hdf5::{self, members, texts};
use super::{OnProgress, Source, other_features};
use crate::error::{Result, listed, quoted, refuse};
use crate::recipe::Recipe;

pub(super) fn read(root: &Group, recipe: &Recipe, progress: OnProgress) -> Result<Source> {
    let mut matrices = BTreeSet::new();
    for name in root.groups()? {
        if members(&root.group(&name)?)?.iter().any(|member| member == "barcodes") {
            matrices.insert(name);
        }
    }
    if matrices.is_empty() {
        refuse!("it has no matrix of 10x or AnnData; it holds {}", listed(members(root)?));
    }
    if recipe.layer.is_some() {
        refuse!("`layer` applies only to an .h5ad, and this is a 10x file");
    }
    let (group, genes, foreign) = if matrices.contains("matrix") {
        let group = root.group("matrix")?;
        let features = group.group("features")?;
        (group, texts(&features, "name")?, foreign_features(&features, recipe)?)
    } else {
        let group = root.group(choose_genome(&matrices, recipe)?)?;
        let genes = texts(&group, "gene_names")?;
        (group, genes, Vec::new())
    };
    let [gene_count, cells] = hdf5::small_array(&group, "shape")?.read_u64()?[..] else {
        refuse!("its `shape` is not two numbers");
    };
    let barcodes = texts(&group, "barcodes")?;
    let entries = hdf5::sparse(&group, cells, gene_count, progress)?;
    Ok(Source { entries, genes, foreign, barcodes, annotations: None })
}

fn foreign_features(features: &Group, recipe: &Recipe) -> Result<Vec<usize>> {
    let present = members(features)?;
    let optional =
        |name| if present.iter().any(|other| other == name) { texts(features, name) } else { Ok(Vec::new()) };
    let mut foreign =
        BTreeSet::from_iter(other_features(optional("feature_type")?.iter().map(String::as_str)));
    let genome_of = optional("genome")?;
    let genes = || {
        genome_of.iter().enumerate().filter(|(gene, genome)| !foreign.contains(gene) && !genome.is_empty())
    };
    let genomes: BTreeSet<_> = genes().map(|(_, genome)| genome.clone()).collect();
    if !genomes.is_empty() || recipe.genome.is_some() {
        let chosen = choose_genome(&genomes, recipe)?;
        let others: Vec<_> = genes().filter(|(_, genome)| *genome != chosen).map(|(gene, _)| gene).collect();
        foreign.extend(others);
    }
    Ok(foreign.into_iter().collect())
}

fn choose_genome<'a>(genomes: &'a BTreeSet<String>, recipe: &'a Recipe) -> Result<&'a str> {
    match (&recipe.genome, genomes.first()) {
        (Some(genome), _) if genomes.contains(genome) => Ok(genome),
        (Some(genome), _) => refuse!("it has no genome {}; it has {}", quoted(genome), listed(genomes)),
        (None, Some(only)) if genomes.len() == 1 => Ok(only),
        (None, _) => refuse!("it has several genomes; choose one of {} as `genome`", listed(genomes)),
    }
}
