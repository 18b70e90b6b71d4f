//! A prepared dataset.

use std::collections::HashSet;

use crate::limits::{MAX_CLASSES, MAX_EXAMPLES, MAX_FEATURES, MAX_NAME_BYTES};
use crate::matrix::Rows;

/// Labelled examples, held sparsely. Features are in rank order, so the top d are the first d.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    feature_names: Vec<String>,
    classes: Vec<Class>,
    labels: Vec<u16>,
    rows: Rows,
    /// Whether each trial standardises the features. The values here are as they were before that.
    pub(crate) standardized: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    pub examples: usize,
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
}

pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), DatasetError> {
    if holds { Ok(()) } else { Err(DatasetError::Invalid(otherwise)) }
}

pub(crate) fn check_sizes(examples: usize, features: usize, classes: usize) -> Result<(), DatasetError> {
    ensure((1..=MAX_EXAMPLES).contains(&examples), "the number of examples is out of range")?;
    ensure((1..=MAX_FEATURES).contains(&features), "the number of features is out of range")?;
    ensure((1..=MAX_CLASSES).contains(&classes), "the number of classes is out of range")
}

pub(crate) fn check_row(ranks: &[u32], values: &[f32], features: usize) -> Result<(), DatasetError> {
    ensure(ranks.is_sorted_by(|a, b| a < b), "an example's features are out of order")?;
    ensure(ranks.last().is_none_or(|&last| (last as usize) < features), "an example has an unknown feature")?;
    ensure(values.iter().all(|value| value.is_finite() && *value != 0.0), "a value is zero or not finite")
}

fn check_names(names: &[String]) -> Result<(), DatasetError> {
    let mut seen = HashSet::new();
    names.iter().try_for_each(|name| {
        ensure((1..=MAX_NAME_BYTES).contains(&name.len()), "a name is empty or too long")?;
        ensure(!name.contains(char::is_control), "a name has a control character")?;
        ensure(seen.insert(name), "a name is repeated")
    })
}

impl Dataset {
    /// Every row must already pass [`check_row`].
    pub(crate) fn new(
        feature_names: Vec<String>,
        class_names: Vec<String>,
        labels: Vec<u16>,
        rows: Rows,
        standardized: bool,
    ) -> Result<Self, DatasetError> {
        check_sizes(labels.len(), feature_names.len(), class_names.len())?;
        check_names(&feature_names)?;
        check_names(&class_names)?;
        ensure(rows.len() == labels.len(), "examples and labels differ in number")?;
        let mut classes: Vec<_> = class_names.into_iter().map(|name| Class { name, examples: 0 }).collect();
        for &label in &labels {
            classes
                .get_mut(usize::from(label))
                .ok_or(DatasetError::Invalid("a label has no class"))?
                .examples += 1;
        }
        ensure(classes.iter().all(|class| class.examples > 0), "a class has no examples")?;
        Ok(Self { feature_names, classes, labels, rows, standardized })
    }

    pub fn examples(&self) -> usize {
        self.labels.len()
    }

    pub fn features(&self) -> usize {
        self.feature_names.len()
    }

    /// Distinct names, in rank order.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// Each example's index into [`classes`](Self::classes).
    pub fn labels(&self) -> &[u16] {
        &self.labels
    }

    /// The ascending ranks of the example's non-zero features, and their values.
    pub fn row(&self, example: usize) -> (&[u32], &[f32]) {
        self.rows.row(example)
    }
}
