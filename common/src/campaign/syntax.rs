//! The tree that both the file and the command line are read into.
//!
//! Scalars stay text until a key gives them a type, so `8`, `8.0` and `"8"` are read alike.

use std::slice;

use super::problem::{Place, Problem};

#[derive(Debug)]
pub(super) struct Node {
    pub(super) place: Place,
    pub(super) shape: Shape,
}

#[derive(Debug)]
pub(super) enum Shape {
    Scalar(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub(super) struct Entry {
    /// In its standard spelling.
    pub(super) key: String,
    pub(super) key_place: Place,
    pub(super) value: Node,
}

impl Entry {
    pub(super) fn new(key: &str, key_place: Place, value: Node) -> Self {
        Self { key: standard_key(key), key_place, value }
    }
}

pub(super) fn standard_key(key: &str) -> String {
    match key.trim().to_lowercase().replace('-', "_") {
        key if key == "δ" => "delta".to_owned(),
        key => key,
    }
}

impl Node {
    /// The elements of a list. Anything else is a list of one.
    pub(super) fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => slice::from_ref(self),
        }
    }

    pub(super) fn scalar(&self, key: &str) -> Result<&str, Problem> {
        let found = match &self.shape {
            Shape::Scalar(text) => return Ok(text),
            Shape::List(_) => "a list",
            Shape::Table(_) => "a table",
        };
        Err(Problem::new(format!("expected one value for `{key}`, not {found}")).at(self.place))
    }
}
