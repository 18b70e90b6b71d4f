//! AnnData's .h5ad files, from version 0.5 on.

use hdf5_pure::Group;

use super::frame::Frame;
use super::hdf5::{self, members};
use super::{OnProgress, Source, other_features};
use crate::annotations::{Annotations, Column, position};
use crate::error::{ImportError, Result, listed, quoted, refuse};
use crate::matrix::Entries;
use crate::recipe::Recipe;

/// Where scanpy and CELLxGENE put the symbols when the index holds ids.
const SYMBOL_COLUMNS: [&str; 2] = ["gene_symbols", "feature_name"];

/// One of a file's matrices.
struct Layer {
    name: String,
    group: Group,
    member: String,
    /// The member of the root, or of `raw`, that describes the genes.
    var: (Group, &'static str),
}

pub(super) fn read(root: &Group, recipe: &Recipe, progress: OnProgress) -> Result<Source> {
    if recipe.genome.is_some() {
        refuse!("`genome` applies only to 10x data, and this is an .h5ad");
    }
    let layers = layers(root)?;
    let wanted = recipe.layer.as_deref().unwrap_or("X");
    let Some(layer) = layers.iter().find(|layer| layer.name == wanted) else {
        if layers.is_empty() {
            refuse!("it has no matrix: neither `X` nor any layer");
        }
        refuse!(
            "it has no matrix {}; `layer` can be {}",
            quoted(wanted),
            listed(layers.iter().map(|layer| &layer.name))
        );
    };

    let obs = Frame::open(root, "obs")?;
    let barcodes = obs.index()?;
    let annotations =
        recipe.annotations.is_none().then(|| annotations(&obs, recipe, barcodes.len())).transpose()?;
    let var = Frame::open(&layer.var.0, layer.var.1)?;
    let first_of = |names: &[&str]| names.iter().find(|name| var.has(name)).map(|name| var.column(name));
    let genes = first_of(&SYMBOL_COLUMNS).unwrap_or_else(|| var.index())?;
    let types = first_of(&["feature_types"]).transpose()?.unwrap_or_default();
    let foreign = other_features(types.iter().map(String::as_str));
    Ok(Source { entries: matrix(layer, progress)?, genes, foreign, barcodes, annotations })
}

fn layers(root: &Group) -> Result<Vec<Layer>> {
    let layer = |name: &str, group: &Group, member: &str, var: (&Group, &'static str)| Layer {
        name: name.to_owned(),
        group: group.clone(),
        member: member.to_owned(),
        var: (var.0.clone(), var.1),
    };
    let groups = root.groups()?;
    let mut layers = Vec::new();
    if groups.iter().any(|name| name == "layers") {
        let group = root.group("layers")?;
        layers.extend(members(&group)?.iter().map(|name| layer(name, &group, name, (root, "var"))));
    }
    for name in members(root)? {
        match name.as_str() {
            "X" => layers.insert(0, layer("X", root, "X", (root, "var"))),
            "raw.X" => layers.push(layer("raw", root, "raw.X", (root, "raw.var"))),
            "raw" if groups.contains(&name) => {
                let raw = root.group("raw")?;
                layers.push(layer("raw", &raw, "X", (&raw, "var")));
            }
            _ => {}
        }
    }
    Ok(layers)
}

fn annotations(obs: &Frame, recipe: &Recipe, cells: usize) -> Result<Annotations> {
    let mut columns: Vec<Column> = Vec::new();
    for wanted in recipe.columns() {
        let found = position(obs.names().iter().map(String::as_str), wanted);
        let name = &obs.names()[found.map_err(|error| ImportError::new(format_args!("obs: {error}")))?];
        if columns.iter().all(|column| column.name != *name) {
            let mut column = Column::new(name);
            obs.column(name)?.iter().for_each(|value| column.push(value));
            if column.len() != cells {
                refuse!("obs has {cells} cells, but {} values of {}", column.len(), quoted(name));
            }
            columns.push(column);
        }
    }
    Ok(Annotations { columns })
}

fn matrix(layer: &Layer, progress: OnProgress) -> Result<Entries> {
    if layer.group.datasets()?.contains(&layer.member) {
        return hdf5::dense(&layer.group, &layer.member, progress);
    }
    let group = layer.group.group(&layer.member)?;
    let attributes = group.attrs()?;
    let either = |new, old| attributes.get(new).or_else(|| attributes.get(old));
    let encoding = either("encoding-type", "h5sparse_format").and_then(|value| value.as_str());
    let shape = either("shape", "h5sparse_shape").and_then(|value| value.to_u64s());
    match (encoding, shape.as_deref()) {
        (Some("csr_matrix" | "csr"), Some(&[cells, genes])) => hdf5::sparse(&group, cells, genes, progress),
        (Some("csc_matrix" | "csc"), Some(&[cells, genes])) => {
            Ok(hdf5::sparse(&group, genes, cells, progress)?.transposed())
        }
        _ => refuse!("{} is not a dense, CSR or CSC matrix with a shape", quoted(&layer.name)),
    }
}
