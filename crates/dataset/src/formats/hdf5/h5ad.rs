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

pub(super) fn read(
    root: &Group,
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    progress: OnProgress,
) -> Result<RawMatrix> {
    let (layers, wanted) = (layers(root)?, recipe.layer.as_deref().unwrap_or("X"));
    if layers.is_empty() {
        refuse!("it has no matrix: neither `X` nor any layer");
    } else if !layers.iter().any(|layer| layer == wanted) {
        refuse!("it has no matrix {}; `layer` can be {}", quoted(wanted), some_of(&layers));
    }
    // The groups and the members that hold the matrix, and that describe its genes.
    let is_in_layers = root.has_group("layers")? && root.group("layers")?.has(wanted)?;
    let ((group, member), (var_group, var)) = match wanted {
        "X" if root.has("X")? => ((root.clone(), "X"), (root.clone(), "var")),
        _ if is_in_layers => ((root.group("layers")?, wanted), (root.clone(), "var")),
        _ if root.has_group("raw")? => ((root.group("raw")?, "X"), (root.group("raw")?, "var")),
        _ => ((root.clone(), "raw.X"), (root.clone(), "raw.var")),
    };

    let obs = Frame::open(root, "obs")?;
    let ids = ids(&obs, recipe, annotations)?;
    let own =
        recipe.annotations.is_none().then(|| own_annotations(&obs, recipe, ids[0].len())).transpose()?;
    let var = Frame::open(&var_group, var)?;
    let features = Features {
        names: var.first_of(&SYMBOL_COLUMNS)?.map_or_else(|| var.column(&var.index), Ok)?,
        types: var.first_of(&TYPE_COLUMNS)?.unwrap_or_default(),
        genomes: var.first_of(&["genome"])?.unwrap_or_default(),
    };
    let entries = matrix(&group, member, wanted, progress)?;
    Ok(RawMatrix { annotations: own, ..RawMatrix::new(entries, features, ids) })
}

/// The names of the file's matrices.
fn layers(root: &Group) -> Result<Vec<String>> {
    let mut layers = Vec::from_iter(root.has("X")?.then(|| "X".to_owned()));
    if root.has_group("layers")? {
        layers.extend(root.group("layers")?.members()?);
    }
    layers.extend((root.has_group("raw")? || root.has("raw.X")?).then(|| "raw".to_owned()));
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

fn matrix(parent: &Group, member: &str, layer: &str, progress: OnProgress) -> Result<Entries> {
    if parent.has_array(member)? {
        return parent.dense(member, progress);
    }
    let group = parent.group(member)?;
    let attributes = group.attributes()?;
    let either = |new, old| attributes.get(new).or_else(|| attributes.get(old));
    let encoding = either("encoding-type", "h5sparse_format").and_then(|value| value.as_str());
    let shape = either("shape", "h5sparse_shape").and_then(|value| value.to_u64s());
    match (encoding, shape.as_deref()) {
        (Some("csr_matrix" | "csr"), Some(&[cells, genes])) => group.sparse(cells, genes, progress),
        (Some("csc_matrix" | "csc"), Some(&[cells, genes])) => {
            Ok(group.sparse(genes, cells, progress)?.transposed())
        }
        _ => refuse!("{} is not a dense, CSR or CSC matrix with a shape", quoted(layer)),
    }
}
