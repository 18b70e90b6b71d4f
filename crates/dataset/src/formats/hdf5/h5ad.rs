//! AnnData's .h5ad files, from version 0.5 on.

use latentsweep_common::{quoted, some_of};

use super::frame::Frame;
use super::group::Group;
use crate::annotations::{Annotations, Column, position};
use crate::error::{ImportError, Result, refuse};
use crate::features::Features;
use crate::formats::raw::{OnProgress, RawMatrix};
use crate::headings::{are_same_heading, is_heading_of_ids};
use crate::matrix::Entries;
use crate::recipe::Recipe;

/// Where scanpy and CELLxGENE put the symbols when the index holds ids.
const SYMBOL_COLUMNS: [&str; 2] = ["gene_symbols", "feature_name"];
const TYPE_COLUMNS: [&str; 2] = ["feature_types", "feature_type"];

/// One of a file's matrices.
struct Layer<'a> {
    name: String,
    group: Group<'a>,
    member: String,
    /// The member of the root, or of `raw`, that describes the genes.
    var: (Group<'a>, &'static str),
}

pub(super) fn read(
    root: &Group,
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    progress: OnProgress,
) -> Result<RawMatrix> {
    let layers = layers(root)?;
    let wanted = recipe.layer.as_deref().unwrap_or("X");
    let Some(layer) = layers.iter().find(|layer| layer.name == wanted) else {
        if layers.is_empty() {
            refuse!("it has no matrix: neither `X` nor any layer");
        }
        let names = some_of(layers.iter().map(|layer| &layer.name));
        refuse!("it has no matrix {}; `layer` can be {names}", quoted(wanted));
    };

    let obs = Frame::open(root, "obs")?;
    let ids = ids(&obs, recipe, annotations)?;
    let own =
        recipe.annotations.is_none().then(|| own_annotations(&obs, recipe, ids[0].len())).transpose()?;
    let var = Frame::open(&layer.var.0, layer.var.1)?;
    let features = Features {
        names: var.first_of(&SYMBOL_COLUMNS)?.map_or_else(|| var.column(&var.index), Ok)?,
        types: var.first_of(&TYPE_COLUMNS)?.unwrap_or_default(),
        genomes: var.first_of(&["genome"])?.unwrap_or_default(),
    };
    Ok(RawMatrix { annotations: own, ..RawMatrix::new(matrix(layer, progress)?, features, ids) })
}

fn layers<'a>(root: &Group<'a>) -> Result<Vec<Layer<'a>>> {
    let layer = |name: &str, group: &Group<'a>, member: &str, var: (&Group<'a>, &'static str)| Layer {
        name: name.to_owned(),
        group: group.clone(),
        member: member.to_owned(),
        var: (var.0.clone(), var.1),
    };
    let mut layers = Vec::new();
    if root.has_group("layers")? {
        let group = root.group("layers")?;
        layers.extend(group.members()?.iter().map(|name| layer(name, &group, name, (root, "var"))));
    }
    for name in root.members()? {
        match name.as_str() {
            "X" => layers.insert(0, layer("X", root, "X", (root, "var"))),
            "raw.X" => layers.push(layer("raw", root, "raw.X", (root, "raw.var"))),
            "raw" if root.has_group("raw")? => {
                let raw = root.group("raw")?;
                layers.push(layer("raw", &raw, "X", (&raw, "var")));
            }
            _ => {}
        }
    }
    Ok(layers)
}

/// The index, and the columns that could hold the ids if the index only numbers the rows, as AnnData's default does.
fn ids(obs: &Frame, recipe: &Recipe, annotations: Option<&Annotations>) -> Result<Vec<Column>> {
    if let Some(name) = &recipe.matrix_id {
        return Ok(vec![named_column(obs, name)?]);
    }
    let mut ids =
        vec![Column::of(if obs.index == "_index" { "" } else { &obs.index }, obs.column(&obs.index)?)];
    if let Some(table) = annotations.filter(|_| ids[0].is_whole_numbers()) {
        let is_shared = |name: &str| table.columns.iter().any(|column| are_same_heading(&column.name, name));
        let could_be_ids =
            |name: &&String| **name != obs.index && (is_heading_of_ids(name) || is_shared(name));
        for name in obs.names.iter().filter(could_be_ids) {
            ids.push(Column::of(name, obs.column(name)?));
        }
    }
    Ok(ids)
}

fn named_column(obs: &Frame, wanted: &str) -> Result<Column> {
    let found = position(&obs.names, wanted);
    let name = &obs.names[found.map_err(|error| ImportError::new(format_args!("obs: {error}")))?];
    Ok(Column::of(name, obs.column(name)?))
}

fn own_annotations(obs: &Frame, recipe: &Recipe, cells: usize) -> Result<Annotations> {
    let mut columns: Vec<Column> = Vec::new();
    for wanted in recipe.columns() {
        let column = named_column(obs, wanted)?;
        if column.len() != cells {
            refuse!("obs has {cells} cells, but {} values of {}", column.len(), quoted(&column.name));
        }
        if columns.iter().all(|other| other.name != column.name) {
            columns.push(column);
        }
    }
    Ok(Annotations { columns })
}

fn matrix(layer: &Layer, progress: OnProgress) -> Result<Entries> {
    if layer.group.has_array(&layer.member)? {
        return layer.group.dense(&layer.member, progress);
    }
    let group = layer.group.group(&layer.member)?;
    let attributes = group.attributes()?;
    let either = |new, old| attributes.get(new).or_else(|| attributes.get(old));
    let encoding = either("encoding-type", "h5sparse_format").and_then(|value| value.as_str());
    let shape = either("shape", "h5sparse_shape").and_then(|value| value.to_u64s());
    match (encoding, shape.as_deref()) {
        (Some("csr_matrix" | "csr"), Some(&[cells, genes])) => group.sparse(cells, genes, progress),
        (Some("csc_matrix" | "csc"), Some(&[cells, genes])) => {
            Ok(group.sparse(genes, cells, progress)?.transposed())
        }
        _ => refuse!("{} is not a dense, CSR or CSC matrix with a shape", quoted(&layer.name)),
    }
}
