//! A prepared dataset.

use std::collections::HashSet;

use crate::limits::{MAX_CELLS, MAX_CLASSES, MAX_GENES, MAX_NAME_BYTES};
use crate::matrix::Rows;

/// Labelled cells, held sparsely. Genes are in rank order, so the top d are the first d.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    gene_names: Vec<String>,
    classes: Vec<Class>,
    labels: Vec<u16>,
    rows: Rows,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    pub cells: usize,
}

/// Why bytes or rows are not a dataset.
#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    #[error("cannot read the dataset: {0}")]
    Io(std::io::Error),
    #[error("not a valid dataset: {0}")]
    Invalid(&'static str),
    #[error("the dataset has encoding {0}, which this release cannot read")]
    Version(u32),
    #[error("d = {wanted} is beyond the dataset's {genes} genes")]
    TooFewGenes { wanted: usize, genes: usize },
}

pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), DatasetError> {
    if holds { Ok(()) } else { Err(DatasetError::Invalid(otherwise)) }
}

pub(crate) fn check_sizes(cells: usize, genes: usize, classes: usize) -> Result<(), DatasetError> {
    ensure((1..=MAX_CELLS).contains(&cells), "the number of cells is out of range")?;
    ensure((1..=MAX_GENES).contains(&genes), "the number of genes is out of range")?;
    ensure((1..=MAX_CLASSES).contains(&classes), "the number of classes is out of range")
}

pub(crate) fn check_row(ranks: &[u32], values: &[f32], genes: usize) -> Result<(), DatasetError> {
    ensure(ranks.is_sorted_by(|a, b| a < b), "a cell's genes are out of order")?;
    ensure(ranks.last().is_none_or(|&last| (last as usize) < genes), "a cell has an unknown gene")?;
    ensure(values.iter().all(|value| value.is_finite() && *value != 0.0), "a value is zero or not finite")
}

pub(crate) fn check_names(names: &[String]) -> Result<(), DatasetError> {
    let mut seen = HashSet::new();
    names.iter().try_for_each(|name| {
        ensure((1..=MAX_NAME_BYTES).contains(&name.len()), "a name is empty or too long")?;
        ensure(!name.contains(char::is_control), "a name has a control character")?;
        ensure(seen.insert(name), "a name is repeated")
    })
}

impl Dataset {
    /// The caller vouches for `rows`, as [`check_row`] would.
    pub(crate) fn new(
        gene_names: Vec<String>,
        class_names: Vec<String>,
        labels: Vec<u16>,
        rows: Rows,
    ) -> Result<Self, DatasetError> {
        check_sizes(labels.len(), gene_names.len(), class_names.len())?;
        check_names(&gene_names)?;
        check_names(&class_names)?;
        ensure(rows.len() == labels.len(), "cells and labels differ in number")?;
        let mut classes: Vec<_> = class_names.into_iter().map(|name| Class { name, cells: 0 }).collect();
        for &label in &labels {
            classes
                .get_mut(usize::from(label))
                .ok_or(DatasetError::Invalid("a label has no class"))?
                .cells += 1;
        }
        ensure(classes.iter().all(|class| class.cells > 0), "a class has no cells")?;
        Ok(Self { gene_names, classes, labels, rows })
    }

    /// A dataset of exactly these values, a row a cell, neither normalised nor ranked. Genes are named `g0`, `g1`, ….
    pub fn from_dense(rows: &[Vec<f32>], labels: &[u16], class_names: &[&str]) -> Result<Self, DatasetError> {
        let genes = rows.first().map_or(0, Vec::len);
        let mut sparse = Rows::default();
        for row in rows {
            ensure(row.len() == genes, "rows differ in length")?;
            ensure(row.iter().all(|value| value.is_finite()), "a value is not finite")?;
            sparse.push((0..).zip(row.iter().copied()).filter(|&(_, value)| value != 0.0));
        }
        let gene_names = (0..genes).map(|gene| format!("g{gene}")).collect();
        Self::new(
            gene_names,
            class_names.iter().map(|&name| name.to_owned()).collect(),
            labels.to_vec(),
            sparse,
        )
    }

    pub fn cells(&self) -> usize {
        self.labels.len()
    }

    pub fn genes(&self) -> usize {
        self.gene_names.len()
    }

    /// Distinct names, in rank order.
    pub fn gene_names(&self) -> &[String] {
        &self.gene_names
    }

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// Each cell's index into [`classes`](Self::classes).
    pub fn labels(&self) -> &[u16] {
        &self.labels
    }

    /// The ascending ranks of the cell's non-zero genes, and their values.
    pub fn row(&self, cell: usize) -> (&[u32], &[f32]) {
        self.rows.row(cell)
    }
}
