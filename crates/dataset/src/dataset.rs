//! A prepared dataset.

use std::collections::HashSet;

use latentsweep_common::{Content, LabelledRows, Preparation};

use crate::limits::{MAX_CLASSES, MAX_EXAMPLES, MAX_FEATURES, MAX_NAME_BYTES};
use crate::matrix::{GAP, Rows};

/// Labelled examples, held sparsely. Features are in rank order, except in an ordinary table, which each trial ranks.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    feature_names: Vec<String>,
    classes: Vec<Class>,
    labels: Vec<u16>,
    rows: Rows,
    pub(crate) treatment: Treatment,
}

/// What each trial does to the stored values. It changes outcomes, so its number is part of what is hashed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Treatment {
    Plain = 1,
    Standardized = 2,
    Ordinary = 3,
}

impl Treatment {
    pub(crate) fn of(preparation: Option<Preparation>) -> Self {
        match preparation {
            Some(Preparation { content: Content::Ordinary, .. }) => Self::Ordinary,
            Some(Preparation { standardized: true, .. }) => Self::Standardized,
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    pub name: String,
    pub examples: usize,
}

/// Why bytes or rows are not a dataset.
#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    #[error("not a valid dataset: {0}")]
    Invalid(&'static str),
    #[error("the dataset has encoding {0}, which this release cannot read")]
    Version(usize),
}

pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), DatasetError> {
    if holds { Ok(()) } else { Err(DatasetError::Invalid(otherwise)) }
}

pub(crate) fn check_sizes(examples: usize, features: usize, classes: usize) -> Result<(), DatasetError> {
    ensure((1..=MAX_EXAMPLES).contains(&examples), "the number of examples is out of range")?;
    ensure((1..=MAX_FEATURES).contains(&features), "the number of features is out of range")?;
    ensure((1..=MAX_CLASSES).contains(&classes), "the number of classes is out of range")
}

pub(crate) fn check_row(
    ranks: &[u32],
    values: &[f32],
    features: usize,
    treatment: Treatment,
) -> Result<(), DatasetError> {
    let is_gap = |value: &f32| treatment == Treatment::Ordinary && value.to_bits() == GAP.to_bits();
    ensure(ranks.is_sorted_by(|a, b| a < b), "an example's features are out of order")?;
    ensure(ranks.last().is_none_or(|&last| (last as usize) < features), "an example has an unknown feature")?;
    ensure(
        values.iter().all(|value| value.is_finite() && *value != 0.0 || is_gap(value)),
        "a value is zero or not finite",
    )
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
        treatment: Treatment,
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
        Ok(Self { feature_names, classes, labels, rows, treatment })
    }

    pub fn examples(&self) -> usize {
        self.labels.len()
    }

    pub fn features(&self) -> usize {
        self.feature_names.len()
    }

    /// Distinct names.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }
}

impl LabelledRows for Dataset {
    fn labels(&self) -> &[u16] {
        &self.labels
    }

    /// The ascending ranks of the example's non-zero features, and their values. A gap is NaN.
    fn row(&self, example: usize) -> (&[u32], &[f32]) {
        self.rows.row(example)
    }
}
