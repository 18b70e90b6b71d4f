//! What every format's reader gives.

use std::collections::BTreeMap;

use latentsweep_common::Content;

use crate::annotations::{Annotations, Column};
use crate::features::Features;
use crate::matrix::Entries;

/// Hears how much of the reading is done, and of what total.
pub(super) type OnProgress<'a> = &'a mut dyn FnMut(u64, u64);

/// What a matrix file holds before any filter, with a row for each example.
#[derive(Debug)]
pub(crate) struct RawMatrix {
    pub entries: Entries,
    pub features: Features,
    /// The columns that could hold the examples' ids, with the likeliest first.
    pub ids: Vec<Column>,
    pub annotations: Option<Annotations>,
    /// For each example that has a gap which will not be filled, where its first is.
    pub gaps: BTreeMap<usize, String>,
    /// `None` for genes, whose values show whether they are counts.
    pub content: Option<Content>,
    /// How many columns gave the features, where one may give several.
    pub columns: Option<u64>,
}

impl RawMatrix {
    pub(super) fn new(entries: Entries, features: Features, ids: Vec<Column>) -> Self {
        Self {
            entries,
            features,
            ids,
            annotations: None,
            gaps: BTreeMap::new(),
            content: None,
            columns: None,
        }
    }
}
